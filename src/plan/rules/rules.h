#pragma once

// The rewrite rules. Each lives in the file of its name, which says why it is sound. Each keeps its
// plan's output columns, takes one part of a plan (see rewriting.h) unless it says otherwise, makes
// no row raise that would not have, and evaluates no nondeterministic expression twice.

#include <vector>

#include "common/decision.h"
#include "plan/rules/rewriting.h"

namespace skewproof::plan {

PlanPtr FoldConstants(const PlanPtr& plan);
/// Afterwards each Filter and Join gives all of its inputs' columns, until PruneColumns.
PlanPtr PushFilters(const PlanPtr& plan);
PlanPtr InferFilters(const PlanPtr& plan);
/// Takes a whole plan.
PlanPtr FilterShared(const PlanPtr& plan);
PlanPtr RewriteSubqueries(const PlanPtr& plan, expr::ColumnIds& ids);
PlanPtr DropSorts(const PlanPtr& plan);
PlanPtr ReorderJoins(const PlanPtr& plan);
PlanPtr PushSemiJoins(const PlanPtr& plan);
PlanPtr ExtractJoinKeys(const PlanPtr& plan, expr::ColumnIds& ids);
PlanPtr NarrowAggregates(const PlanPtr& plan, expr::ColumnIds& ids);
PlanPtr PushLimits(const PlanPtr& plan);
PlanPtr MergeProjections(const PlanPtr& plan);
/// Takes a whole plan. Afterwards no node has two parents, but for the input of Shared nodes.
PlanPtr PruneColumns(const PlanPtr& plan);
PlanPtr PruneFields(const PlanPtr& plan);
PlanPtr SplitPercentileLists(const PlanPtr& plan, expr::ColumnIds& ids);
PlanPtr JoinWholeFrames(const PlanPtr& plan, expr::ColumnIds& ids);
PlanPtr SpreadAggregates(const PlanPtr& plan, expr::ColumnIds& ids);
PlanPtr AggregateBelowJoins(const PlanPtr& plan, bool enabled, expr::ColumnIds& ids,
                            std::vector<Decision>& decisions);
PlanPtr LimitWindowGroups(const PlanPtr& plan);
PlanPtr SplitIntoTwins(const PlanPtr& plan, expr::ColumnIds& ids);

/// An inner or a left join whose `right` side may read the columns of `left`, as plain joins.
PlanPtr JoinLaterally(Join join, const PlanPtr& left, const PlanPtr& right, SourceSpan span,
                      expr::ColumnIds& ids);

// Steps of PushFilters.

/// Conditions that are all true for just the rows for which `condition` is.
Conditions SimplifyCondition(const ExprPtr& condition);
/// `plan`, if it is a join, without the padding that `conditions` on its output would discard.
PlanPtr NarrowOuterJoin(const PlanPtr& plan, const Conditions& conditions);

/// Whether the join can give NULLs in place of the columns of `side`.
inline bool Pads(JoinType type, Side side) {
  return type == JoinType::kFull ||
         type == (side == kLeftSide ? JoinType::kRight : JoinType::kLeft);
}

}  // namespace skewproof::plan
