#include "session/catalog.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>

#include "common/suggestion.h"
#include "session/frame_lookup.h"
#include "sql/parser.h"

namespace skewproof::session {
namespace {

using enum Definition::Kind;

/// As in Spark, a stored view keeps the columns and types that it was created with, whatever has
/// since been added to its tables.
plan::View StoredView(const Definition& definition) {
  const ViewText& text = definition.view;
  plan::View view{.query = sql::ParseStoredQuery(text.query),
                  .options = {.ansi = text.ansi, .time_zone = text.time_zone},
                  .database = text.database,
                  .stored = true};
  std::set<std::string> distinct;
  sql::Select select;
  for (size_t i = 0; i < definition.columns.size(); ++i) {
    view.column_names.push_back(definition.columns[i].name);
    distinct.insert(absl::AsciiStrToLower(text.query_columns[i]));
    const sql::ExprPtr column = sql::MakeExpr(sql::ColumnRef{{text.query_columns[i]}}, {}, {});
    select.items.push_back(sql::MakeExpr(sql::Cast{definition.columns[i].type}, {column}, {}));
  }
  // Columns that share a name can only be taken by their positions.
  if (distinct.size() == select.items.size()) {
    const sql::QueryPtr input = sql::MakeQuery(sql::Aliased{"view"}, {view.query}, {});
    view.query = sql::MakeQuery(std::move(select), {input}, {});
  }
  return view;
}

}  // namespace

/// The catalog as one statement sees it.
class Catalog::Lookup : public plan::Catalog {
 public:
  Lookup(session::Catalog& catalog, int64_t now_micros, Resolved& resolved)
      : catalog_(catalog),
        now_micros_(now_micros),
        reads_(resolved.reads),
        frames_(catalog, resolved) {}

  plan::Found Find(std::span<const std::string> parts, const plan::View* reader) const override {
    if (parts.size() == 3 && absl::EqualsIgnoreCase(parts[0], sql::kCatalogName)) {
      parts = parts.subspan(1);
    }
    if (parts.size() > 2) return {};
    const sql::TableName name{parts.back(), {}, parts.size() > 1 ? parts[0] : ""};
    if (std::optional<plan::View> replaced = FindReplaced(catalog_.NewId(name, true), reader)) {
      replaced->options.now_micros = now_micros_;
      return {*std::move(replaced)};
    }
    const TableId id = catalog_.Locate(name, reader);
    reads_.tables.insert(id);
    if (!found_.contains(id)) found_[id] = Open(id);
    plan::Relation relation = found_[id];
    if (auto* view = std::get_if<plan::View>(&relation)) view->options.now_micros = now_micros_;
    return {std::move(relation), id.database.empty() ? name.database : id.database};
  }

  std::vector<std::string> Names() const override { return catalog_.Names(); }
  std::string CurrentDatabase() const override { return catalog_.database_; }

  std::shared_ptr<const io::Table> OpenFiles(const std::string& path, io::Format format,
                                             SourceSpan span) const override {
    reads_.paths.insert(path);
    return io::OpenTable(SourceOf({.format = format, .location = path}, catalog_.settings_), span);
  }

  plan::FrameCatalog& frames() const override { return frames_; }

 private:
  /// The view that `reader` has pinned under `id`, if the name no longer stands for it.
  std::optional<plan::View> FindReplaced(const TableId& id, const plan::View* reader) const {
    if (reader == nullptr || !reader->pinned) return std::nullopt;
    const auto pinned = reader->pinned->by_name.find(id.ToString());
    if (pinned == reader->pinned->by_name.end()) return std::nullopt;
    const plan::PinnedViews now = catalog_.Pin({id});
    if (!now.by_name.empty() && now.by_name.begin()->second.query == pinned->second.query) {
      return std::nullopt;
    }
    return pinned->second;
  }

  plan::Relation Open(const TableId& id) const {
    if (const auto cached = catalog_.cached_.find(id); cached != catalog_.cached_.end()) {
      const auto& [rows, reads] = cached->second;
      reads_.tables.insert(reads.tables.begin(), reads.tables.end());
      reads_.paths.insert(reads.paths.begin(), reads.paths.end());
      return plan::CachedRows{rows};
    }
    const std::optional<CatalogEntry> entry = catalog_.Find(id);
    if (!entry) return {};
    const Definition& definition = entry->definition;
    if (definition.kind == kView) {
      return id.is_temporary() ? catalog_.temporary_.at(id).view : StoredView(definition);
    }
    reads_.paths.insert(definition.location);
    io::TableSource source = SourceOf(definition, catalog_.settings_);
    if (!id.is_temporary()) return io::OpenTable(source);
    source.may_be_absent = false;
    std::shared_ptr<const io::Table>& table = catalog_.temporary_.at(id).table;
    if (!table) table = io::OpenTable(source);
    return table;
  }

