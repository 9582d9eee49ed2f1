// The relations that have no input.

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "common/suggestion.h"
#include "expr/evaluator.h"
#include "plan/resolve/common_table.h"
#include "plan/resolve/expression.h"
#include "plan/resolve/generator.h"
#include "plan/resolve/partition_count.h"
#include "plan/resolve/relation.h"
#include "plan/rules/expressions.h"

namespace skewproof::plan::resolve {
namespace {

Resolved ReadView(Context& context, const std::string& name, const View& view, SourceSpan span) {
  // Not by name: a DataFrame's view may read the one that it replaced.
  const auto is_this = [&](const OpenView& open) { return open.view->query == view.query; };
  if (std::ranges::any_of(context.open_views, is_this)) {
    std::string chain;
    for (const OpenView& open : context.open_views) chain += open.name + " -> ";
    throw Error("RECURSIVE_VIEW", span,
                fmt::format("The view `{0}` reads itself: {1}{0}.", name, chain));
  }
  context.open_views.push_back({name, &view});
  FrameColumns outer_frames = std::exchange(context.frames, {});
  expr::BindOptions options = view.options;
  options.view_use = ++context.view_uses;
  Resolved relation = ResolveRelation({context, options}, *view.query);
  context.frames = std::move(outer_frames);
  context.open_views.pop_back();
  return Renamed(std::move(relation), name, view.column_names, span);
}

[[noreturn]] void ThrowNoTable(const Environment& environment, std::span<const std::string> parts,
                               SourceSpan span) {
  std::vector<std::string> known = CommonTableNames(environment);
  for (std::string& name : environment.context.catalog.Names()) known.push_back(std::move(name));
  throw Error("TABLE_OR_VIEW_NOT_FOUND", span,
              fmt::format("No table or view {}.{}", QuoteName(parts),
                          known.empty() ? " Name one with --table NAME=PATH."
                                        : Suggestion(parts.back(), known)));
}

int64_t RangeArgument(const Environment& environment, const sql::Expr& source) {
  const ExprPtr argument = ResolveWithoutInput(environment, source);
  if (!IsConstant(argument)) {
    throw Error("NON_FOLDABLE_ARGUMENT", source.span,
                "The arguments of `range` must be constants.");
  }
  const bool is_number = argument->type.is_numeric() || argument->type.id() == TypeId::kString;
  const Value value = is_number ? expr::EvaluateConstant(expr::BindCast(
                                      argument, TypeId::kLong, environment.options, source.span))
                                : Value::Null();
  if (value.is_null()) {
    throw Error("UNEXPECTED_INPUT_TYPE", source.span, "The arguments of `range` must be integers.");
  }
  return static_cast<int64_t>(value.integer());
}

/// range(end), or range(start, end [, step [, partitions]]).
Range MakeRange(std::span<const int64_t> args, SourceSpan span) {
  const auto error = [&](const std::string& message) {
    return Error("FAILED_FUNCTION_CALL", span, message);
  };
  Range range{.start = args.size() > 1 ? args[0] : 0, .step = args.size() > 2 ? args[2] : 1};
  if (range.step == 0) throw error("The step of `range` cannot be 0.");
  if (args.size() > 3) {
    if (args[3] <= 0 || args[3] > std::numeric_limits<int>::max()) {
      throw error("The number of partitions of `range` must be a positive int.");
    }
    range.partitions = static_cast<int>(args[3]);
    CheckPartitionCount(range.partitions, span);
  }
  const Int128 distance = Int128{args[args.size() > 1 ? 1 : 0]} - range.start;
  const Int128 rounding = range.step > 0 ? range.step - 1 : range.step + 1;
  const Int128 count = std::max<Int128>((distance + rounding) / range.step, 0);
  if (count > std::numeric_limits<int64_t>::max()) {
    throw error("This `range` has more rows than a bigint can count.");
  }
  range.count = static_cast<int64_t>(count);
  return range;
}

std::vector<ExprPtr> ResolveRow(const Environment& environment, std::span<const sql::ExprPtr> row) {
  std::vector<ExprPtr> cells;
  for (const sql::ExprPtr& source : row) {
    cells.push_back(ResolveWithoutInput(environment, *source));
    if (IsConstant(cells.back())) continue;
    throw Error("INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE", source->span,
                "VALUES takes only constants. Write this row as a SELECT.");
  }
  return cells;
}

}  // namespace

Resolved ScanTable(Context& context, const std::string& name,
                   const std::shared_ptr<const io::Table>& table, SourceSpan span) {
  Schema output;
  for (const Field& field : table->fields())
    output.push_back(context.ids.New(field.name, field.type));
  return Whole(MakePlan(Scan{name, table}, {}, std::move(output), span));
}

Resolved ResolveTable(const Environment& environment, const sql::Query& query) {
  const std::vector<std::string>& parts = query.As<sql::TableRef>()->parts;
  const std::string& name = parts.back();
  if (parts.size() == 1) {
    std::optional<Resolved> common = ReadCommonTable(environment, name, query.span);
    if (common) return std::move(*common);
  }
  Context& context = environment.context;
  const View* reader = context.open_views.empty() ? nullptr : context.open_views.back().view;
  const auto [relation, database] = context.catalog.Find(parts, reader);
  Resolved resolved;
  if (const auto* view = std::get_if<View>(&relation)) {
    resolved =
        ReadView(context, database.empty() ? name : database + "." + name, *view, query.span);
  } else if (const auto* table = std::get_if<std::shared_ptr<const io::Table>>(&relation)) {
    resolved = ScanTable(context, name, *table, query.span);
  } else if (const auto* cached = std::get_if<CachedRows>(&relation)) {
    const PlanPtr& rows = cached->stage;
    Schema output = FreshColumns(context, rows->output);
    resolved = Whole(rows->As<StageRead>()
                         ? MakePlan(rows->op, {}, std::move(output), query.span)
                         : MakePlan(Project{RefsTo(rows->output)}, {rows}, std::move(output)));
  } else {
    ThrowNoTable(environment, parts, query.span);
  }
  resolved = Renamed(std::move(resolved), name, {}, query.span);
  for (ScopeColumn& column : resolved.scope) column.database = database;
  return resolved;
}

Resolved ResolveFile(const Environment& environment, const sql::Query& query) {
  const sql::FileRef& file = *query.As<sql::FileRef>();
  Context& context = environment.context;
  const io::Format format = io::FormatNamed(file.format, query.span);
  return ScanTable(context, file.path, context.catalog.OpenFiles(file.path, format, query.span),
                   query.span);
}

Resolved ResolveTableFunction(const Environment& environment, const sql::Query& query) {
  const sql::TableFunction& function = *query.As<sql::TableFunction>();
  if (IsGenerator(function.name)) return ResolveGeneratedTable(environment, query);
  if (function.name != "range") {
    throw Error(
        "UNRESOLVABLE_TABLE_VALUED_FUNCTION", query.span,
        fmt::format("No table function `{}` is supported; only `range` and the generators are.",
                    function.name));
  }
  if (function.args.empty() || function.args.size() > 4) {
    throw Error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", query.span,
                fmt::format("`range` takes 1 to 4 arguments, not {}.", function.args.size()));
  }
  std::vector<int64_t> args;
  args.reserve(function.args.size());
  for (const sql::ExprPtr& arg : function.args) args.push_back(RangeArgument(environment, *arg));
  return Whole(MakePlan(MakeRange(args, query.span), {},
                        {environment.context.ids.New("id", TypeId::kLong)}, query.span));
}

