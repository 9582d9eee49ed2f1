#include "io/output_checks.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "common/cancellation.h"
#include "io/commit_marks.h"
#include "io/compression.h"
#include "io/sink_log.h"
#include "io/table_files.h"
#include "io/widen.h"
#include "io/work_folder.h"

namespace skewproof::io {
namespace {

// Also what Spark, Hive, Databricks, pipelines and desktops leave beside the data.
bool IsPartOfOutput(const FileEntry& entry) {
  static const RE2 kWork(R"((_temporary|\.spark-staging|\.hive-staging).*)");
  static const RE2 kData(R"(part-(([mr]-)?\d.*|[\w-]+)|\d{6}_\d[\w-]*)");
  static const RE2 kNote(
      R"(_([A-Z_]+|metadata|common_metadata|(started|committed)_\w+)|\.DS_Store|.*\.crc)");
  std::string_view name = BaseName(entry.path);
  if (name.starts_with(kWorkPrefix) || RE2::FullMatch(name, kWork)) return true;
  if (entry.is_folder) return !ParsePartitionFolders(name).empty();
  if (FormatOfName(name) || IsMark(name) || RE2::FullMatch(name, kNote)) return true;
  name.remove_suffix(CodecExtension(name).size());
  return RE2::FullMatch(name, kData);
}

[[noreturn]] void RefuseOverwrite(std::string_view folder, std::string_view reason) {
  throw Error("UNSUPPORTED_OVERWRITE.PATH",
              fmt::format("Will not overwrite {}: {}. Choose another folder, or delete this one "
                          "yourself.",
                          folder, reason));
}

// Files of several formats are several tables.
void CheckOneFormat(const FileSystem& system, const std::string& folder) {
  std::optional<Format> first;
  for (const ListedFile& file : ListFiles(system, folder)) {
    const std::optional<Format> format = FormatOfName(file.path);
    if (!first) first = format;
    if (!format || format == first) continue;
    RefuseOverwrite(folder, fmt::format("it holds both {} and {} files, so it is not one table",
                                        FormatName(*first), FormatName(*format)));
  }
}

void CheckTypesMerge(const Table& table, const WriteSpec& spec) {
  const FieldPositions positions(table.fields());
  for (int i = 0; i < std::ssize(spec.fields); ++i) {
    // A folder's type gives way to its values.
    if (std::ranges::count(spec.partition_by, i) > 0) continue;
    const Field& added = spec.fields[i];
    const size_t old = positions.Find(added.name);
    if (old == table.fields().size() || Widen(table.fields()[old].type, added.type)) continue;
    throw Error(
        "INCOMPATIBLE_DATA_FOR_TABLE",
        fmt::format("Column `{}` is {} in {}, so {} cannot be appended. Cast it.", added.name,
                    table.fields()[old].type.ToString(), table.path(), added.type.ToString()));
  }
}

}  // namespace

void CheckIsPartOfTable(const FileEntry& entry, const std::string& folder) {
  if (IsPartOfOutput(entry)) return;
  RefuseOverwrite(folder, fmt::format("it holds `{}`, which is no part of a table",
                                      entry.path.substr(folder.size() + 1)));
}

void CheckReplaceable(const FileSystem& system, const std::string& folder) {
  if (!IsRemote(folder) &&
      *std::filesystem::current_path().lexically_relative(folder).begin() != "..") {
    RefuseOverwrite(folder, "the working folder is in it");
  }
  for (std::vector<std::string> unseen = {folder}; !unseen.empty();) {
    ThrowIfCancelled();
    const std::vector<FileEntry> entries = system.List(unseen.back());
    unseen.pop_back();
    for (const FileEntry& entry : entries) {
      CheckIsPartOfTable(entry, folder);
      if (entry.is_folder && !IsHiddenName(BaseName(entry.path))) unseen.push_back(entry.path);
    }
  }
  CheckOneFormat(system, folder);
}

void CheckAppendable(const FileSystem& system, const std::string& folder, const WriteSpec& spec) {
  if (system.Find(JoinPath(folder, kSinkLogName))) {
    throw Error("UNSUPPORTED_FEATURE",
                fmt::format("A streaming query writes {}, and readers see only the files that its "
                            "log names. Choose another folder.",
                            folder));
  }
  const std::vector<ListedFile> files = ListFiles(system, folder);
  if (files.empty()) return;
  const ListedFile& deepest = *std::ranges::max_element(
      files, {}, [](const ListedFile& file) { return file.folders.size(); });
  const std::optional<Format> format =
      deepest.path.ends_with(".tsv") && !spec.options ? Format::kTsv : FormatOfName(deepest.path);
  if (format && format != spec.format) {
    throw Error("INCOMPATIBLE_DATA_FOR_TABLE",
                fmt::format("Cannot append {} files beside {}. Pass --format {}.",
                            FormatName(spec.format), deepest.path, FormatName(*format)));
  }
  const auto is_same = [&](const PartitionValue& old_folder, int position) {
    return FoldName(old_folder.name) == FoldName(spec.fields[position].name);
  };
  const std::vector<PartitionValue> folders = ParsePartitionFolders(deepest.folders);
  if (!folders.empty() && !std::ranges::equal(folders, spec.partition_by, is_same)) {
    throw Error("INCOMPATIBLE_DATA_FOR_TABLE",
                fmt::format("{} has folders such as {}. Append with the same --partition-by.",
                            folder, deepest.folders));
  }
  if (spec.format == Format::kParquet || spec.format == Format::kOrc) {
    CheckTypesMerge(*OpenTable({.path = folder, .format = spec.format, .storage = spec.storage}),
                    spec);
  }
}

}  // namespace skewproof::io
