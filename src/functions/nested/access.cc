// Building arrays and structs from values, and reading the parts of arrays, maps and structs.

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/suggestion.h"
#include "functions/coercion.h"
#include "functions/nested/lists.h"

namespace skewproof::functions {
namespace {

using enum TypeId;

const Value& LiteralOf(const ScalarCall& call, size_t index, TypeId id) {
  const Value* literal = call.args[index].literal;
  if (!call.Is(index, id) || literal == nullptr || literal->is_null()) {
    call.Reject(index, fmt::format("a constant {} that is not NULL", SqlName(id)));
  }
  return *literal;
}

bool SameFieldNames(const Type& left, const Type& right) {
  return left.id() == kNull ||
         std::ranges::equal(left.fields(), right.fields(),
                            [](const Field& one, const Field& other) {
                              return absl::EqualsIgnoreCase(one.name, other.name) &&
                                     SameFieldNames(one.type, other.type);
                            });
}

BoundScalar BindArray(const ScalarCall& call) {
  const Type element = call.CommonType();
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (!SameFieldNames(call.type(i), element)) call.Reject(i, SqlName(element));
  }
  const auto run = [](KernelInput& input) {
    return ListsOfValues(input.result, input.rows, input.args);
  };
  return {
      std::vector(call.args.size(), element), Type::Array(element), {.run = run, .strict = false}};
}

BoundScalar BindNamedStruct(const ScalarCall& call) {
  if (call.args.size() % 2 != 0) {
    throw Error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", call.span,
                "`named_struct` takes names and values in turn, but the last name has no value.");
  }
  std::vector<Field> fields;
  for (size_t i = 0; i < call.args.size(); i += 2) {
    fields.push_back({LiteralOf(call, i, kString).bytes(), call.type(i + 1)});
  }
  const auto run = [](KernelInput& input) {
    auto column = AllocateColumn(input.result, input.rows);
    for (size_t i = 1; i < input.args.size(); i += 2) column->children.push_back(input.args[i]);
    return column;
  };
  return {call.types(), Type::Struct(std::move(fields)), {.run = run, .strict = false}};
}

size_t FindField(const Type& type, const std::string& name, SourceSpan span) {
  const auto fields = type.fields();
  const auto is_it = [&](const Field& field) { return absl::EqualsIgnoreCase(field.name, name); };
  const auto count = std::ranges::count_if(fields, is_it);
  if (count == 1) return std::ranges::find_if(fields, is_it) - fields.begin();
  if (count > 1) {
    throw Error("AMBIGUOUS_REFERENCE_TO_FIELDS", span,
                fmt::format("The struct has {} fields named `{}`. Rename them.", count, name));
  }
  std::vector<std::string> names;
  for (const Field& field : fields) names.push_back(field.name);
  throw Error("FIELD_NOT_FOUND", span,
              fmt::format("No field `{}`.{}", name, Suggestion(name, names)));
}

/// How a function counts elements, and what it makes of an index outside the array.
struct Indexing {
  bool from_one;  ///< Then negative indexes count back from the end.
  bool raises;
};

[[noreturn]] void ThrowOutside(int64_t index, uint32_t size, bool from_one, SourceSpan span) {
  throw Error(from_one ? "INVALID_ARRAY_INDEX_IN_ELEMENT_AT" : "INVALID_ARRAY_INDEX", span,
              fmt::format("The index {} is outside an array of {} element{}. Indexes start at {}; "
                          "use {}(array, index) to get NULL instead.",
                          index, size, size == 1 ? "" : "s", from_one ? 1 : 0,
                          from_one ? "try_element_at" : "get"));
}

BoundScalar BindIndex(const ScalarCall& call, Indexing indexing) {
  if (!call.Is(0, kArray)) call.Reject(0, "an array");
  if (!call.type(1).is_integral() && !call.Is(1, kNull)) call.Reject(1, "an integer");
  const auto run = [indexing, span = call.span](KernelInput& input) {
    ItemRows picks(input.rows, kNoItem);
    for (size_t row = 0; row < input.rows; ++row) {
      if (input.IsSkipped(row)) continue;
      const ListRef list = input.args[0]->Items(row);
      const int64_t index = input.args[1]->values.data<int64_t>()[row];
      if (indexing.from_one && index == 0) ThrowIndexOfZero(span);
      const int64_t place = !indexing.from_one ? index : index > 0 ? index - 1 : list.size + index;
      if (place >= 0 && place < list.size) {
        picks[row] = list.offset + place;
      } else if (indexing.raises) {
        ThrowOutside(index, list.size, indexing.from_one, span);
      }
    }
    return TakeOrNull(input.args[0]->children[0], picks);
  };
  return {{call.type(0), kLong},
          ElementOf(call.type(0)),
          {run, indexing.raises || indexing.from_one ? Raises::kUnlessTry : Raises::kNever}};
}

