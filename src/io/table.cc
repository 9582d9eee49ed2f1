#include "io/table.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <mutex>

#include "common/settings.h"
#include "expr/bind.h"
#include "expr/evaluator.h"
#include "io/parquet/footer.h"
#include "io/table_files.h"
#include "io/widen.h"

namespace skewproof::io {
namespace {

struct RowGroup {
  const DataFile* file;
  int index;
  int64_t rows;
};

ChunkSummary SummarizeConstant(const Value& value, int64_t rows) {
  const auto width = static_cast<int64_t>(ValueWidth(value.type.layout()));
  if (value.is_null()) return {rows * width, rows, 0, std::nullopt, std::nullopt, 0};
  return {rows * width, 0, 1, value, value, 0};
}

// Without statistics, each column is taken to have an equal share of the stored bytes.
ChunkSummary Guess(const RowGroup& group, const Type& type) {
  const bool has_one_width = !type.is_nested() && type.layout() != Layout::kString;
  const int64_t share = group.file->pieces[group.index].stored_bytes /
                        std::max<int64_t>(1, std::ssize(group.file->fields));
  return {group.rows * static_cast<int64_t>(ValueWidth(type.layout())) +
          (has_one_width ? 0 : share)};
}

ChunkSummary Summarize(const RowGroup& group, const Field& field) {
  const DataFile& file = *group.file;
  if (const PartitionValue* folder = FindPartitionValue(file.folders, field.name)) {
    return SummarizeConstant(
        CastPartitionValue(*folder, field.type, file.reading->time_zone).value(), group.rows);
  }
  if (!file.footer) return Guess(group, field.type);
  const FileColumn* column = file.footer->schema().Find(field.name);
  if (column == nullptr) return SummarizeConstant(Value::Null(field.type), group.rows);
  ChunkSummary summary = file.footer->Summarize(group.index, *column);
  if (!summary.min || column->field.type == field.type) return summary;
  if (Widen(column->field.type, field.type) != field.type) return {summary.decoded_bytes};
  for (Value* bound : {&*summary.min, &*summary.max}) {
    *bound = expr::EvaluateConstant(expr::BindCast(expr::MakeLiteral(*bound), field.type));
  }
  return summary;
}

expr::ColumnBounds BoundsOf(const ChunkSummary& summary, int64_t rows) {
  expr::ColumnBounds bounds{summary.min, summary.max, summary.null_rows != 0,
                            summary.null_rows != rows};
  // Statistics leave out NaN, which is the greatest value.
  if (bounds.max && bounds.max->type.is_floating()) {
    bounds.max->data = std::numeric_limits<double>::quiet_NaN();
  }
  return bounds;
}

// On an object store, pages that are passed over are still fetched.
int64_t SeekBytes(const ChunkSummary& chunk, bool is_remote) {
  return chunk.seek_bytes && !is_remote ? *chunk.seek_bytes : chunk.decoded_bytes / 2;
}

// Row groups whose ranges overlap are taken to share their values, unless each is mostly distinct.
std::optional<int64_t> EstimateDistinct(std::span<const ChunkSummary> chunks, int64_t values) {
  constexpr int64_t kRowsPerSharedValue = 4;
  if (!std::ranges::all_of(chunks,
                           [](const auto& chunk) { return chunk.distinct_values.has_value(); })) {
    return std::nullopt;
  }
  int64_t sum = 0;
  for (const ChunkSummary& chunk : chunks) sum += *chunk.distinct_values;
  if (sum * kRowsPerSharedValue > values) return sum;
  std::vector<const ChunkSummary*> by_min;
  int64_t most = 0;
  for (const ChunkSummary& chunk : chunks) {
    most = std::max(most, *chunk.distinct_values);
    if (chunk.min) by_min.push_back(&chunk);
  }
  std::ranges::sort(by_min, [](auto* a, auto* b) { return Compare(*a->min, *b->min) < 0; });
  int64_t apart = 0;
  const Value* reached = nullptr;
  for (const ChunkSummary* chunk : by_min) {
    if (reached != nullptr && Compare(*chunk->min, *reached) <= 0) continue;
    apart += *chunk->distinct_values;
    reached = &*chunk->max;
  }
  return std::max(most, apart);
}

class FileTable final : public Table {
 public:
  FileTable(const TableSource& source, SourceSpan span,
            std::span<const std::string> more_paths = {})
      : path_(source.path),
        files_(DescribeFiles(source, span, more_paths)),
        format_(files_.empty() ? source.format.value_or(Format::kParquet)
                               : files_[0].reading->format),
        fields_(TableFields(source, files_, span)),
        positions_(fields_) {
    for (const DataFile& file : files_) {
      for (int i = 0; i < std::ssize(file.pieces); ++i) {
        const int64_t rows = file.pieces[i].rows;
        if (rows > 0) groups_.push_back({&file, i, rows});
        rows_ += rows;
      }
    }
  }

  const std::string& path() const override { return path_; }
  Format format() const override { return format_; }
  const std::vector<Field>& fields() const override { return fields_; }
  int64_t rows() const override { return rows_; }
  ColumnStatistics Statistics(const std::string& column) const override {
    return Summary(column).statistics;
  }

