// MakeCsvReader: types the cells of the columns that a scan wants.

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <cstring>

#include "functions/text/text.h"
#include "io/csv/rows.h"
#include "io/csv/survey.h"
#include "io/text/bad_rows.h"

namespace skewproof::io {
namespace {

using functions::ValueParser;

// Adds the spellings of NaN and the infinities that the options give.
ValueParser WithNonNumbers(ValueParser parse, const Options& options) {
  std::vector<std::pair<std::string, std::string_view>> words;
  for (const auto& [option, meaning] :
       {std::pair{"nanValue", "NaN"}, {"positiveInf", "Inf"}, {"negativeInf", "-Inf"}}) {
    if (const auto word = options.Find(option)) words.emplace_back(*word, meaning);
  }
  if (words.empty()) return parse;
  return [parse = std::move(parse), words](std::string_view text, void* out) {
    const auto word =
        std::ranges::find_if(words, [&](const auto& each) { return each.first == text; });
    return parse(word == words.end() ? text : word->second, out);
  };
}

// Empty for strings.
ValueParser ParserOf(const CsvColumn& column, const ReadSpec& reading) {
  const Type& type = column.field.type;
  if (type.layout() == Layout::kString) return {};
  functions::TimeFormats formats = TimeFormatsOf(reading.options, reading.time_zone);
  formats.date = formats.timestamp = formats.timestamp_ntz = column.spelling.time_pattern;
  ValueParser parse = functions::MakeValueParser(type, formats);
  if (type.is_floating()) parse = WithNonNumbers(std::move(parse), reading.options);
  const char mark = column.spelling.decimal_mark;
  if (mark == 0 && type.id() != TypeId::kDecimal) return parse;
  // Spark too takes 1,000.50 for a decimal.
  return [parse = std::move(parse), mark, plain = std::string()](std::string_view text,
                                                                 void* out) mutable {
    if (mark != ',' && parse(text, out)) return true;
    return parse(NormalizeNumber(text, mark == 0 ? '.' : mark, plain) ? plain : text, out);
  };
}

// Of a cell that `is_few_digits`. Each step joins neighbouring numbers, without a branch.
uint32_t ValueOfDigits(const CsvCell& cell) {
  uint64_t parts = 0;
  std::memcpy(&parts, cell.data, sizeof(parts));
  parts = (parts & 0x0F0F0F0F0F0F0F0F) << 8 * (sizeof(parts) - cell.size);
  parts = (parts * 10 + (parts >> 8)) & 0x00FF00FF00FF00FF;
  parts = (parts * 100 + (parts >> 16)) & 0x0000FFFF0000FFFF;
  return static_cast<uint32_t>(parts * 10'000 + (parts >> 32));
}

class CsvReader final : public SplitReader {
 public:
  explicit CsvReader(ReadCounters& counters) : counters_(counters) {}

  std::vector<std::optional<Type>> Open(const FileSplit& split,
                                        std::span<const Field> wanted) override {
    const ReadSpec& reading = *split.reading;
    counters_.bytes += split.stored_bytes;
    width_ = reading.csv_columns.size();
    empty_text_ = reading.options.Find("emptyValue").value_or("");
    std::vector<Field> stored;
    stored.reserve(reading.csv_columns.size());
    for (const CsvColumn& column : reading.csv_columns) stored.push_back(column.field);
    const FieldPositions cells(stored);
    std::vector<std::optional<Type>> types(wanted.size());
    std::optional<size_t> corrupt_column;
    sources_.clear();
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (const size_t cell = cells.Find(wanted[i].name); cell < width_) {
        const CsvColumn& column = reading.csv_columns[cell];
        if (!column.spelling.doubt.empty()) {
          throw Error("AMBIGUOUS_VALUE", fmt::format("In column `{}` of {}, {}.", wanted[i].name,
                                                     split.path, column.spelling.doubt));
        }
        sources_.push_back({column.field, cell, i, ParserOf(column, reading)});
        types[i] = column.field.type;
      } else if (wanted[i].name == CorruptColumnOf(reading.options)) {
        corrupt_column = i;
        types[i] = TypeId::kString;
      }
    }
    batch_.columns.assign(wanted.size(), nullptr);
    bad_rows_.emplace(ParseModeOf(reading.options), corrupt_column);
    rows_.emplace(OpenFile(split), reading.options, reading.dialect, split.begin, split.end);
    return types;
  }

  size_t Advance() override {
    for (auto rows = rows_->Next(); !rows.empty(); rows = rows_->Next()) {
      for (size_t i = 0; i < rows.size(); ++i) {
        if (rows[i].has_bad_quote || rows[i].cells.size() != width_)
          Reject(rows, i, rows_->FaultOf(rows[i], width_));
      }
      batch_.rows = rows.size();
      is_utf8_ = simdjson::validate_utf8(
          std::string_view(rows.front().text.begin(), rows.back().text.end()));
      std::ranges::fill(batch_.columns, nullptr);
      for (const Source& source : sources_) batch_.columns[source.position] = Convert(rows, source);
      bad_rows_->Apply(batch_);
      if (batch_.rows > 0) return batch_.rows;
    }
    return 0;
  }

  ColumnPtr Read(size_t column) override { return std::move(batch_.columns[column]); }

 private:
  struct Source {
    Field field;
    size_t cell;
    size_t position;
    ValueParser parse;
  };

  void Reject(std::span<const CsvRow> rows, size_t row, std::string_view problem) {
    if (bad_rows_->fails())
      rows_->ThrowBadRow(rows[row], fmt::format("{} {}", problem, kBadRowAdvice));
    bad_rows_->Add(row, functions::MakeValidUtf8(rows[row].text));
  }

  // Calls `store(cell, place)` for each cell that is not NULL.
  template <class Store>
  void Fill(std::span<const CsvRow> rows, const Source& source, Column& column,
            const Store& store) {
    const size_t width = ValueWidth(column.type.layout());
    uint8_t* place = column.values.mutable_data();
    for (size_t i = 0; i < rows.size(); ++i, place += width) {
      if (const std::span<const CsvCell> cells = rows[i].cells;
          source.cell < cells.size() && !rows_->IsNull(cells[source.cell])) {
        if (store(cells[source.cell], place)) continue;
        Reject(rows, i,
               fmt::format("{} in column `{}` is no {}.", Excerpt(cells[source.cell].text()),
                           source.field.name, column.type.ToString()));
      }
      if (!column.validity) column.validity = Buffer::Filled(rows.size(), 1);
      column.validity.mutable_data()[i] = 0;
      std::fill_n(place, width, 0);
    }
  }

  template <class T>
  void FillIntegers(std::span<const CsvRow> rows, const Source& source, Column& column) {
    Fill(rows, source, column, [&](const CsvCell& cell, void* place) {
      if (!cell.is_few_digits()) return source.parse(cell.text(), place);
      *static_cast<T*>(place) = static_cast<T>(ValueOfDigits(cell));
      return true;
    });
  }

  void FillStrings(std::span<const CsvRow> rows, const Source& source, Column& column) {
    StringHeap heap;
    heap.Keep(rows_->owner());
    const StringRef empty = heap.Add(empty_text_);
    Fill(rows, source, column, [&](const CsvCell& cell, void* place) {
      *static_cast<StringRef*>(place) =
          cell.size == 0 ? empty : StringRef::FromPadded(cell.data, cell.size);
      return true;
    });
    if (!is_utf8_ && column.type.id() == TypeId::kString) MakeUtf8(rows, column, heap);
    column.strings = heap.owner();
  }

  // Under the modes that do not fail, a malformed character becomes U+FFFD, as in Spark.
  void MakeUtf8(std::span<const CsvRow> rows, Column& column, StringHeap& heap) {
    functions::TextBuffer buffer;
    for (size_t i = 0; i < rows.size(); ++i) {
      StringRef& text = column.values.mutable_data<StringRef>()[i];
      if (simdjson::validate_utf8(text.view())) continue;
      if (bad_rows_->fails()) rows_->ThrowBadRow(rows[i], kNotUtf8);
      text = heap.Add(functions::MakeValidUtf8(text.view(), buffer));
    }
  }

  ColumnPtr Convert(std::span<const CsvRow> rows, const Source& source) {
    auto column = AllocateColumn(source.field.type, rows.size());
    if (!source.parse) {
      FillStrings(rows, source, *column);
    } else if (column->type.id() == TypeId::kLong) {
      FillIntegers<int64_t>(rows, source, *column);
    } else if (column->type.id() == TypeId::kInt) {
      FillIntegers<int32_t>(rows, source, *column);
    } else {
      Fill(rows, source, *column,
           [&](const CsvCell& cell, void* place) { return source.parse(cell.text(), place); });
    }
    return column;
  }

  ReadCounters& counters_;
  size_t width_ = 0;
  std::string empty_text_;
  std::vector<Source> sources_;
  std::optional<CsvRows> rows_;
  std::optional<BadRows> bad_rows_;
  Batch batch_;
  bool is_utf8_ = true;  // All the text of the batch.
};

}  // namespace

std::unique_ptr<SplitReader> MakeCsvReader(ReadCounters& counters) {
  return std::make_unique<CsvReader>(counters);
}

}  // namespace skewproof::io
