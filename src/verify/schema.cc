#include "verify/schema.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>

#include "common/suggestion.h"
#include "functions/coercion.h"
#include "io/file.h"
#include "verify/value_forms.h"

namespace skewproof::verify {
namespace {

using enum TypeId;

bool SameName(std::string_view left, std::string_view right) {
  return io::FoldName(left) == io::FoldName(right);
}

/// The entries of `known` that `typed` stand for.
std::vector<std::string> ResolveNames(const std::vector<std::string>& typed,
                                      const std::vector<std::string>& known,
                                      std::string_view option) {
  const auto find = [&](std::string_view name) {
    const auto exact = std::ranges::find(known, name);
    if (exact != known.end()) return exact;
    name = absl::StripAsciiWhitespace(name);
    if (name.size() > 2 && name.starts_with('`') && name.ends_with('`')) {
      name = name.substr(1, name.size() - 2);
    }
    return std::ranges::find_if(known, [&](const auto& each) { return SameName(each, name); });
  };
  std::vector<std::string> names;
  for (const std::string& entry : typed) {
    std::vector<std::string> parts = {entry};
    if (find(entry) == known.end()) parts = absl::StrSplit(entry, ',');
    for (const std::string& part : parts) {
      const auto found = find(part);
      if (found == known.end()) {
        throw Error("UNRESOLVED_COLUMN.WITH_SUGGESTION",
                    fmt::format("{} names `{}`, which neither side has.{}", option, part,
                                Suggestion(part, known)));
      }
      if (std::ranges::count(names, *found) == 0) names.push_back(*found);
    }
  }
  return names;
}

/// Paths pass through arrays and maps without a step of their own.
std::string PathOf(const std::string& parent, const Type& type, const Field& field) {
  return type.id() == kStruct ? parent + "." + field.name : parent;
}

void CollectPaths(const std::string& path, const Type& type, std::vector<std::string>& paths) {
  paths.push_back(path);
  for (const Field& field : type.fields())
    CollectPaths(PathOf(path, type, field), field.type, paths);
}

/// A type in which unequal values stay unequal. Only a float beside a long exact number rounds.
Type CommonScalar(const Type& left, const Type& right) {
  const bool is_alike = (left.is_numeric() && right.is_numeric()) ||
                        (functions::IsDatetime(left) && functions::IsDatetime(right)) ||
                        left.id() == right.id() || left.id() == kNull || right.id() == kNull;
  const Type wider = is_alike ? functions::WiderType(left, right, true).value_or(kString) : kString;
  const bool rounds =
      wider.id() == kDecimal && wider.scale() < std::max(left.scale(), right.scale());
  return rounds ? kString : wider;
}

/// Finds the common type of one column, and notes how its two types differ.
struct TypeMatcher {
  const std::vector<std::string>& ignored;
  bool tolerates_types = false;
  std::vector<SchemaDifference>& differences;
  bool may_round = true;
  bool rounds_wholes = false;  ///< Set by Common.

  bool Ignores(const std::string& path) const {
    return std::ranges::any_of(ignored, [&](const auto& name) { return SameName(name, path); });
  }

  void NoteOneSided(const std::string& path, int side, const Type& type) const {
    if (!Ignores(path))
      differences.emplace_back(SchemaDifference{.column = path}).types[side] = type;
  }

  Type Common(const std::string& path, const Type& left, const Type& right) {
    if (left.id() == kStruct && right.id() == kStruct) return CommonStruct(path, left, right);
    if (left.is_nested() && left.id() == right.id()) {
      std::vector<Field> items(left.fields().begin(), left.fields().end());
      for (size_t i = 0; i < items.size(); ++i) {
        items[i].type = Common(path, items[i].type, right.fields()[i].type);
      }
      return Type::FromParts(left.id(), 0, 0, std::move(items));
    }
    if (left == right) return left;
    Type common = CommonScalar(left, right);
    if (common.is_floating() && (IsWhole(left) || IsWhole(right))) {
      rounds_wholes = true;
      if (!may_round) common = kString;
    }
    differences.push_back({path, {left, right}, common, tolerates_types});
    return common;
  }

