#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "exec/aggregate/call_input.h"
#include "exec/aggregate/group_cache.h"
#include "exec/task.h"
#include "functions/aggregates/group_table.h"

namespace skewproof::exec {

/// The groups of an Aggregate node in one task, with their states. It is filled, then drained, and
/// may then be filled again. Batches are the node's input, and results its output.
class KeyGroups {
 public:
  KeyGroups(const plan::Plan& node, const Task& task);

  /// Aggregates all rows. Returns their groups, until the next call.
  Rows Add(const Batch& batch);
  /// Aggregates most of the rows whose key is already here. Returns the other rows.
  Batch AddKnown(const Batch& batch);
  /// The output for rows that are each taken as a group of their own.
  Batch PassThrough(const Batch& batch);

  /// The next groups. Empty once all have been given, and then there are none.
  std::optional<Batch> Drain();

  size_t size() const { return key_positions_.empty() ? 1 : table_.size(); }
  size_t allocated_bytes() const;

 private:
  using AccumulatorPtr = std::unique_ptr<functions::Accumulator>;

  void Clear();
  std::vector<ColumnPtr> KeysOf(const Batch& batch) const;
  void Feed(const Batch& batch, Rows groups);
  ColumnPtr Output(functions::Accumulator& accumulator, size_t first, size_t count) const;

  const plan::Aggregate& aggregate_;
  std::vector<int> key_positions_;
  std::vector<Type> key_types_;
  std::vector<CallInput> inputs_;
  std::vector<int> read_by_calls_;  ///< Positions in the input.
  std::vector<int> read_at_all_;
  size_t max_cache_cells_;

  functions::GroupTable table_{{}};
  GroupCache cache_{0};
  std::vector<AccumulatorPtr> accumulators_;
  BudgetVector<RowIndex> row_groups_;

  std::optional<Batch> draining_;  ///< The keys of all groups.
  size_t drained_ = 0;
};

}  // namespace skewproof::exec