Resolved ResolveValues(const Environment& environment, const sql::Query& query) {
  const std::vector<std::vector<sql::ExprPtr>>& source = query.As<sql::Values>()->rows;
  std::vector<std::vector<ExprPtr>> rows;
  for (const std::vector<sql::ExprPtr>& row : source) {
    if (row.size() != source.front().size()) {
      throw Error("INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH",
                  row.empty() ? query.span : row.front()->span,
                  fmt::format("The rows differ in their number of values: the first has {} and "
                              "this one {}.",
                              source.front().size(), row.size()));
    }
    rows.push_back(ResolveRow(environment, row));
  }
  Values values{std::vector<std::vector<Value>>(rows.size())};
  Schema output;
  for (size_t column = 0; column < source.front().size(); ++column) {
    std::vector<Type> types;
    types.reserve(rows.size());
    for (const std::vector<ExprPtr>& row : rows) types.push_back(row[column]->type);
    const std::optional<Type> type = CommonTypeOfValues(types, environment.options);
    if (!type) {
      throw Error("INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE", query.span,
                  fmt::format("The values of column {} have no common type. Cast them to one.",
                              column + 1));
    }
    const auto* alias = source.front()[column]->As<sql::Alias>();
    output.push_back(
        environment.context.ids.New(alias ? alias->name : fmt::format("col{}", column + 1), *type));
    for (size_t row = 0; row < rows.size(); ++row) {
      const ExprPtr& cell = rows[row][column];
      values.rows[row].push_back(
          expr::EvaluateConstant(expr::BindCast(cell, *type, environment.options, cell->span)));
    }
  }
  return Whole(MakePlan(std::move(values), {}, std::move(output), query.span));
}

}  // namespace skewproof::plan::resolve
