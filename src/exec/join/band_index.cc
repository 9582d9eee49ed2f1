#include "exec/join/band_index.h"

#include <algorithm>
#include <ranges>

#include "column/select.h"
#include "column/sort.h"
#include "common/utility.h"
#include "exec/aggregate/call_input.h"
#include "plan/rules/expressions.h"

namespace skewproof::exec {
namespace {

// A NULL matches nothing, so it sorts where the search for its end passes it over.
constexpr std::array<SortDirection, 2> kDirections{{{.nulls_first = false}, {.nulls_first = true}}};

// A plain column, or null if a row fails: the condition may never reach that row.
ColumnPtr TryEvaluate(expr::Evaluator& evaluator, const Batch& batch) {
  try {
    return Flatten(evaluator.Evaluate(batch));
  } catch (const OutOfBudget&) {
    throw;
  } catch (const Error&) {
    return nullptr;
  }
}

ColumnPtr TryEvaluateRows(const plan::ExprPtr& value, const plan::Schema& schema,
                          std::span<const ColumnPtr> columns, Rows rows) {
  expr::Evaluator evaluator(value, schema);
  const std::vector<int> read = WantedPositions(schema, plan::ColumnsOf(value));
  const Batch all{.columns = {columns.begin(), columns.end()}};
  std::vector<ColumnPtr> parts;
  for (size_t first = 0; first < rows.size(); first += kBatchRows) {
    const Rows part = rows.subspan(first, std::min(kBatchRows, rows.size() - first));
    const Batch batch = TakeWanted(all, part, read);
    if (!parts.emplace_back(TryEvaluate(evaluator, batch))) return nullptr;
  }
  return Concatenate(value->type, parts);
}

// Replaces each of `order` by the row with the greatest value so far in its group.
void KeepGreatest(const Column& values, const uint32_t* group_of, std::span<RowIndex> order) {
  VisitScalar(values.type.layout(), [&]<class T>(Tag<T>) {
    for (size_t i = 1; i < order.size(); ++i) {
      if (group_of[i] == group_of[i - 1] &&
          CompareInOrder(ValueOrNull<T>(values, order[i]), ValueOrNull<T>(values, order[i - 1]),
                         kDirections[Band::kHigh]) < 0) {
        order[i] = order[i - 1];
      }
    }
  });
}

}  // namespace

std::optional<Band> FindBand(const plan::Plan& node, plan::Side build) {
  const plan::ExprPtr& condition = node.As<plan::Join>()->condition;
  if (!condition || !IsDeterministic(*condition)) return std::nullopt;
  const auto is_of = [&](const plan::ExprPtr& value, plan::Side side) {
    const plan::ColumnSet columns = plan::IdsOf(node.inputs[side]->output);
    return plan::ReadsAny(value, columns) && plan::ReadsOnly(value, columns);
  };
  Band band;
  for (const plan::ExprPtr& part : expr::Conjuncts(condition)) {
    const bool ascends = plan::IsCall(part, "<") || plan::IsCall(part, "<=");
    if (!ascends && !plan::IsCall(part, ">") && !plan::IsCall(part, ">=")) continue;
    const plan::ExprPtr& lesser = part->args[ascends ? 0 : 1];
    const plan::ExprPtr& greater = part->args[ascends ? 1 : 0];
    if (lesser->type != greater->type || lesser->type.is_nested()) continue;
    if (!band.ends[Band::kLow] && is_of(lesser, build) && is_of(greater, Other(build))) {
      band.ends[Band::kLow] = {lesser, greater};
    } else if (!band.ends[Band::kHigh] && is_of(greater, build) && is_of(lesser, Other(build))) {
      band.ends[Band::kHigh] = {greater, lesser};
    }
  }
  return band.ends[Band::kLow] || band.ends[Band::kHigh] ? std::optional(band) : std::nullopt;
}

BandIndex::BandIndex(Band band, plan::Schema schema, std::span<const ColumnPtr> columns,
                     KeyIndex& index, size_t least_rows)
    : band_(std::move(band)),
      schema_(std::move(schema)),
      columns_(columns),
      index_(index),
      least_rows_(least_rows),
      pieces_(CeilDiv(index.rows(), kRowsPerPiece)),
      start_in_piece_(index.rows()) {}

void BandIndex::Build(SharedSteps::Worker& worker) {
  worker.Share(pieces_.size(), [&](size_t piece) { SortPiece(piece); });
}

std::vector<RowIndex> BandIndex::LargeGroupsOf(size_t piece) const {
  std::vector<RowIndex> leaders;
  const size_t rows = index_.rows();
  for (size_t first = piece * kLeadersPerStripe; first < rows;
       first += pieces_.size() * kLeadersPerStripe) {
    for (size_t row = first; row < std::min(first + kLeadersPerStripe, rows); ++row) {
      if (index_.ranges()[row].size >= least_rows_) leaders.push_back(row);
    }
  }
  return leaders;
}

void BandIndex::SortPiece(size_t piece) {
  const std::vector<RowIndex> leaders = LargeGroupsOf(piece);
  if (leaders.empty()) return;
  BudgetVector<RowIndex> rows;
  for (const RowIndex leader : leaders) {
    const Rows members = index_.MembersOf(leader);
    start_in_piece_[leader] = rows.size();
    rows.insert(rows.end(), members.begin(), members.end());
  }
  const auto groups = AllocateColumn(TypeId::kInt, rows.size());
  auto* group_of = groups->values.mutable_data<uint32_t>();
  for (size_t i = 0; i < leaders.size(); ++i)
    std::fill_n(group_of + start_in_piece_[leaders[i]], index_.ranges()[leaders[i]].size, i);

  Values values;
  for (const Band::End end : {Band::kLow, Band::kHigh}) {
    if (const auto& comparison = band_.ends[end])
      values[end] = TryEvaluateRows(comparison->build, schema_, columns_, rows);
  }
  const Band::End sorted_by = values[Band::kLow] ? Band::kLow : Band::kHigh;
  if (!values[sorted_by]) return;
  BudgetVector<RowIndex> order =
      SortRows(std::vector<ColumnPtr>{groups, values[sorted_by]},
               std::array{SortDirection{}, kDirections[sorted_by]}, rows.size());
  for (const RowIndex leader : leaders) {
    const RowIndex* place = &order[start_in_piece_[leader]];
    for (RowIndex& member : index_.MembersOf(leader)) member = rows[*place++];
  }
  if (values[Band::kLow]) pieces_[piece][Band::kLow] = Take(values[Band::kLow], order);
  if (values[Band::kHigh]) {
    KeepGreatest(*values[Band::kHigh], group_of, order);
    pieces_[piece][Band::kHigh] = Take(values[Band::kHigh], order);
  }
  has_large_group_ = true;
}

template <class T>
void BandIndex::Cut(Band::End end, const Column& probe, const RowIndex* leaders,
                    ListRef* groups) const {
  // Rows that equal the probe's value stay, whether or not the comparison is strict.
  const int last_order_passed = end == Band::kLow ? 0 : -1;
  for (size_t row = 0; row < probe.size; ++row) {
    ListRef& group = groups[row];
    if (group.size == 0 || index_.ranges()[leaders[row]].size < least_rows_) continue;
    const Column* values = pieces_[PieceOf(leaders[row])][end].get();
    if (values == nullptr) continue;
    const T* wanted = ValueOrNull<T>(probe, row);
    if (wanted == nullptr) {
      group.size = 0;
      continue;
    }
    const RowIndex first = start_in_piece_[leaders[row]];
    const auto places = std::views::iota(first, first + group.size);
    const auto is_passed = [&](RowIndex place) {
      return CompareInOrder(ValueOrNull<T>(*values, place), wanted, kDirections[end]) <=
             last_order_passed;
    };
    const uint32_t passed = std::ranges::partition_point(places, is_passed) - places.begin();
    group = end == Band::kLow ? ListRef{group.offset, passed}
                              : ListRef{group.offset + passed, group.size - passed};
  }
}

BandIndex::Search::Search(const BandIndex& index, const plan::Schema& probe_schema)
    : index_(index) {
  for (const Band::End end : {Band::kLow, Band::kHigh}) {
    if (const auto& comparison = index.band_.ends[end]; comparison && index.has_large_group_)
      values_[end].emplace(comparison->probe, probe_schema);
  }
}

void BandIndex::Search::Narrow(const Batch& probe, const RowIndex* leaders, ListRef* groups) {
  // The low end first, which leaves each group's start where Cut expects it.
  for (const Band::End end : {Band::kLow, Band::kHigh}) {
    const ColumnPtr values = values_[end] ? TryEvaluate(*values_[end], probe) : nullptr;
    if (!values) continue;
    VisitScalar(values->type.layout(),
                [&]<class T>(Tag<T>) { index_.Cut<T>(end, *values, leaders, groups); });
  }
}

}  // namespace skewproof::exec
