#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "plan/plan.h"

namespace skewproof::plan::resolve {

/// A name under which a column can be read. One column may have several.
struct ScopeColumn {
  Attribute column;
  std::string qualifier;        ///< Empty for none.
  bool qualified_only = false;  ///< A USING key that another stands for: `*` and `k` skip it.
  std::string database;         ///< Of the table that `qualifier` names, if it is in one.
};
using Scope = std::vector<ScopeColumn>;

Scope ScopeOf(const Schema& columns, const std::string& qualifier = {});

/// The columns that `*` gives. An id may occur twice.
Schema VisibleColumns(const Scope& scope);

/// The columns of `scope` whose ids are not in `other`.
Scope ColumnsNotIn(const Scope& scope, const Scope& other);

struct NameMatch {
  const ScopeColumn* found = nullptr;
  bool ambiguous = false;
  std::span<const std::string> fields;  ///< What is left of the name: a path into a struct.
};

/// Reads `parts` as qualifier.column.fields, else as column.fields.
NameMatch FindColumn(const Scope& scope, std::span<const std::string> parts);

/// Positions by name, in any letter case.
class NameIndex {
 public:
  /// Gives `name` the next position.
  void Add(std::string_view name);
  size_t size() const { return size_; }
  /// In rising order.
  std::span<const size_t> Find(std::string_view name) const;

 private:
  std::unordered_map<std::string, std::vector<size_t>> positions_;
  size_t size_ = 0;
};

/// FindColumn for many names. Meanwhile the scope may grow at its end, and not otherwise change.
class ColumnFinder {
 public:
  explicit ColumnFinder(const Scope& scope) : scope_(scope) {}

  const Scope& scope() const { return scope_; }
  NameMatch Find(std::span<const std::string> parts);
  NameMatch Find(const std::string& name) { return Find({&name, 1}); }

 private:
  const Scope& scope_;
  int searches_ = 0;
  NameIndex names_;
};

/// Whether `parts` are the column's table, perhaps after its database and catalog.
bool HasQualifier(const ScopeColumn& column, std::span<const std::string> parts);

bool SameName(std::string_view left, std::string_view right);

/// "`t`.`a`".
std::string QuoteName(std::span<const std::string> parts);

[[noreturn]] void ThrowAmbiguous(const Scope& scope, std::span<const std::string> parts,
                                 SourceSpan span);
[[noreturn]] void ThrowUnresolved(std::span<const Scope* const> scopes,
                                  std::span<const std::string> parts, SourceSpan span);

}  // namespace skewproof::plan::resolve
