#include "exec/aggregate/call_input.h"

#include "column/select.h"

namespace skewproof::exec {

CallInput::CallInput(const plan::AggregateCall& call, bool reads_states, const plan::Schema& input,
                     int task_index) {
  SKEWPROOF_CHECK(!call.distinct);
  if (reads_states) {
    state_position_ = expr::PositionOf(input, call.state);
    columns_ = {call.state};
    return;
  }
  row_states_ = functions::MakeRowStates(call.function);
  for (const plan::ExprPtr& argument : call.arguments) {
    arguments_.emplace_back(argument, input, task_index);
    expr::CollectColumns(argument, columns_);
  }
  argument_positions_ = WantedPositions(input, columns_);
  if (call.filter) filter_.emplace(call.filter, input, task_index);
  expr::CollectColumns(call.filter, columns_);
}

void CallInput::Feed(const Batch& batch, Rows groups, functions::Accumulator& accumulator) {
  if (state_position_) return accumulator.Merge(groups, batch.columns[*state_position_]);
  if (!filter_) return accumulator.Update(groups, Arguments(batch));
  BudgetVector<RowIndex> rows(batch.rows + 16);
  rows.resize(filter_->Select(batch, rows.data()));
  if (rows.empty()) return;
  if (rows.size() == batch.rows) return accumulator.Update(groups, Arguments(batch));
  const Batch passed = TakeWanted(batch, rows, argument_positions_);
  for (RowIndex& row : rows) row = groups[row];
  accumulator.Update(rows, Arguments(passed));
}

ColumnPtr CallInput::StatesOfRows(const Batch& batch) {
  if (state_position_) return batch.columns[*state_position_];
  return row_states_ && !filter_ ? row_states_(Arguments(batch), batch.rows) : nullptr;
}

std::vector<ColumnPtr> CallInput::Arguments(const Batch& batch) {
  std::vector<ColumnPtr> columns;
  columns.reserve(arguments_.size());
  for (expr::Evaluator& argument : arguments_) columns.push_back(argument.Evaluate(batch));
  return columns;
}

std::vector<int> WantedPositions(const plan::Schema& schema,
                                 const std::set<plan::ColumnId>& columns) {
  return plan::PositionsOf(schema, std::vector(columns.begin(), columns.end()));
}

Batch TakeWanted(const Batch& batch, Rows rows, std::span<const int> wanted) {
  Batch out{rows.size(), std::vector<ColumnPtr>(batch.columns.size())};
  for (const int position : wanted) out.columns[position] = Take(batch.columns[position], rows);
  return out;
}

}  // namespace skewproof::exec
