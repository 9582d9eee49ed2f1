#include "plan/resolve/expression.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/suggestion.h"
#include "expr/evaluator.h"
#include "expr/lambda.h"
#include "expr/let.h"
#include "plan/resolve/by_name.h"
#include "plan/resolve/calls.h"
#include "plan/resolve/column_name.h"
#include "plan/resolve/generator.h"
#include "plan/resolve/lambda.h"
#include "plan/resolve/schema_argument.h"
#include "plan/resolve/time_window.h"
#include "sql/chain.h"
#include "sql/data_frame.h"
#include "sql/statement.h"

namespace skewproof::plan::resolve {
namespace {

ExprPtr Text(std::string text, SourceSpan span) {
  return expr::MakeLiteral(Value::String(std::move(text)), span);
}

// Whether Spark has a function of this name that we leave out, so that no other should be
// suggested.
bool IsLeftOut(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"current_time", "make_time", "to_time", "try_to_time", "time", "time_diff", "time_trunc",
       "session_window", "histogram_numeric", "from_csv", "to_csv", "schema_of_csv", "sentences",
       "reflect", "try_reflect", "java_method", "parse_json", "try_parse_json", "version"});
  constexpr auto kFamilies = std::to_array<std::string_view>(
      {"sketch", "hll_", "theta_", "bitmap_", "xml", "xpath", "variant", "collat", "aes_", "avro",
       "protobuf", "approx_top_k", "kll_", "input_file_"});
  return std::ranges::count(kNames, name) > 0 || name.starts_with("st_") ||
         std::ranges::any_of(kFamilies, [&](std::string_view part) {
           return name.find(part) != std::string_view::npos;
         });
}

[[noreturn]] void ThrowUnknownFunction(const std::string& name, SourceSpan span) {
  if (IsLeftOut(name)) ThrowUnsupported(span, fmt::format("The function `{}`", name));
  throw Error(
      "UNRESOLVED_ROUTINE", span,
      fmt::format("No function `{}` is supported.{}", name, Suggestion(name, FunctionNames())));
}

}  // namespace

struct ExpressionResolver::Visitor {
  const ExpressionResolver& self;
  const sql::Expr& source;

  ExprPtr Arg(size_t i) const { return self.Resolve(*source.args[i]); }
  ExprPtr Form(std::string_view name) const {
    std::vector<ExprPtr> args;
    args.reserve(source.args.size());
    for (const sql::ExprPtr& arg : source.args) args.push_back(self.Resolve(*arg));
    return self.Call(name, std::move(args), source.span);
  }

  ExprPtr Chain() const {
    const auto apply = [&](const ExprPtr& left, size_t step) {
      const sql::Expr& function = *source.args[2 * step + 1];
      return self.Call(function.As<sql::Literal>()->value.bytes(), {left, Arg(2 * step + 2)},
                       function.span);
    };
    return expr::Fold(Arg(0), source.args.size() / 2, apply, source.span);
  }

  ExprPtr TimeWindowColumn() const {
    const std::vector<std::string> name = {std::string(kTimeWindowQualifier), "window"};
    const NameMatch match = self.FindLocal({name}, source.span);
    if (!match.found) ThrowUnsupported(source.span, "`window` outside a select list or GROUP BY");
    return expr::MakeColumnRef(match.found->column, source.span);
  }

