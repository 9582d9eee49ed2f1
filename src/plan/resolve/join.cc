#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/suggestion.h"
#include "plan/resolve/expression.h"
#include "plan/resolve/plan_builder.h"
#include "plan/resolve/relation.h"
#include "plan/rules/rules.h"

namespace skewproof::plan::resolve {
namespace {

using Sides = std::array<Resolved, 2>;

JoinType TypeOf(sql::JoinType type) {
  switch (type) {
    case sql::JoinType::kInner:
    case sql::JoinType::kCross:
      return JoinType::kInner;
    case sql::JoinType::kLeft:
      return JoinType::kLeft;
    case sql::JoinType::kRight:
      return JoinType::kRight;
    case sql::JoinType::kFull:
      return JoinType::kFull;
    case sql::JoinType::kSemi:
      return JoinType::kSemi;
    case sql::JoinType::kAnti:
      return JoinType::kAnti;
  }
  SKEWPROOF_UNREACHABLE();
}

JoinHint HintOf(const Sides& sides) {
  if (sides[kRightSide].request == JoinRequest::kBroadcast) return JoinHint::kBroadcastRight;
  if (sides[kLeftSide].request == JoinRequest::kBroadcast) return JoinHint::kBroadcastLeft;
  const bool shuffle = sides[kLeftSide].request == JoinRequest::kShuffle ||
                       sides[kRightSide].request == JoinRequest::kShuffle;
  return shuffle ? JoinHint::kShuffle : JoinHint::kNone;
}

Scope Concatenated(Scope first, const Scope& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Computes each subquery of a join's condition on the side whose columns it reads. False, with
/// some perhaps done, if one reads both.
bool ProvideOnSides(Deferred& deferred, const ExprPtr& expr, std::array<PlanBuilder, 2>& sides) {
  if (!deferred.Find(*expr)) {
    return std::ranges::all_of(
        expr->args, [&](const ExprPtr& arg) { return ProvideOnSides(deferred, arg, sides); });
  }
  std::set<ColumnId> columns;
  deferred.CollectInputs(expr, columns);
  const auto reads = [&](Side side) {
    return std::ranges::any_of(sides[side].plan()->output,
                               [&](const Attribute& one) { return columns.contains(one.id); });
  };
  if (reads(kLeftSide) && reads(kRightSide)) return false;
  sides[reads(kRightSide) ? kRightSide : kLeftSide].Provide({&expr, 1});
  return true;
}

ExprPtr ResolveCondition(const Environment& environment, Deferred& deferred, const Names& names,
                         const sql::Expr& source) {
  ExprPtr condition =
      RequireBoolean(ExpressionResolver(environment, deferred, names).Resolve(source),
                     "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE");
  RefuseWindows(deferred, condition, "a join's condition");
  RefuseAggregates(deferred, condition, "a join's condition");
  return condition;
}

Resolved JoinOn(const Environment& environment, const sql::Query& query, Join join,
                const Sides& sides) {
  const PlanPtr& left = sides[kLeftSide].plan;
  const PlanPtr& right = sides[kRightSide].plan;
  const Scope both = Concatenated(sides[kLeftSide].scope, sides[kRightSide].scope);
  Resolved result{MakeJoin(join, left, right, query.span),
                  GivesPairs(join.type) ? both : sides[kLeftSide].scope};
  const sql::ExprPtr& source = query.As<sql::Join>()->condition;
  if (!source) return result;

  Names names = NamesOf(both);
  for (const Side side : {kLeftSide, kRightSide}) {
    if (const std::optional<sql::PlanId> plan_id = PlanIdOf(*query.inputs[side])) {
      names.direct_frames.push_back({*plan_id, &sides[side].scope});
    }
  }
  Deferred deferred;
  const ExprPtr condition = ResolveCondition(environment, deferred, names, *source);
  std::array<PlanBuilder, 2> builders = {PlanBuilder(environment.context, deferred, left),
                                         PlanBuilder(environment.context, deferred, right)};
  if (join.type == JoinType::kInner && !deferred.empty()) {
    // The optimiser moves what it can of the filter back into the join.
    PlanBuilder above(environment.context, deferred, result.plan);
    above.Filter(condition);
    result.plan = above.plan();
    return result;
  }
  if (!ProvideOnSides(deferred, condition, builders)) {
    throw Error(
        "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_"
        "CONDITION",
        source->span,
        "Only in an inner join's condition can a subquery read columns of both sides.");
  }
  join.condition = condition;
  result.plan = MakePlan(std::move(join), {builders[kLeftSide].plan(), builders[kRightSide].plan()},
                         result.plan->output, query.span);
  return result;
}

std::vector<sql::Name> CommonNames(const Sides& sides, SourceSpan span) {
  ColumnFinder right(sides[kRightSide].scope);
  std::vector<sql::Name> names;
  for (const Attribute& column : VisibleColumns(sides[kLeftSide].scope)) {
    if (right.Find(column.name).found) names.push_back({column.name, span});
  }
  return names;
}

const ScopeColumn& FindUsingColumn(ColumnFinder& finder, const sql::Name& name, Side side) {
  const Scope& scope = finder.scope();
  const NameMatch match = finder.Find(name.text);
  if (match.ambiguous) ThrowAmbiguous(scope, {&name.text, 1}, name.span);
  if (match.found) return *match.found;
  std::vector<std::string> candidates;
  for (const Attribute& column : VisibleColumns(scope)) candidates.push_back(column.name);
  throw Error("UNRESOLVED_USING_COLUMN_FOR_JOIN", name.span,
              fmt::format("The {} side of the join has no column `{}`.{}",
                          side == kLeftSide ? "left" : "right", name.text,
                          Suggestion(name.text, candidates)));
}

/// Each key comes once, and first. Either side's own key can still be read by its qualifier.
Resolved JoinUsing(const Environment& environment, SourceSpan span, Join join, const Sides& sides,
                   std::span<const sql::Name> names) {
  const JoinType type = join.type;
  const Side shown = type == JoinType::kRight ? kRightSide : kLeftSide;
  std::vector<ExprPtr> equalities;
  std::vector<ExprPtr> merged;
  Scope keys;
  Scope hidden;
  std::set<const ScopeColumn*> used;
  std::array finders = {ColumnFinder(sides[kLeftSide].scope),
                        ColumnFinder(sides[kRightSide].scope)};
  for (const sql::Name& name : names) {
    std::vector<ExprPtr> pair;
    for (const Side side : {kLeftSide, kRightSide}) {
      const ScopeColumn& key = FindUsingColumn(finders[side], name, side);
      used.insert(&key);
      pair.push_back(expr::MakeColumnRef(key.column, name.span));
      if (side == shown) keys.push_back(key);
      if (side == shown ? type == JoinType::kFull : GivesPairs(type)) {
        hidden.push_back({key.column, key.qualifier, true});
      }
    }
    equalities.push_back(expr::BindCall("=", pair, environment.options, name.span));
    if (type == JoinType::kFull) {
      merged.push_back(expr::BindCall("coalesce", pair, environment.options, name.span));
    }
  }
  join.condition = expr::MakeAnd(std::move(equalities));

  Deferred none;
  PlanBuilder builder(environment.context, none,
                      MakeJoin(join, sides[kLeftSide].plan, sides[kRightSide].plan, span));
  const Schema merged_columns = builder.Columns(merged);
  for (size_t i = 0; i < merged_columns.size(); ++i) {
    keys[i] = {{merged_columns[i].id, keys[i].column.name, merged_columns[i].type}};
  }
  Scope scope = Concatenated(std::move(keys), hidden);
  for (const Side side : {kLeftSide, kRightSide}) {
    if (side == kRightSide && !GivesPairs(type)) break;
    for (const ScopeColumn& entry : sides[side].scope) {
      if (!used.contains(&entry)) scope.push_back(entry);
    }
  }
  return {builder.plan(), std::move(scope)};
}

/// The right side is a subquery of each row of the left.
Resolved ResolveLateral(const Environment& environment, const sql::Query& query) {
  const sql::Join& source = *query.As<sql::Join>();
  const JoinType type = TypeOf(source.type);
  if (source.natural || !source.using_columns.empty()) {
    ThrowUnsupported(query.span, "A LATERAL join with NATURAL or USING");
  }
  if (type != JoinType::kInner && type != JoinType::kLeft) {
    throw Error("INVALID_LATERAL_JOIN_TYPE", query.span,
                "A LATERAL join must be an INNER, a CROSS or a LEFT join.");
  }
  Context& context = environment.context;
  const Resolved left = ResolveRelation(environment, *query.inputs[kLeftSide]);
  Deferred deferred;
  const ExpressionResolver over_left(environment, deferred, NamesOf(left.scope));
  Outer outer{over_left};
  const Resolved right = ResolveRelation(
      {context, environment.options, &outer, environment.common_tables}, *query.inputs[kRightSide]);
  Scope both = Concatenated(left.scope, right.scope);
  const ExprPtr condition =
      source.condition ? ResolveCondition(environment, deferred, NamesOf(both), *source.condition)
                       : nullptr;
  if (type == JoinType::kLeft && !deferred.empty()) {
    ThrowUnsupported(query.span, "A subquery in the condition of a LEFT JOIN LATERAL");
  }
  const Join join{type, type == JoinType::kLeft ? condition : nullptr};
  PlanBuilder builder(context, deferred,
                      JoinLaterally(join, left.plan, right.plan, query.span, context.ids));
  if (condition && type == JoinType::kInner) builder.Filter(condition);
  return {builder.plan(), std::move(both)};
}

}  // namespace

Resolved ResolveJoin(const Environment& environment, const sql::Query& query) {
  const sql::Join& source = *query.As<sql::Join>();
  if (source.lateral) return ResolveLateral(environment, query);
  const Sides sides = {ResolveRelation(environment, *query.inputs[kLeftSide]),
                       ResolveRelation(environment, *query.inputs[kRightSide])};
  const Join join{.type = TypeOf(source.type), .hint = HintOf(sides)};
  if (source.natural) {
    return JoinUsing(environment, query.span, join, sides, CommonNames(sides, query.span));
  }
  if (!source.using_columns.empty()) {
    return JoinUsing(environment, query.span, join, sides, source.using_columns);
  }
  return JoinOn(environment, query, join, sides);
}

}  // namespace skewproof::plan::resolve