  Type CommonStruct(const std::string& path, const Type& left, const Type& right) {
    std::vector<Field> fields;
    for (const auto& [first, second] : MatchFields(left.fields(), right.fields())) {
      const Field& field = first ? left.fields()[*first] : right.fields()[*second];
      const std::string inner = PathOf(path, left, field);
      if (!first || !second) {
        NoteOneSided(inner, first ? kBaseline : kCandidate, field.type);
      } else if (!Ignores(inner)) {
        fields.push_back({field.name, Common(inner, field.type, right.fields()[*second].type)});
      }
    }
    return Type::Struct(std::move(fields));
  }
};

/// Whether both sides are numbers, and floats. What is only inferred yields to a stored type.
bool AreFloats(const BySide<Type>& types, const BySide<bool>& inferred) {
  const auto is_floating = [&](int side) {
    return types[side].is_floating() && (!inferred[side] || inferred[1 - side]);
  };
  return std::ranges::all_of(types, &Type::is_numeric) && std::ranges::any_of(kSides, is_floating);
}

/// `exact_ids` are of the columns in which no whole number may become a double.
Schema MatchColumns(const BySide<Input>& inputs, const Options& options,
                    const Expressions& exact_ids) {
  Schema schema;
  std::vector<std::string> paths;
  for (const Input& input : inputs) {
    for (const Field& field : input.fields) CollectPaths(field.name, field.type, paths);
  }
  schema.ignored = ResolveNames(options.ignore, paths, "--ignore");

  BySide<Expressions> items;
  for (const auto& at : MatchFields(inputs[kBaseline].fields, inputs[kCandidate].fields)) {
    const int named = at[kBaseline] ? kBaseline : kCandidate;
    const Field& field = inputs[named].fields[*at[named]];
    schema.all_names.push_back(field.name);
    TypeMatcher matcher{schema.ignored, options.ignore_types, schema.differences};
    if (!at[kBaseline] || !at[kCandidate]) {
      matcher.NoteOneSided(field.name, named, field.type);
      continue;
    }
    BySide<bool> inferred;
    BySide<Type> types;
    BySide<Type> suggested;
    for (const int side : kSides) {
      inferred[side] = inputs[side].inferred[*at[side]].has_value();
      types[side] = inputs[side].fields[*at[side]].type;
      suggested[side] = inputs[side].inferred[*at[side]].value_or(types[side]);
    }
    matcher.tolerates_types |= inferred[kBaseline] || inferred[kCandidate];
    const size_t noted = schema.differences.size();
    SharedColumn& column = schema.columns.emplace_back(
        SharedColumn{.name = field.name,
                     .id = fmt::format("c{}", schema.columns.size()),
                     .ignored = matcher.Ignores(field.name),
                     .is_inferred = inferred[kBaseline] && inferred[kCandidate]});
    matcher.may_round = std::ranges::count(exact_ids, column.id) == 0;
    column.type = matcher.Common(field.name, types[kBaseline], types[kCandidate]);
    column.spells_floats = column.type == kString && AreFloats(suggested, inferred);
    column.rounds_wholes = matcher.rounds_wholes;
    if (column.ignored) schema.differences.resize(noted);
    for (const int side : kSides) {
      const std::string stored = fmt::format("a{}", *at[side]);
      const std::string value = column.is_inferred && column.spells_floats
                                    ? NumberAsText(stored)
                                    : Converted(stored, types[side], types[1 - side], column.type);
      items[side].push_back(fmt::format("{} AS {}", value, column.id));
    }
  }
  for (const int side : kSides) {
    const Input& input = inputs[side];
    for (const Field& field : input.omitted) {
      SchemaDifference omission{field.name, {}, field.type, true};
      omission.types[1 - side] = field.type;
      schema.differences.push_back(std::move(omission));
    }
    if (schema.columns.empty()) continue;
    schema.rows[side] = fmt::format("(SELECT {} FROM {} AS input({}))", List(items[side]),
                                    input.rows, List(Numbered("a", input.fields.size())));
  }
  return schema;
}

}  // namespace

std::vector<BySide<std::optional<size_t>>> MatchFields(std::span<const Field> first,
                                                       std::span<const Field> second) {
  std::vector<BySide<std::optional<size_t>>> matches(first.size());
  std::vector<bool> taken(second.size());
  for (const bool exactly : {true, false}) {
    const auto spelling = [&](const Field& field) {
      return exactly ? field.name : io::FoldName(field.name);
    };
    std::map<std::string, std::deque<size_t>> waiting;
    for (size_t i = 0; i < second.size(); ++i) {
      if (!taken[i]) waiting[spelling(second[i])].push_back(i);
    }
    for (size_t i = 0; i < first.size(); ++i) {
      matches[i][0] = i;
      std::deque<size_t>& partners = waiting[spelling(first[i])];
      if (matches[i][1] || partners.empty()) continue;
      matches[i][1] = partners.front();
      taken[partners.front()] = true;
      partners.pop_front();
    }
  }
  for (size_t i = 0; i < second.size(); ++i) {
    if (!taken[i]) matches.push_back({std::nullopt, i});
  }
  return matches;
}

Columns Schema::Compared() const {
  Columns compared = columns;
  std::erase_if(compared, [](const SharedColumn& column) { return column.ignored; });
  return compared;
}

std::optional<Columns> Schema::Find(const std::vector<std::string>& names,
                                    std::string_view option) const {
  Columns found;
  for (const std::string& name : ResolveNames(names, all_names, option)) {
    const auto column = std::ranges::find(columns, name, &SharedColumn::name);
    if (column == columns.end()) return std::nullopt;
    found.push_back(*column);
  }
  return found;
}

Schema MatchSchemas(Workspace& workspace, const BySide<Input>& inputs, const Options& options) {
  const Schema schema = MatchColumns(inputs, options, {});
  Columns rounded = schema.Compared();
  std::erase_if(rounded, [](const SharedColumn& column) { return !column.rounds_wholes; });
  // Beyond 2^53, several whole numbers round to one double. Values that are small on one side
  // cannot be taken for large ones on the other.
  rounded = Passing(workspace, rounded, ReachesTwoToThe53, schema.rows[kBaseline]);
  return rounded.empty() ? schema : MatchColumns(inputs, options, IdsOf(rounded));
}

Columns Passing(Workspace& workspace, const Columns& columns,
                const std::function<std::string(const SharedColumn&)>& test, const Relation& rows) {
  if (columns.empty()) return {};
  Expressions tests;
  std::ranges::transform(columns, std::back_inserter(tests), test);
  RowReader reader(workspace.FetchOne(fmt::format("SELECT {} FROM {}", List(tests), rows)));
  Columns passing;
  for (const SharedColumn& column : columns) {
    if (reader.Count() != 0) passing.push_back(column);
  }
  return passing;
}

bool IsWhole(const Type& type) {
  return type.is_integral() || (type.id() == kDecimal && type.scale() == 0);
}

std::vector<std::string> NamesOf(const Columns& columns) {
  std::vector<std::string> names;
  for (const SharedColumn& column : columns) names.push_back(column.name);
  return names;
}

Expressions IdsOf(const Columns& columns) {
  Expressions ids;
  for (const SharedColumn& column : columns) ids.push_back(column.id);
  return ids;
}

}  // namespace skewproof::verify