  ExprPtr operator()(const sql::Literal& literal) const {
    return expr::MakeLiteral(literal.value, source.span);
  }
  ExprPtr operator()(const sql::TypedLiteral& literal) const {
    const Value value =
        expr::EvaluateConstant(expr::BindCast(Text(literal.text, source.span), literal.type,
                                              self.environment_.options, source.span, true));
    if (value.is_null()) {
      throw Error("INVALID_TYPED_LITERAL", source.span,
                  fmt::format("'{}' is not a valid {}.", literal.text, literal.type.ToString()));
    }
    return expr::MakeLiteral(value, source.span);
  }
  ExprPtr operator()(const sql::ColumnRef& column) const {
    if (ExprPtr value = self.FindValue(column, source.span)) return value;
    if (column.plan_id) self.environment_.context.frames.ThrowNotFound(column, source.span);
    const std::string& name = column.parts.front();
    if (column.parts.size() == 1 &&
        IsOneOf(name, {"current_date", "current_timestamp", "current_user", "session_user"})) {
      return self.Call(absl::AsciiStrToLower(name), {}, source.span);
    }
    if (SameName(name, "grouping__id")) return ResolveGroupingCall(self, source);
    std::vector<const Scope*> seen = self.names_.layers;
    if (const Outer* outer = self.environment_.outer) {
      const std::vector<const Scope*>& more = outer->resolver.names_.layers;
      seen.insert(seen.end(), more.begin(), more.end());
    }
    ThrowUnresolved(seen, column.parts, source.span);
  }
  ExprPtr operator()(const sql::Star&) const {
    throw Error("INVALID_USAGE_OF_STAR_OR_REGEX", source.span,
                "`*` can stand only in a select list or among a function's arguments.");
  }
  ExprPtr operator()(const sql::Alias&) const { return Arg(0); }
  ExprPtr operator()(const sql::AliasList&) const {
    throw Error("MULTI_ALIAS_WITHOUT_GENERATOR", source.span,
                "Only a generator, such as posexplode, takes a list of aliases.");
  }
  ExprPtr operator()(const sql::Lambda&) const {
    throw Error("INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION", source.span,
                "A lambda can stand only where a function such as transform takes one.");
  }
  ExprPtr operator()(const sql::Cast& cast) const {
    return expr::BindCast(Arg(0), cast.type, self.environment_.options, source.span, cast.is_try);
  }
  ExprPtr operator()(const sql::And&) const { return Form("and"); }
  ExprPtr operator()(const sql::Or&) const { return Form("or"); }
  ExprPtr operator()(const sql::Case&) const { return Form("when"); }
  ExprPtr operator()(const sql::Between&) const { return Form("between"); }
  ExprPtr operator()(const sql::Subscript&) const { return Form("get_item"); }
  ExprPtr operator()(const sql::InList&) const {
    return self.Call("in", self.ResolveList(source.args), source.span);
  }
  ExprPtr operator()(const sql::FieldAccess& field) const {
    return self.Field(Arg(0), field.name, source.span);
  }
  ExprPtr operator()(const sql::Subquery&) const { return ResolveSubquery(self, source); }

  ExprPtr operator()(const sql::Row&) const {
    std::vector<ExprPtr> args;
    const auto add = [&](const std::optional<std::string>& name, ExprPtr value) {
      args.push_back(Text(name.value_or(fmt::format("col{}", args.size() / 2 + 1)), source.span));
      args.push_back(std::move(value));
    };
    for (const sql::ExprPtr& arg : source.args) {
      if (const auto* star = arg->As<sql::Star>()) {
        for (const StarColumn& column : self.ExpandStar(*star, arg->span)) {
          add(column.name, column.value);
        }
      } else {
        add(OwnName(*arg), self.Resolve(*arg));
      }
    }
    return self.Call("named_struct", std::move(args), source.span);
  }