BoundScalar BindMapLookup(const ScalarCall& call) {
  const auto fields = call.type(0).fields();
  Type key = fields[0].type;
  if (key.id() == kNull || (key.is_numeric() && call.type(1).is_numeric())) {
    key = CommonItemType(key, call.type(1), call);
  }
  return {{MapOf(key, fields[1].type, call), key}, fields[1].type, {[](KernelInput& input) {
            return TakeOrNull(input.args[0]->children[1],
                              FindItems(*input.args[0], *input.args[1]));
          }}};
}

template <bool kTry>
BoundScalar BindElementAt(const ScalarCall& call) {
  if (call.Is(0, kMap)) return BindMapLookup(call);
  if (!call.Is(0, kArray)) call.Reject(0, "an array or a map");
  return BindIndex(call, {.from_one = true, .raises = !kTry && call.ansi});
}

// `a.b` and `a[b]`.
BoundScalar BindExtraction(const ScalarCall& call) {
  const Type& type = call.type(0);
  if (type.id() == kMap) return BindMapLookup(call);
  if (!type.is_nested()) {
    throw Error(
        "INVALID_EXTRACT_BASE_FIELD_TYPE", call.span,
        fmt::format("Only a struct, an array or a map has parts, and this is {}.", SqlName(type)));
  }
  const bool in_array = type.id() == kArray;
  const Type& record = in_array ? ElementOf(type) : type;
  if (in_array && (record.id() != kStruct || !call.Is(1, kString))) {
    return BindIndex(call, {.from_one = false, .raises = call.ansi});
  }
  const size_t index = FindField(record, LiteralOf(call, 1, kString).bytes(), call.span);
  const Type& field = record.fields()[index].type;
  if (!in_array) {
    return {call.types(), field, {[index](KernelInput& input) {
              return input.args[0]->children[index];
            }}};
  }
  return {call.types(), Type::Array(field), {[index](KernelInput& input) {
            auto column = std::make_shared<Column>(*input.args[0]);
            const ColumnPtr records = column->children[0];
            column->type = input.result;
            column->children = {WithNulls(records->children[index], records->validity)};
            return column;
          }}};
}

BoundScalar BindGet(const ScalarCall& call) {
  return BindIndex(call, {.from_one = false, .raises = false});
}

BoundScalar BindSize(const ScalarCall& call) {
  const bool of_array = call.name == "array_size";
  const Type type = call.Is(0, kMap) && !of_array ? call.type(0) : ArrayParameter(call, 0);
  const auto run = [](KernelInput& input) {
    const Column& lists = *input.args[0];
    auto column = AllocateColumn(kInt, input.rows);
    for (size_t row = 0; row < input.rows; ++row) {
      column->values.mutable_data<int32_t>()[row] =
          lists.IsNull(row) ? -1 : static_cast<int32_t>(lists.Items(row).size);
    }
    return column;
  };
  // With ANSI off, the size of NULL is -1.
  return {{type}, kInt, {.run = run, .strict = call.ansi || of_array}};
}

constexpr uint64_t kEveryOtherArgument = 0x5555'5555'5555'5555;

constexpr auto kFunctions = std::to_array<ScalarFunction>({
    {"array", 0, ScalarFunction::kAny, BindArray},
    {"named_struct", 0, ScalarFunction::kAny, BindNamedStruct, kEveryOtherArgument},
    {"get_field", 2, 2, BindExtraction, 0b10},
    {"get_item", 2, 2, BindExtraction},
    {"get", 2, 2, BindGet},
    {"size cardinality", 1, 1, BindSize},
    {"array_size", 1, 1, BindSize},
    {"element_at", 2, 2, BindElementAt<false>},
    {"try_element_at", 2, 2, BindElementAt<true>},
});

}  // namespace

ScalarFamily NestedFunctions() { return kFunctions; }

}  // namespace skewproof::functions