  session::Catalog& catalog_;
  int64_t now_micros_;
  Reads& reads_;
  mutable FrameLookup frames_;
  mutable std::map<TableId, plan::Relation> found_;  ///< Each use of a table sees the same files.
};

std::string Catalog::RequireDatabase(const sql::Name& name) const {
  std::string database = absl::AsciiStrToLower(name.text);
  if (warehouse().FindDatabase(database)) return database;
  throw Error("SCHEMA_NOT_FOUND", name.span,
              fmt::format("No database `{}`. Make it with CREATE DATABASE.{}", name.text,
                          Suggestion(name.text, warehouse().Databases())));
}

TableId Catalog::NewId(const sql::TableName& name, bool temporary) const {
  if (temporary) return {absl::AsciiStrToLower(name.database), absl::AsciiStrToLower(name.text)};
  RequireStorableName(name.text, name.span);
  return {RequireDatabase({name.database.empty() ? database_ : name.database, name.span}),
          absl::AsciiStrToLower(name.text)};
}

TableId Catalog::Locate(const sql::TableName& name, const plan::View* reader) const {
  TableId id = NewId(name, true);
  const bool sees_temporary = reader == nullptr || !reader->stored;
  if (id.database.empty() && !(sees_temporary && temporary_.contains(id))) {
    id.database = reader == nullptr ? database_ : reader->database;
  }
  // `--table sales.events=PATH` gives files the name that a job has for them on its cluster.
  TableId dotted{"", id.ToString()};
  return sees_temporary && temporary_.contains(dotted) ? dotted : id;
}

std::optional<CatalogEntry> Catalog::Find(const sql::TableName& name) const {
  return Find(Locate(name, nullptr));
}

std::optional<CatalogEntry> Catalog::Find(const TableId& id) const {
  if (const auto found = temporary_.find(id); found != temporary_.end()) {
    return CatalogEntry{id, found->second.definition};
  }
  std::optional<Definition> stored = warehouse().Find(id);
  if (!stored) return std::nullopt;
  return CatalogEntry{id, std::move(*stored)};
}

CatalogEntry Catalog::Require(const sql::TableName& name) const {
  if (std::optional<CatalogEntry> entry = Find(name)) return std::move(*entry);
  throw Error("TABLE_OR_VIEW_NOT_FOUND", name.span,
              fmt::format("No table or view `{}`.{}", TableId{name.database, name.text}.ToString(),
                          Suggestion(name.text, Names())));
}

std::vector<TableId> Catalog::TemporaryViews() const {
  std::vector<TableId> ids;
  ids.reserve(temporary_.size());
  for (const auto& [id, temporary] : temporary_) ids.push_back(id);
  return ids;
}

void Catalog::AddTable(const std::string& name, const std::string& path) {
  Put(NewId({name}, true), {.kind = kExternal, .location = path});
}

void Catalog::AddRelation(const std::string& name, plan::Relation relation) {
  const TableId id = NewId({name}, true);
  ForgetTable(id);
  temporary_[id] = {{.kind = kView}, std::move(relation)};
}

void Catalog::AddView(const TableId& id, plan::View view) {
  ForgetTable(id);
  view.database = database_;
  temporary_[id] = {{.kind = kView}, std::move(view)};
}

void Catalog::Put(const TableId& id, Definition definition) {
  ForgetTable(id);
  if (id.is_temporary()) {
    temporary_[id] = {std::move(definition)};
  } else {
    warehouse().Put(id, definition);
  }
}

void Catalog::Remove(const TableId& id) {
  ForgetTable(id);
  if (id.is_temporary()) {
    temporary_.erase(id);
  } else {
    warehouse().Remove(id);
  }
}

void Catalog::Cache(const TableId& id, plan::PlanPtr rows, Reads reads) {
  reads.tables.insert(id);
  cached_[id] = {std::move(rows), std::move(reads)};
}

bool Catalog::HasStoredRows() const {
  return !cached_.empty() || std::ranges::any_of(temporary_, [](const auto& entry) {
    return std::holds_alternative<plan::CachedRows>(entry.second.view);
  });
}

void Catalog::UncacheAll() {
  cached_.clear();
  persisted_.clear();
}

plan::PinnedViews Catalog::Pin(const std::set<TableId>& tables) const {
  plan::PinnedViews pinned;
  for (const TableId& id : tables) {
    const auto found = temporary_.find(id);
    if (found == temporary_.end()) continue;
    if (const auto* view = std::get_if<plan::View>(&found->second.view)) {
      pinned.by_name[id.ToString()] = *view;
    }
  }
  return pinned;
}

void Catalog::ForgetFiles() {
  open_reads_.clear();
  for (auto& [id, temporary] : temporary_) temporary.table = nullptr;
}

void Catalog::ForgetPath(const std::string& path, bool only_added) {
  ++changes_;
  for (auto& [id, temporary] : temporary_) temporary.table = nullptr;
  const auto overlaps = [&](const std::string& read) {
    return IsWithin(read, path) || IsWithin(path, read);
  };
  const size_t uncached = std::erase_if(cached_, [&](const auto& entry) {
    return std::ranges::any_of(entry.second.reads.paths, overlaps);
  });
  if (only_added && uncached == 0) return;
  std::erase_if(open_reads_, [&](const auto& entry) {
    return std::ranges::any_of(entry.second.paths, overlaps);
  });
}

void Catalog::ForgetTable(const TableId& id) {
  ++changes_;
  std::erase_if(cached_, [&](const auto& entry) { return entry.second.reads.tables.contains(id); });
}

Resolved Catalog::Resolve(const sql::Query& query, const expr::BindOptions& options,
                          expr::ColumnIds& ids, const plan::RunPlan& run) {
  Resolved resolved;
  resolved.plan =
      plan::Resolve(query, Lookup(*this, options.now_micros, resolved), options, ids, run);
  return resolved;
}

std::vector<std::string> Catalog::Names() const {
  std::vector<std::string> names = warehouse().Tables(database_);
  for (const auto& [id, temporary] : temporary_) names.push_back(id.ToString());
  return names;
}

sql::QueryPtr QueryOf(const sql::TableName& name) {
  sql::TableRef table{{name.text}};
  if (!name.database.empty()) table.parts.insert(table.parts.begin(), name.database);
  return sql::MakeQuery(std::move(table), {}, name.span);
}

}  // namespace skewproof::session
