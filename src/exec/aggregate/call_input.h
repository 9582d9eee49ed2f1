#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "common/memory_budget.h"
#include "expr/evaluator.h"
#include "functions/aggregates/row_states.h"
#include "plan/plan.h"

namespace skewproof::exec {

/// Feeds one aggregate call from the operator's input: its arguments where the filter holds, or
/// its states.
class CallInput {
 public:
  CallInput(const plan::AggregateCall& call, bool reads_states, const plan::Schema& input,
            int task_index);

  /// `groups` has one for each row of `batch`.
  void Feed(const Batch& batch, Rows groups, functions::Accumulator& accumulator);

  /// The state of each row alone; null where only an accumulator can make them.
  ColumnPtr StatesOfRows(const Batch& batch);

  /// The columns of the input that Feed reads. The others may be null pointers.
  const std::set<plan::ColumnId>& columns() const { return columns_; }

 private:
  std::vector<ColumnPtr> Arguments(const Batch& batch);

  std::optional<size_t> state_position_;
  std::vector<expr::Evaluator> arguments_;
  std::optional<expr::Evaluator> filter_;
  functions::RowStates row_states_;
  std::set<plan::ColumnId> columns_;
  std::vector<int> argument_positions_;
};

std::vector<int> WantedPositions(const plan::Schema& schema,
                                 const std::set<plan::ColumnId>& columns);

/// The given rows of the columns at the `wanted` positions, and null pointers for the others.
Batch TakeWanted(const Batch& batch, Rows rows, std::span<const int> wanted);

}  // namespace skewproof::exec
