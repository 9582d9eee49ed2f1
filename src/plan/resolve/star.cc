// `*`, `t.*` and `* EXCEPT (...)`.

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "common/suggestion.h"
#include "plan/resolve/expression.h"

namespace skewproof::plan::resolve {
namespace {

/// What is left of a name in EXCEPT.
struct Excepted {
  std::span<const std::string> parts;
  SourceSpan span;
};

std::vector<StarColumn> FieldsOf(const ExpressionResolver& resolver, const ExprPtr& parent,
                                 SourceSpan span) {
  std::vector<StarColumn> columns;
  for (const Field& field : parent->type.fields()) {
    const ExprPtr name = expr::MakeLiteral(Value::String(field.name), span);
    columns.push_back({field.name, {}, resolver.Call("get_field", {parent, name}, span)});
  }
  return columns;
}

std::vector<StarColumn> Without(const ExpressionResolver& resolver, std::vector<StarColumn> columns,
                                std::span<const Excepted> names);

/// As in Spark, the struct is built anew, and so is never NULL.
ExprPtr WithoutFields(const ExpressionResolver& resolver, const StarColumn& column,
                      std::span<const Excepted> names) {
  const SourceSpan span = names.front().span;
  if (column.value->type.id() != TypeId::kStruct) {
    throw Error("INVALID_EXTRACT_BASE_FIELD_TYPE", span,
                fmt::format("EXCEPT names a field of `{}`, which is not a struct.", column.name));
  }
  std::vector<ExprPtr> args;
  for (StarColumn& field : Without(resolver, FieldsOf(resolver, column.value, span), names)) {
    args.push_back(expr::MakeLiteral(Value::String(field.name), span));
    args.push_back(std::move(field.value));
  }
  return resolver.Call("named_struct", std::move(args), span);
}

std::vector<StarColumn> Without(const ExpressionResolver& resolver, std::vector<StarColumn> columns,
                                std::span<const Excepted> names) {
  if (names.empty()) return columns;
  // Each column's id is its position here.
  Scope scope;
  for (const StarColumn& column : columns) {
    scope.push_back({{static_cast<ColumnId>(scope.size()), column.name}, column.qualifier});
  }
  ColumnFinder finder(scope);
  std::map<ColumnId, std::vector<Excepted>> by_column;
  for (const auto& [parts, span] : names) {
    const NameMatch match = finder.Find(parts);
    if (!match.found) ThrowUnresolved(NamesOf(scope).layers, parts, span);
    if (match.ambiguous) ThrowAmbiguous(scope, parts, span);
    std::vector<Excepted>& earlier = by_column[match.found->column.id];
    if (!earlier.empty() && (match.fields.empty() || earlier.front().parts.empty())) {
      throw Error("EXCEPT_OVERLAPPING_COLUMNS", span,
                  fmt::format("EXCEPT names {}, or a part of it, twice.", QuoteName(parts)));
    }
    earlier.push_back({match.fields, span});
  }
  for (const auto& [position, fields] : by_column) {
    StarColumn& column = columns[position];
    column.value = fields.front().parts.empty() ? nullptr : WithoutFields(resolver, column, fields);
  }
  std::erase_if(columns, [](const StarColumn& column) { return !column.value; });
  return columns;
}

std::vector<StarColumn> TableColumns(const Scope& scope, std::span<const std::string> qualifier,
                                     SourceSpan span) {
  std::vector<StarColumn> columns;
  for (const ScopeColumn& entry : scope) {
    const bool wanted = qualifier.empty() ? !entry.qualified_only : HasQualifier(entry, qualifier);
    if (!wanted) continue;
    columns.push_back(
        {entry.column.name, entry.qualifier, expr::MakeColumnRef(entry.column, span)});
  }
  return columns;
}

/// RE2 has no possessive quantifier, but `(a|b)?+.+` is how users leave columns out. So such a
/// group at the start is matched first, and keeps what it takes.
void KeepMatching(const std::string& pattern, std::vector<StarColumn>& columns) {
  const size_t possessive = pattern.starts_with('(') ? pattern.find(")?+") : std::string::npos;
  const bool has_start = possessive != std::string::npos;
  const RE2 start("(?i)" + (has_start ? pattern.substr(0, possessive + 2) : ""), RE2::Quiet);
  const RE2 rest("(?i)" + pattern.substr(has_start ? possessive + 3 : 0), RE2::Quiet);
  if (!start.ok() || !rest.ok()) {
    throw Error("INVALID_PARAMETER_VALUE.PATTERN",
                fmt::format("The pattern of colRegex cannot be used: {}.",
                            (start.ok() ? rest : start).error()));
  }
  std::erase_if(columns, [&](const StarColumn& column) {
    std::string_view name = column.name;
    return !RE2::Consume(&name, start) || !RE2::FullMatch(name, rest);
  });
}

}  // namespace

std::vector<StarColumn> ExpressionResolver::StarColumns(std::span<const std::string> qualifier,
                                                        SourceSpan span) const {
  std::vector<StarColumn> columns = TableColumns(*names_.input, qualifier, span);
  if (!columns.empty() || qualifier.empty()) return columns;
  const ExprPtr parent = OverInput().FindValue({{qualifier.begin(), qualifier.end()}}, span);
  if (parent && parent->type.id() == TypeId::kStruct) return FieldsOf(*this, parent, span);
  if (Outer* outer = environment_.outer) {
    columns = TableColumns(*outer->resolver.names_.input, qualifier, span);
    for (const StarColumn& column : columns) outer->read.push_back(column.value);
    if (!columns.empty()) return columns;
  }
  std::vector<std::string> tables;
  for (const ScopeColumn& entry : *names_.input) {
    if (!entry.qualifier.empty()) tables.push_back(entry.qualifier);
  }
  throw Error("CANNOT_RESOLVE_STAR_EXPAND", span,
              fmt::format("{} is neither a table nor a struct here.{}", QuoteName(qualifier),
                          Suggestion(qualifier[0], tables)));
}

std::vector<StarColumn> ExpressionResolver::ExpandStar(const sql::Star& star,
                                                       SourceSpan span) const {
  const FrameColumns& frames = environment_.context.frames;
  std::vector<StarColumn> columns =
      star.plan_id ? TableColumns(frames.FindAll(*star.plan_id, *names_.input, span), {}, span)
                   : StarColumns(star.qualifier, span);
  if (star.pattern) KeepMatching(*star.pattern, columns);
  for (size_t i = 0; i < columns.size(); ++i) CountExpression(environment_.context, span);
  std::vector<Excepted> names;
  names.reserve(star.except.size());
  for (const sql::ExprPtr& name : star.except) {
    names.push_back({name->As<sql::ColumnRef>()->parts, name->span});
  }
  return Without(*this, std::move(columns), names);
}

}  // namespace skewproof::plan::resolve
