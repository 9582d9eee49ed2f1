#include "expr/bind.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/suggestion.h"
#include "expr/evaluator.h"
#include "expr/forms.h"
#include "expr/function_of.h"
#include "functions/calendar.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/parse.h"

namespace skewproof::expr {
namespace {

using functions::ErrorMode;

const Form* FindForm(std::string_view name) {
  const auto forms = AllForms();
  const auto found = std::ranges::find(forms, name, &Form::name);
  return found == forms.end() ? nullptr : &*found;
}

ExprPtr MakeNode(ExprKind kind, const functions::BoundScalar& function, CallSite& site) {
  return std::make_shared<Expr>(
      Expr{.kind = kind,
           .type = function.result,
           .args = std::move(site.args),
           .name = kind == ExprKind::kCall ? function.name : "",
           .mode = function.mode,
           .time_zone = function.uses_time_zone ? site.options.time_zone : "",
           .span = site.span});
}

// 'epoch', 'now', 'today' and its neighbours, which Spark reads only in constants.
std::optional<Value> SpecialDatetime(const Expr& input, const Type& type, const CallSite& site) {
  if (input.kind != ExprKind::kLiteral || input.type.id() != TypeId::kString ||
      input.value.is_null() || !functions::IsDatetime(type)) {
    return std::nullopt;
  }
  const std::string_view text = functions::TrimBlanks(input.value.bytes());
  const std::string word = absl::AsciiStrToLower(text.substr(0, text.find(' ')));
  // A zone may follow, and changes nothing.
  const std::string_view rest = functions::TrimBlanks(text.substr(word.size()));
  if (!rest.empty() && (word == "now" || !functions::TimeZone::Find(rest))) return std::nullopt;
  if (word == "epoch") return Value::Integer(type, 0);
  const int days = word == "tomorrow" ? 1 : word == "yesterday" ? -1 : 0;
  if (days == 0 && word != "today" && word != "now") return std::nullopt;
  auto zone = functions::TimeZone::Named(site.options.time_zone, site.span);
  functions::LocalTime local = zone.ToLocal(site.options.now_micros);
  if (word != "now") local = {local.days + days};
  if (type.id() == TypeId::kDate) return Value::Integer(type, local.days);
  if (type.id() == TypeId::kTimestampNtz) return Value::Integer(type, local.ToMicros());
  return Value::Integer(type, word == "now" ? site.options.now_micros : *zone.ToInstant(local));
}

}  // namespace

functions::ScalarCall CallSite::AsScalarCall() const {
  return {.name = name,
          .args = ArgumentsOf(args),
          .mode = options.ansi ? ErrorMode::kAnsi : ErrorMode::kLegacy,
          .ansi = options.ansi,
          .time_zone = options.time_zone,
          .span = span};
}

ExprPtr Coerce(const ExprPtr& input, const Type& type, const CallSite& site) {
  if (input->type == type) return input;
  const ExprPtr cast =
      BindCast(input, type, site.options, input->span.line > 0 ? input->span : site.span);
  return input->kind == ExprKind::kLiteral ? FoldConstants(cast) : cast;
}

ExprPtr BindFunction(CallSite& site, bool is_try) {
  const functions::ScalarFunction* entry = functions::FindScalarFunction(site.name);
  if (entry == nullptr) {
    throw Error("UNRESOLVED_ROUTINE", site.span,
                fmt::format("No function `{}`.{}", site.name,
                            Suggestion(site.name, ScalarFunctionNames())));
  }
  for (size_t i = 0; i < site.args.size(); ++i) {
    if (entry->NeedsConstant(i)) site.args[i] = FoldConstants(site.args[i]);
  }
  functions::ScalarCall call = site.AsScalarCall();
  if (is_try) call.mode = ErrorMode::kTry;
  const functions::BoundScalar function = functions::BindScalar(call);
  const auto missing = static_cast<ptrdiff_t>(function.parameters.size() - site.args.size());
  for (auto value = function.defaults.end() - missing; value != function.defaults.end(); ++value) {
    site.args.push_back(MakeLiteral(*value, site.span));
  }
  for (size_t i = 0; i < site.args.size(); ++i) {
    site.args[i] = Coerce(site.args[i], function.parameters[i], site);
  }
  return MakeNode(ExprKind::kCall, function, site);
}

std::vector<std::string> ScalarFunctionNames() {
  std::vector<std::string> names = functions::RegisteredScalarNames();
  for (const Form& form : AllForms()) {
    if (functions::FindScalarFunction(form.name) == nullptr) names.emplace_back(form.name);
  }
  std::ranges::sort(names);
  return names;
}

bool IsScalarFunction(std::string_view name) {
  return functions::FindScalarFunction(name) != nullptr || FindForm(name) != nullptr;
}

ExprPtr BindCall(std::string_view name, std::vector<ExprPtr> args, const BindOptions& options,
                 SourceSpan span) {
  CallSite site{name, std::move(args), options, span};
  const Form* form = FindForm(name);
  if (form == nullptr) return BindFunction(site);
  functions::CheckArgumentCount(name, site.args.size(), form->min_args, form->max_args, span);
  return form->bind(site);
}

ExprPtr BindCast(const ExprPtr& input, const Type& type, const BindOptions& options,
                 SourceSpan span, bool is_try) {
  if (input->type == type) return input;
  CallSite site{"cast", {input}, options, span};
  if (auto special = SpecialDatetime(*input, type, site)) {
    return MakeLiteral(*std::move(special), span);
  }
  functions::ScalarCall call = site.AsScalarCall();
  if (is_try) call.mode = ErrorMode::kTry;
  return MakeNode(ExprKind::kCast, functions::BindCastTo(type, call), site);
}

std::optional<Type> CommonType(std::span<const Type> types, const BindOptions& options) {
  return functions::WidestType(types, options.ansi);
}

}  // namespace skewproof::expr
