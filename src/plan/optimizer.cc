#include "plan/optimizer.h"

#include <algorithm>

#include "plan/rules/rules.h"

namespace skewproof::plan {

PlanPtr Optimize(const PlanPtr& plan, const Settings& settings, expr::ColumnIds& ids,
                 std::vector<Decision>& decisions) {
  PlanPtr current = plan;
  const auto apply = [&](const Rule& rule) { current = ApplyToParts(current, rule); };
  const auto apply_with_ids = [&](PlanPtr (&rule)(const PlanPtr&, expr::ColumnIds&)) {
    apply([&](const PlanPtr& part) { return rule(part, ids); });
  };
  const auto tidy = [&] {
    current = PruneColumns(PropagateEmpty(current, decisions));
    apply(MergeProjections);
  };

  apply(FoldConstants);
  apply(PushFilters);
  apply_with_ids(RewriteSubqueries);
  apply(PushFilters);
  // A second round carries what the first one learnt down a chain of joins, or of Shared nodes.
  for (int round = 0; round < 2; ++round) {
    apply(InferFilters);
    current = FilterShared(current);
    apply(PushFilters);
  }
  apply(DropSorts);
  apply(MergeProjections);
  apply(ReorderJoins);
  // Which joins to pass is plain once they are ordered, and passing them changes the best order.
  apply(PushSemiJoins);
  apply(ReorderJoins);
  apply_with_ids(ExtractJoinKeys);
  apply(PushLimits);
  tidy();

  apply_with_ids(SplitPercentileLists);
  apply_with_ids(JoinWholeFrames);
  apply_with_ids(SpreadAggregates);
  apply([&](const PlanPtr& part) {
    return AggregateBelowJoins(part, settings.Boolean(Setting::kEagerAggregation), ids, decisions);
  });
  apply_with_ids(NarrowAggregates);
  apply(LimitWindowGroups);
  tidy();
  apply(PruneFields);
  apply_with_ids(SplitIntoTwins);

  // Rules go by ids; the result must also have its names.
  const bool named =
      std::ranges::equal(current->output, plan->output, {}, &Attribute::name, &Attribute::name);
  return named ? current : MakeSelection(current, plan->output);
}

}  // namespace skewproof::plan
