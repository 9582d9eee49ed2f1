// Moves conditions toward the scans. A condition passes a node when it keeps or drops the same
// rows on either side of it. Conditions apply in order, each to the rows that passed the earlier
// ones, so one that can raise never overtakes another and never passes a node that drops rows. One
// that is not deterministic stays where it is.

#include <algorithm>

#include "expr/evaluator.h"
#include "plan/rules/rules.h"

namespace skewproof::plan {
namespace {

PlanPtr Push(const PlanPtr& plan, Conditions conditions);

// Without those that repeat an earlier one.
Conditions Simplified(const Conditions& conditions) {
  Conditions all;
  expr::ExprSet seen;
  for (const ExprPtr& condition : conditions) {
    for (ExprPtr& conjunct : SimplifyCondition(condition)) {
      if (IsDeterministic(*conjunct) && !seen.insert(conjunct).second) continue;
      all.push_back(std::move(conjunct));
    }
  }
  return all;
}

Conditions Concatenate(const ExprPtr& first, Conditions then) {
  then.insert(then.begin(), first);
  return Simplified(then);
}

// Removes and returns the conditions that fit below a node and may go there.
Conditions Take(Conditions& conditions, bool node_drops_rows,
                const std::function<bool(const ExprPtr&)>& fits) {
  Conditions taken;
  Conditions kept;
  for (ExprPtr& condition : conditions) {
    const bool sees_no_new_rows = !node_drops_rows && kept.empty();
    const bool moves = IsDeterministic(*condition) && (sees_no_new_rows || !CanRaise(*condition)) &&
                       fits(condition);
    (moves ? taken : kept).push_back(std::move(condition));
  }
  conditions = std::move(kept);
  return taken;
}

Conditions TakeOver(Conditions& conditions, bool node_drops_rows, const ColumnSet& columns) {
  return Take(conditions, node_drops_rows, [&](const ExprPtr& c) { return ReadsOnly(c, columns); });
}

Conditions Inline(Conditions conditions, const Definitions& definitions) {
  for (ExprPtr& condition : conditions) {
    condition = expr::FoldConstants(Substitute(condition, definitions));
  }
  return Simplified(conditions);
}

bool StaysSmall(const ExprPtr& condition, const Definitions& definitions) {
  const ExprPtr inlined = Substitute(condition, definitions);
  return CountNodes(*inlined) <= CountNodes(*condition) + kMaxInlinedNodes &&
         HeightOf(*inlined) <= std::max(HeightOf(*condition), kMaxInlinedHeight);
}

// For a node that keeps or drops together the rows that agree in `columns`, and drops none itself.
PlanPtr PushOver(const PlanPtr& plan, Conditions conditions, const ColumnSet& columns) {
  std::vector<PlanPtr> inputs = plan->inputs;
  inputs[0] = Push(inputs[0], TakeOver(conditions, /*node_drops_rows=*/false, columns));
  return Where(WithInputs(plan, std::move(inputs)), std::move(conditions));
}

PlanPtr PushOverKeys(const PlanPtr& plan, Conditions conditions,
                     const std::vector<ColumnId>& keys) {
  ColumnSet exact;
  for (const ColumnId key : keys) {
    if (EqualMeansSame(FindColumn(plan->inputs[0]->output, key).type)) exact.insert(key);
  }
  return PushOver(plan, std::move(conditions), exact);
}

PlanPtr PushIntoScan(const PlanPtr& plan, const Conditions& conditions) {
  Scan scan = *plan->As<Scan>();
  Conditions all = Concatenate(expr::MakeAnd(scan.filters), conditions);
  scan.filters = TakeOver(all, /*node_drops_rows=*/false, IdsOf(plan->output));
  return Where(WithOperator(plan, std::move(scan)), std::move(all));
}

PlanPtr PushThroughProject(const PlanPtr& plan, Conditions conditions) {
  if (conditions.empty()) return MapInputs(plan, PushFilters);
  const Definitions definitions = DefinitionsOf(*plan);
  const Conditions below = Take(conditions, /*node_drops_rows=*/false,
                                [&](const ExprPtr& c) { return StaysSmall(c, definitions); });
  return Where(WithInputs(plan, {Push(plan->inputs[0], Inline(below, definitions))}),
               std::move(conditions));
}

PlanPtr PushThroughUnion(const PlanPtr& plan, Conditions conditions) {
  const Conditions below = TakeOver(conditions, /*node_drops_rows=*/false, IdsOf(plan->output));
  const PlanPtr pushed = MapInputs(plan, [&](const PlanPtr& input) {
    Definitions columns;
    for (size_t i = 0; i < plan->output.size(); ++i) {
      columns[plan->output[i].id] = expr::MakeColumnRef(input->output[i]);
    }
    return Push(input, Inline(below, columns));
  });
  return Where(pushed, std::move(conditions));
}

// A condition that is an existence join's mark, or its negation, makes it a semi or an anti join.
PlanPtr DecideMark(const PlanPtr& plan, const Conditions& conditions) {
  Join join = *plan->As<Join>();
  if (join.type != JoinType::kExistence) return nullptr;
  for (const ExprPtr& condition : conditions) {
    const bool matched = !IsCall(condition, "not");
    const ExprPtr& operand = matched ? condition : condition->args[0];
    if (!IsColumn(operand) || operand->column != join.mark.id) continue;
    join.type = matched ? JoinType::kSemi : JoinType::kAnti;
    return Define(MakeJoin(join, plan->inputs[0], plan->inputs[1], plan->span), plan->output,
                  {{join.mark.id, BooleanLiteral(matched)}});
  }
  return nullptr;
}

// Conditions above a join pass to a side that it never pads. Parts of its own condition pass to a
// side whose unmatched rows it discards. An inner join's own condition is one more filter above it.
PlanPtr PushThroughJoin(const PlanPtr& plan, Conditions above) {
  if (const PlanPtr decided = DecideMark(plan, above)) return Push(decided, std::move(above));
  Join join = *NarrowOuterJoin(plan, above)->As<Join>();
  Conditions own = SimplifyCondition(join.condition);
  if (join.type == JoinType::kInner) {
    own = Concatenate(join.condition,
                      Take(above, /*node_drops_rows=*/false, [](const ExprPtr&) { return true; }));
  }
  std::vector<PlanPtr> inputs = plan->inputs;
  for (const Side side : {kLeftSide, kRightSide}) {
    const ColumnSet columns = IdsOf(inputs[side]->output);
    const bool keeps_all = KeepsUnmatched(join.type, side) && join.type != JoinType::kAnti;
    Conditions below;
    if (!KeepsUnmatched(join.type, side)) {
      below = TakeOver(own, /*node_drops_rows=*/true, columns);
      inputs[side] = NarrowOuterJoin(inputs[side], own);
    }
    if (!Pads(join.type, side)) {
      below = Concatenate(expr::MakeAnd(below), TakeOver(above, !keeps_all, columns));
    }
    inputs[side] = Push(inputs[side], std::move(below));
  }
  join.condition = expr::MakeAnd(std::move(own));
  return Select(
      Where(MakeJoin(std::move(join), inputs[0], inputs[1], plan->span), std::move(above)),
      plan->output);
}

PlanPtr Push(const PlanPtr& plan, Conditions conditions) {
  if (std::ranges::any_of(conditions, [](const ExprPtr& c) { return IsBoolean(c, false); })) {
    return MakeEmpty(plan->output);
  }
  if (const auto* filter = plan->As<Filter>()) {
    // Which rows such a filter keeps depends on which it sees.
    if (!conditions.empty() && !IsDeterministic(plan->op))
      return Where(Push(plan, {}), std::move(conditions));
    return Select(Push(plan->inputs[0], Concatenate(filter->condition, conditions)), plan->output);
  }
  if (plan->As<Scan>()) return PushIntoScan(plan, conditions);
  if (plan->As<Join>()) return PushThroughJoin(plan, std::move(conditions));
  if (plan->As<Union>()) return PushThroughUnion(plan, std::move(conditions));
  if (const auto* generate = plan->As<Generate>()) {
    const PlanPtr& input = plan->inputs[0];
    Conditions below = TakeOver(conditions, !generate->outer, IdsOf(input->output));
    return Where(WithInputs(plan, {Push(input, std::move(below))}), std::move(conditions));
  }
  // A subquery's own plan is left until its outer references are gone.
  if (plan->As<Subquery>()) {
    return PushOver(plan, std::move(conditions), IdsOf(plan->inputs[0]->output));
  }
  if (IsDeterministic(plan->op)) {
    if (plan->As<Project>()) return PushThroughProject(plan, std::move(conditions));
    if (const auto* aggregate = plan->As<Aggregate>(); aggregate && !aggregate->keys.empty()) {
      return PushOverKeys(plan, std::move(conditions), aggregate->keys);
    }
    if (const auto* window = plan->As<Window>()) {
      return PushOverKeys(plan, std::move(conditions), window->partition_by);
    }
    if (const auto* sort = plan->As<Sort>(); (sort && !sort->limit) || plan->As<Repartition>()) {
      return PushOver(plan, std::move(conditions), IdsOf(plan->output));
    }
  }
  return Where(MapInputs(plan, PushFilters), std::move(conditions));
}

}  // namespace

PlanPtr PushFilters(const PlanPtr& plan) { return Push(plan, {}); }

}  // namespace skewproof::plan
