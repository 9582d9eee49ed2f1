// A row that every reader of a Shared node discards need not be made. Each reader keeps its own
// conditions, and what they all ask of one column also goes below the node, to be pushed on:
//   t WHERE year = 2025 AND total > 0,  t WHERE year = 2026  =>  also year = 2025 OR year = 2026

#include <map>

#include "plan/rules/rules.h"

namespace skewproof::plan {
namespace {

// Each row would be tested once for each of them.
constexpr size_t kMostReaders = 32;

// By column, the harmless conditions on it alone.
using Demands = std::map<ColumnId, Conditions>;
// By the id of the Shared.
using Readers = std::map<int64_t, std::vector<Demands>>;

Demands DemandsOf(const Plan* parent) {
  Demands demands;
  const auto* filter = parent != nullptr ? parent->As<Filter>() : nullptr;
  if (filter == nullptr) return demands;
  for (const ExprPtr& condition : expr::Conjuncts(filter->condition)) {
    const ColumnSet columns = ColumnsOf(condition);
    if (columns.size() == 1 && IsHarmless(condition))
      demands[*columns.begin()].push_back(condition);
  }
  return demands;
}

void FindReaders(const Plan& plan, const Plan* parent, Readers& readers) {
  if (const auto* shared = plan.As<Shared>()) {
    std::vector<Demands>& known = readers[shared->id];
    known.push_back(DemandsOf(parent));
    if (known.size() > 1) return;
  }
  for (const PlanPtr& input : plan.inputs) FindReaders(*input, &plan, readers);
}

Conditions AskedByAll(const std::vector<Demands>& readers) {
  Conditions asked;
  if (readers.size() > kMostReaders) return asked;
  for (const auto& [column, unused] : readers.front()) {
    std::vector<ExprPtr> arms;
    for (const Demands& demands : readers) {
      if (const auto found = demands.find(column); found != demands.end())
        arms.push_back(expr::MakeAnd(found->second));
    }
    if (arms.size() == readers.size()) asked.push_back(MakeOr(std::move(arms)));
  }
  return asked;
}

}  // namespace

PlanPtr FilterShared(const PlanPtr& plan) {
  Readers readers;
  FindReaders(*plan, nullptr, readers);
  if (readers.empty()) return plan;
  return ApplyToParts(plan, [&](const PlanPtr& part) {
    return BottomUp(part, [&](const PlanPtr& node) {
      const auto* shared = node->As<Shared>();
      if (shared == nullptr) return node;
      return WithInputs(node, {Where(node->inputs[0], AskedByAll(readers.at(shared->id)))});
    });
  });
}

}  // namespace skewproof::plan