  ExprPtr operator()(const sql::Call& call) const {
    const bool is_aggregate = functions::IsAggregate(call.name);
    if (IsWindowFunction(call.name) || (is_aggregate && call.window)) {
      return ResolveWindowCall(self, source);
    }
    if (IsOneOf(call.name, {"grouping", "grouping_id"})) return ResolveGroupingCall(self, source);
    if (is_aggregate) return ResolveAggregateCall(self, source);
    if (source.args.empty() && IsOneOf(call.name, {"current_database", "current_schema"})) {
      return expr::MakeLiteral(Value::String(self.environment().context.catalog.CurrentDatabase()));
    }
    if (source.args.empty() && call.name == "current_catalog") {
      return Text(std::string(sql::kCatalogName), source.span);
    }
    if (call.name == sql::kChain) return Chain();
    if (call.name == "window") return TimeWindowColumn();
    if (call.name == sql::kUpdateField) return ResolveUpdateField(self, source);
    RefuseGenerator(source);
    const bool has_lambdas = expr::IsHigherOrder(call.name, source.args.size());
    if (call.name != "struct" && !has_lambdas && !expr::IsScalarFunction(call.name)) {
      ThrowUnknownFunction(call.name, source.span);
    }
    if (call.window) {
      throw Error("UNSUPPORTED_EXPR_FOR_WINDOW", source.span,
                  fmt::format("`{}` is neither an aggregate nor a window function, so it takes no "
                              "OVER clause.",
                              call.name));
    }
    RefuseAggregateSyntax(source);
    RefuseSyntax(call.ignore_nulls.value_or(false), source, "IGNORE NULLS");
    if (has_lambdas) return ResolveHigherOrderCall(self, source);
    if (call.name == "struct") return (*this)(sql::Row{});
    std::vector<ExprPtr> args = self.ResolveList(source.args);
    if (call.name == "from_json" && args.size() > 1) args[1] = SchemaArgument(args[1]);
    return self.Call(call.name, std::move(args), source.span);
  }
};

Names NamesOf(const Scope& input) { return {.input = &input, .layers = {&input}}; }

ExprPtr ExpressionResolver::Resolve(const sql::Expr& expr) const {
  CountExpression(environment_.context, expr.span);
  const Nesting nesting(environment_.context, expr.span);
  if (names_.grouped && !expr.args.empty() &&
      names_.grouped->contains(absl::AsciiStrToLower(Spelling(expr)))) {
    return OverInput().Resolve(expr);
  }
  return std::visit(Visitor{*this, expr}, expr.node);
}

std::vector<ExprPtr> ExpressionResolver::ResolveList(
    std::span<const sql::ExprPtr> expressions) const {
  std::vector<ExprPtr> values;
  for (const sql::ExprPtr& expression : expressions) {
    if (const auto* star = expression->As<sql::Star>()) {
      for (const StarColumn& column : ExpandStar(*star, expression->span)) {
        values.push_back(column.value);
      }
    } else {
      values.push_back(Resolve(*expression));
    }
  }
  return values;
}

ExpressionResolver ExpressionResolver::OverInput() const {
  Names names = names_;
  names.grouped = nullptr;
  std::erase(names.layers, names.input);
  names.layers.insert(names.layers.begin(), names.input);
  return {environment_, deferred_, std::move(names)};
}

ExprPtr ExpressionResolver::Call(std::string_view name, std::vector<ExprPtr> args,
                                 SourceSpan span) const {
  return expr::BindCall(name, std::move(args), environment_.options, span);
}

ExprPtr ExpressionResolver::Cast(const ExprPtr& input, const Type& type) const {
  return expr::BindCast(input, type, environment_.options, input->span);
}

ExprPtr ExpressionResolver::Defer(std::string name, Type type, Deferred::Work work,
                                  SourceSpan span) const {
  if (!names_.variables.empty()) RefuseInsideLambda(work, span);
  return deferred_.Add(environment_.context.ids.New(std::move(name), std::move(type)),
                       std::move(work), span);
}

NameMatch ExpressionResolver::FindLocal(const sql::ColumnRef& column, SourceSpan span) const {
  const std::vector<std::string>& parts = column.parts;
  for (const Scope* layer : names_.layers) {
    ColumnFinder& finder = names_.finders->try_emplace(layer, *layer).first->second;
    const NameMatch match = column.plan_id ? environment_.context.frames.Find(
                                                 column, *layer, names_.direct_frames, span)
                                           : finder.Find(parts);
    if (match.ambiguous && layer == names_.lateral) {
      throw Error("AMBIGUOUS_LATERAL_COLUMN_ALIAS", span,
                  fmt::format("Several earlier items are named `{}`. Rename one.", parts.front()));
    }
    if (match.ambiguous) ThrowAmbiguous(*layer, parts, span);
    if (match.found) return match;
  }
  return {};
}