  std::vector<FileSplit> Splits(const ScanSpec& spec) const override {
    std::vector<const ColumnSummary*> columns;
    columns.reserve(spec.columns.size());
    for (const expr::Attribute& column : spec.columns) columns.push_back(&Summary(column.name));
    const bool is_remote = IsRemote(path_);
    std::vector<FileSplit> splits;
    std::vector<expr::ColumnBounds> bounds(columns.size());
    for (size_t i = 0; i < groups_.size(); ++i) {
      const RowGroup& group = groups_[i];
      int64_t decoded_bytes = 0;
      int64_t seek_bytes = 0;
      for (size_t column = 0; column < columns.size(); ++column) {
        const ChunkSummary& chunk = columns[column]->chunks[i];
        decoded_bytes += chunk.decoded_bytes;
        seek_bytes += SeekBytes(chunk, is_remote);
        if (!spec.filters.empty()) bounds[column] = BoundsOf(chunk, group.rows);
      }
      const auto may_pass = [&](const expr::ExprPtr& filter) {
        return expr::MayBeTrue(filter, spec.columns, bounds);
      };
      if (!std::ranges::all_of(spec.filters, may_pass)) continue;
      const DataFile& file = *group.file;
      const FilePiece& piece = file.pieces[group.index];
      splits.push_back({file.listed.path, file.listed.bytes, file.listed.modified_nanos,
                        group.index, group.rows, piece.stored_bytes, decoded_bytes,
                        file.listed.folders, piece.begin, piece.end, file.reading});
      // The ORC library fails to seek in some columns of strings, so a stripe stays whole.
      if (format_ == Format::kParquet) splits.back().seek_bytes = seek_bytes;
    }
    return splits;
  }

 private:
  struct ColumnSummary {
    std::vector<ChunkSummary> chunks;  // One for each of `groups_`.
    ColumnStatistics statistics;
  };

  // Worked out when first wanted: the planner asks often, and for few of a wide table's columns.
  const ColumnSummary& Summary(const std::string& name) const {
    const size_t position = positions_.Find(name);
    SKEWPROOF_CHECK(position < fields_.size());
    const Field& field = fields_[position];
    const std::lock_guard lock(mutex_);
    if (const auto known = summaries_.find(position); known != summaries_.end())
      return known->second;
    ColumnSummary summary;
    for (const RowGroup& group : groups_) {
      try {
        summary.chunks.push_back(Summarize(group, field));
      } catch (...) {
        RethrowNamingFile(group.file->listed.path);
      }
    }
    summary.statistics = Combine(summary.chunks, field.type);
    return summaries_[position] = std::move(summary);
  }

  ColumnStatistics Combine(std::span<const ChunkSummary> chunks, const Type& type) const {
    ColumnStatistics all{.null_rows = 0};
    bool has_bounds = true;
    for (size_t i = 0; i < chunks.size(); ++i) {
      const ChunkSummary& chunk = chunks[i];
      all.average_bytes += static_cast<double>(chunk.decoded_bytes) / static_cast<double>(rows_);
      all.null_rows = all.null_rows && chunk.null_rows
                          ? std::optional(*all.null_rows + *chunk.null_rows)
                          : std::nullopt;
      if (!chunk.min) {
        has_bounds &= chunk.null_rows == groups_[i].rows;
        continue;
      }
      if (!all.min || Compare(*chunk.min, *all.min) < 0) all.min = chunk.min;
      if (!all.max || Compare(*chunk.max, *all.max) > 0) all.max = chunk.max;
    }
    if (!has_bounds) all.min = all.max = std::nullopt;
    const int64_t values = rows_ - all.null_rows.value_or(0);
    all.distinct_values = EstimateDistinct(chunks, values);
    if (all.min && !type.is_floating() && type.layout() != Layout::kString) {
      const UInt128 gaps = static_cast<UInt128>(all.max->integer()) - all.min->integer();
      const int64_t most = all.distinct_values.value_or(values);
      if (gaps < static_cast<UInt128>(most)) all.distinct_values = static_cast<int64_t>(gaps) + 1;
    }
    return all;
  }

  const std::string path_;
  const std::vector<DataFile> files_;
  const Format format_;
  const std::vector<Field> fields_;
  const FieldPositions positions_;
  std::vector<RowGroup> groups_;
  int64_t rows_ = 0;
  mutable std::mutex mutex_;
  mutable std::map<size_t, ColumnSummary> summaries_;
};

}  // namespace

std::shared_ptr<const Table> OpenTable(const TableSource& source, SourceSpan span) {
  return std::make_shared<FileTable>(source, span);
}

std::shared_ptr<const Table> OpenTableAt(const TableSource& source,
                                         std::span<const std::string> more_paths) {
  return std::make_shared<FileTable>(source, SourceSpan{}, more_paths);
}

TableSource SourceAt(std::string path, const Settings& settings, int threads) {
  TableSource source{.path = std::move(path),
                     .time_zone = settings.Text(Setting::kSessionTimeZone),
                     .storage = StorageOf(settings),
                     .threads = threads};
  constexpr int64_t kLeastSplitBytes = 1 << 10;
  source.text_split_bytes =
      std::clamp(settings.Integer(Setting::kMaxPartitionBytes).value_or(source.text_split_bytes),
                 kLeastSplitBytes, source.text_split_bytes);
  return source;
}

}  // namespace skewproof::io
