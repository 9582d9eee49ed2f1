#include "exec/aggregate/groups.h"

#include <algorithm>
#include <numeric>

#include "column/select.h"
#include "functions/aggregates/state_columns.h"

namespace skewproof::exec {
namespace {

using functions::GroupTable;

size_t MaxCacheCells(const Task& task) {
  constexpr int64_t kMostCells = 4 << 20;
  constexpr int64_t kTaskBytesPerCell = 16 * sizeof(RowIndex);
  return std::clamp<int64_t>(task.memory_bytes / kTaskBytesPerCell, kBatchRows, kMostCells);
}

}  // namespace

KeyGroups::KeyGroups(const plan::Plan& node, const Task& task)
    : aggregate_(*node.As<plan::Aggregate>()), max_cache_cells_(MaxCacheCells(task)) {
  const plan::Schema& input = node.inputs[0]->output;
  std::set<plan::ColumnId> read;
  for (const plan::AggregateCall& call : aggregate_.calls) {
    inputs_.emplace_back(call, aggregate_.reads_states, input, task.index);
    read.insert(inputs_.back().columns().begin(), inputs_.back().columns().end());
  }
  read_by_calls_ = WantedPositions(input, read);
  read.insert(aggregate_.keys.begin(), aggregate_.keys.end());
  read_at_all_ = WantedPositions(input, read);
  key_positions_ = plan::PositionsOf(input, aggregate_.keys);
  for (const int position : key_positions_) key_types_.push_back(input[position].type);
  Clear();
}

void KeyGroups::Clear() {
  table_ = GroupTable(key_types_);
  cache_ = GroupCache(max_cache_cells_);
  accumulators_.clear();
  for (const plan::AggregateCall& call : aggregate_.calls) {
    accumulators_.push_back(functions::MakeAccumulator(call.function));
    accumulators_.back()->Resize(size());
  }
  draining_.reset();
  drained_ = 0;
}

std::vector<ColumnPtr> KeyGroups::KeysOf(const Batch& batch) const {
  std::vector<ColumnPtr> keys;
  keys.reserve(key_positions_.size() + inputs_.size());
  for (const int position : key_positions_) keys.push_back(batch.columns[position]);
  return keys;
}

void KeyGroups::Feed(const Batch& batch, Rows groups) {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    accumulators_[i]->Resize(size());
    inputs_[i].Feed(batch, groups, *accumulators_[i]);
  }
}

ColumnPtr KeyGroups::Output(functions::Accumulator& accumulator, size_t first, size_t count) const {
  return aggregate_.writes_states ? accumulator.States(first, count)
                                  : accumulator.Results(first, count);
}

Rows KeyGroups::Add(const Batch& batch) {
  row_groups_.resize(batch.rows, 0);
  if (!key_positions_.empty()) cache_.Insert(table_, KeysOf(batch), row_groups_);
  Feed(batch, row_groups_);
  return row_groups_;
}

Batch KeyGroups::AddKnown(const Batch& batch) {
  row_groups_.resize(batch.rows);
  table_.FindMost(KeysOf(batch), row_groups_);
  BudgetVector<RowIndex> known_rows(batch.rows + 1);
  BudgetVector<RowIndex> other_rows(batch.rows + 1);
  size_t known = 0;
  for (size_t i = 0; i < batch.rows; ++i) {
    const RowIndex group = row_groups_[i];
    known_rows[known] = static_cast<RowIndex>(i);
    other_rows[i - known] = static_cast<RowIndex>(i);
    row_groups_[known] = group;
    known += group != GroupTable::kAbsent ? 1 : 0;
  }
  if (known == 0) return batch;
  Feed(TakeWanted(batch, {known_rows.data(), known}, read_by_calls_), {row_groups_.data(), known});
  return TakeWanted(batch, {other_rows.data(), batch.rows - known}, read_at_all_);
}

Batch KeyGroups::PassThrough(const Batch& batch) {
  Batch out{batch.rows, KeysOf(batch)};
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (ColumnPtr states = aggregate_.writes_states ? inputs_[i].StatesOfRows(batch) : nullptr) {
      out.columns.push_back(std::move(states));
      continue;
    }
    row_groups_.resize(batch.rows);
    std::iota(row_groups_.begin(), row_groups_.end(), 0);
    const AccumulatorPtr accumulator = functions::MakeAccumulator(aggregate_.calls[i].function);
    accumulator->Resize(batch.rows);
    inputs_[i].Feed(batch, row_groups_, *accumulator);
    out.columns.push_back(Output(*accumulator, 0, batch.rows));
  }
  return out;
}

std::optional<Batch> KeyGroups::Drain() {
  if (!draining_) {
    const size_t groups = size();
    cache_ = GroupCache(0);
    draining_ = Batch{groups, std::move(table_).TakeKeys()};
    for (ColumnPtr& key : draining_->columns) key = functions::NormalizeFloats(key);
  }
  const size_t count = std::min(kBatchRows, draining_->rows - drained_);
  if (count == 0) {
    Clear();
    return std::nullopt;
  }
  Batch out = Slice(*draining_, drained_, count);
  for (const AccumulatorPtr& accumulator : accumulators_) {
    out.columns.push_back(Output(*accumulator, drained_, count));
  }
  drained_ += count;
  return out;
}

size_t KeyGroups::allocated_bytes() const {
  size_t bytes = table_.allocated_bytes() + cache_.allocated_bytes();
  for (const AccumulatorPtr& accumulator : accumulators_) bytes += accumulator->allocated_bytes();
  return bytes;
}

}  // namespace skewproof::exec