ExprPtr ExpressionResolver::FindValue(const sql::ColumnRef& column, SourceSpan span) const {
  const std::span<const std::string> parts = column.parts;
  if (ExprPtr value = column.plan_id ? nullptr : FindVariable(names_.variables, parts.front())) {
    for (const std::string& field : parts.subspan(1)) value = Field(value, field, span);
    return value;
  }
  NameMatch match = FindLocal(column, span);
  Outer* const outer = match.found ? nullptr : environment_.outer;
  if (outer) match = outer->resolver.FindLocal(column, span);
  if (!match.found) return nullptr;

  ExprPtr value = expr::MakeColumnRef(match.found->column, span);
  if (outer) outer->read.push_back(value);
  for (const std::string& field : match.fields) value = Field(value, field, span);
  return value;
}

ExprPtr ExpressionResolver::Field(const ExprPtr& parent, const std::string& name,
                                  SourceSpan span) const {
  return Call("get_field", {parent, Text(name, span)}, span);
}

bool IsConstant(const ExprPtr& expr) {
  std::set<ColumnId> columns;
  expr::CollectColumns(expr, columns);
  return columns.empty() && expr::IsDeterministic(*expr);
}

ExprPtr ResolveWithoutInput(const Environment& environment, const sql::Expr& expr) {
  Deferred deferred;
  const Scope none;
  return ExpressionResolver(environment, deferred, NamesOf(none)).Resolve(expr);
}

void RefuseAggregates(Deferred& deferred, const ExprPtr& expr, std::string_view clause,
                      std::string_view error_class) {
  if (const std::optional<SourceSpan> place = deferred.ContentsOf(expr).aggregate) {
    throw Error(error_class, *place,
                fmt::format("An aggregate cannot stand in {}. Compute it in a subquery.", clause));
  }
}

void RefuseWindows(Deferred& deferred, const ExprPtr& expr, std::string_view clause) {
  if (const std::optional<SourceSpan> place = deferred.ContentsOf(expr).window) {
    throw Error(
        "UNSUPPORTED_EXPR_FOR_OPERATOR", *place,
        fmt::format("A window function cannot stand in {}. Compute it in a subquery.", clause));
  }
}

ExprPtr RequireBoolean(const ExprPtr& condition, std::string_view error_class) {
  if (condition->type.id() != TypeId::kBoolean && condition->type.id() != TypeId::kNull) {
    throw Error(error_class, condition->span,
                fmt::format("The condition is of type {}, and must be a boolean.",
                            condition->type.ToString()));
  }
  return expr::BindCast(condition, TypeId::kBoolean, {}, condition->span);
}

void RequireOrderable(const Type& type, SourceSpan span) {
  if (type.is_orderable()) return;
  throw Error("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", span,
              fmt::format("Values of type {} cannot be compared.", type.ToString()));
}

std::optional<int64_t> Position(const sql::Expr& expr) {
  const auto* literal = expr.As<sql::Literal>();
  if (!literal || literal->value.type.id() != TypeId::kInt || literal->value.is_null()) return {};
  return static_cast<int64_t>(literal->value.integer());
}

}  // namespace skewproof::plan::resolve

namespace skewproof::plan {

std::vector<std::string> FunctionNames() {
  std::set<std::string> names;
  for (const auto& more :
       {expr::ScalarFunctionNames(), functions::AggregateNames(), resolve::WindowFunctionNames(),
        resolve::GeneratorNames(), expr::HigherOrderNames()}) {
    names.insert(more.begin(), more.end());
  }
  names.insert({"current_catalog", "current_database", "current_schema", "grouping", "grouping_id",
                "window"});
  std::erase_if(names, [](const std::string& name) {
    return !absl::ascii_isalpha(name.front()) || name == "get_field" || name == "get_item";
  });
  return {names.begin(), names.end()};
}

}  // namespace skewproof::plan
