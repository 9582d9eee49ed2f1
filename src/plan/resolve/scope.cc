#include "plan/resolve/scope.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "common/suggestion.h"

namespace skewproof::plan::resolve {
namespace {

/// `name` is a column's, with or without a qualifier before it.
bool HasName(const ScopeColumn& candidate, std::span<const std::string> name) {
  if (!SameName(candidate.column.name, name.back())) return false;
  return name.size() == 1 ? !candidate.qualified_only
                          : HasQualifier(candidate, name.first(name.size() - 1));
}

/// `candidates` gives the positions of all the columns with a name, and perhaps of others.
template <class Candidates>
NameMatch FindAmong(const Scope& scope, std::span<const std::string> parts,
                    const Candidates& candidates) {
  constexpr size_t kLongestName = 4;  // Catalog, database, table and column.
  for (size_t length = std::min(parts.size(), kLongestName); length > 0; --length) {
    NameMatch match{.fields = parts.subspan(length)};
    for (const size_t position : candidates(parts[length - 1])) {
      const ScopeColumn& candidate = scope[position];
      if (!HasName(candidate, parts.first(length))) continue;
      if (!match.found) match.found = &candidate;
      match.ambiguous |= match.found->column.id != candidate.column.id;
    }
    if (match.found) return match;
  }
  return {};
}

/// For a message that puts it in backquotes.
std::string QualifiedName(const ScopeColumn& entry) {
  if (entry.qualifier.empty()) return entry.column.name;
  return fmt::format("{}`.`{}", entry.qualifier, entry.column.name);
}

}  // namespace

Scope ScopeOf(const Schema& columns, const std::string& qualifier) {
  Scope scope;
  for (const Attribute& column : columns) scope.push_back({column, qualifier});
  return scope;
}

Schema VisibleColumns(const Scope& scope) {
  Schema columns;
  for (const ScopeColumn& entry : scope) {
    if (!entry.qualified_only) columns.push_back(entry.column);
  }
  return columns;
}

Scope ColumnsNotIn(const Scope& scope, const Scope& other) {
  absl::flat_hash_set<ColumnId> ids(other.size());
  for (const ScopeColumn& entry : other) ids.insert(entry.column.id);
  Scope rest;
  for (const ScopeColumn& entry : scope) {
    if (!ids.contains(entry.column.id)) rest.push_back(entry);
  }
  return rest;
}

NameMatch FindColumn(const Scope& scope, std::span<const std::string> parts) {
  return FindAmong(scope, parts,
                   [&](std::string_view) { return std::views::iota(size_t{0}, scope.size()); });
}

void NameIndex::Add(std::string_view name) {
  positions_[absl::AsciiStrToLower(name)].push_back(size_++);
}

std::span<const size_t> NameIndex::Find(std::string_view name) const {
  const auto found = positions_.find(absl::AsciiStrToLower(name));
  return found == positions_.end() ? std::span<const size_t>() : found->second;
}

NameMatch ColumnFinder::Find(std::span<const std::string> parts) {
  constexpr int kSearchesWorthAnIndex = 16;
  if (++searches_ < kSearchesWorthAnIndex) return FindColumn(scope_, parts);
  while (names_.size() < scope_.size()) names_.Add(scope_[names_.size()].column.name);
  return FindAmong(scope_, parts, [&](std::string_view name) { return names_.Find(name); });
}

bool HasQualifier(const ScopeColumn& column, std::span<const std::string> parts) {
  const std::array<std::string_view, 3> whole = {"spark_catalog", column.database,
                                                 column.qualifier};
  return parts.size() <= whole.size() &&
         std::ranges::equal(std::span(whole).last(parts.size()), parts, SameName);
}

bool SameName(std::string_view left, std::string_view right) {
  return absl::EqualsIgnoreCase(left, right);
}

std::string QuoteName(std::span<const std::string> parts) {
  return fmt::format("`{}`", fmt::join(parts, "`.`"));
}

void ThrowAmbiguous(const Scope& scope, std::span<const std::string> parts, SourceSpan span) {
  const auto name = parts.first(parts.size() - FindColumn(scope, parts).fields.size());
  std::vector<std::string> candidates;
  for (const ScopeColumn& entry : scope) {
    if (HasName(entry, name)) candidates.push_back(QualifiedName(entry));
  }
  throw Error("AMBIGUOUS_REFERENCE", span,
              fmt::format("{} could be `{}`. Qualify it, or give the columns different names.",
                          QuoteName(name), fmt::join(candidates, "` or `")));
}

void ThrowUnresolved(std::span<const Scope* const> scopes, std::span<const std::string> parts,
                     SourceSpan span) {
  std::vector<std::string> candidates;
  for (const Scope* scope : scopes) {
    for (const ScopeColumn& entry : *scope) {
      candidates.push_back(parts.size() > 1 ? QualifiedName(entry) : entry.column.name);
    }
  }
  throw Error(candidates.empty() ? "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION"
                                 : "UNRESOLVED_COLUMN.WITH_SUGGESTION",
              span,
              fmt::format("No column {}.{}", QuoteName(parts),
                          Suggestion(fmt::to_string(fmt::join(parts, "`.`")), candidates)));
}

}  // namespace skewproof::plan::resolve
