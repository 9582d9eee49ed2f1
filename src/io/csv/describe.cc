// DescribeCsv: finds the header of each file, and the types and row boundaries of all.

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <map>
#include <set>

#include "functions/text/text.h"
#include "io/csv/rows.h"
#include "io/csv/sniff.h"
#include "io/csv/survey.h"
#include "io/parallel.h"
#include "io/table_files.h"
#include "io/text/text_options.h"
#include "io/type_hint.h"

namespace skewproof::io {
namespace {

// As Spark names them: _c3 where there is no name, and the position after one that repeats.
std::vector<std::string> ColumnNames(const CsvHead& head, bool has_header) {
  std::map<std::string, int> uses;
  for (const std::string& name : head.first_row) ++uses[FoldName(name)];
  std::vector<std::string> names;
  for (const std::string& name : head.first_row) {
    if (!has_header || name.empty() || name == head.dialect.null_text) {
      names.push_back(fmt::format("_c{}", names.size()));
    } else {
      names.push_back(uses[FoldName(name)] > 1 ? fmt::format("{}{}", name, names.size()) : name);
    }
  }
  return names;
}

// Under the modes that do not fail, a malformed character becomes U+FFFD, as in Spark.
void MakeHeaderUtf8(const DataFile& file, CsvHead& head) {
  const ReadSpec& reading = *file.reading;
  for (std::string& name : head.first_row) {
    if (simdjson::validate_utf8(name)) continue;
    if (ParseModeOf(reading.options) == ParseMode::kFailFast) {
      TextBlocks(OpenFile(file.listed.path, reading), reading.options)
          .ThrowBadRow(head.after_header - 1, kNotUtf8);
    }
    name = functions::MakeValidUtf8(name);
  }
}

// Where the files hold only text, their first rows are headers if they have a name in common.
bool HaveHeaders(std::span<const CsvHead> heads) {
  std::optional<bool> verdict;
  std::map<std::string, size_t> files_by_name;
  size_t files = 0;
  for (const CsvHead& head : heads) {
    if (head.is_header) verdict = verdict.value_or(false) || *head.is_header;
    files += head.first_row.empty() ? 0 : 1;
    for (const std::string& name : head.first_row) ++files_by_name[FoldName(name)];
  }
  return verdict.value_or(
      std::ranges::any_of(files_by_name, [&](const auto& entry) { return entry.second >= files; }));
}

// A label, and otherwise only numbers and empty cells.
bool LooksLikeTotals(const CsvRow& row, const TypeRules& rules) {
  const auto label =
      std::ranges::find_if(row.cells, [](const CsvCell& cell) { return cell.size > 0; });
  if (label == row.cells.end()) return false;
  const std::set<std::string> labels = {"total", "totals", "total:", "grand total"};
  ColumnSurvey rest(rules);
  for (auto cell = label + 1; cell != row.cells.end(); ++cell) {
    if (cell->size > 0) rest.Add(cell->text(), rules);
  }
  return rest.is_number() && labels.contains(absl::AsciiStrToLower(label->text()));
}

// What reading one piece found. It is valid only if the piece starts where a row does.
struct PieceSurvey {
  DataFile* file;
  FilePiece* piece;
  int64_t first = -1;  // Where its first line starts, and the line after its last row.
  int64_t next = -1;
  std::vector<ColumnSurvey> columns;
  std::optional<int64_t> totals_row;  // Where its last row starts, if that looks like totals.
};

// The first of `rows` that fails the table, and why.
std::pair<const CsvRow*, std::string> FindFault(std::span<const CsvRow> rows, const CsvRows& reader,
                                                const ReadSpec& reading, bool is_careful) {
  const std::string_view text(rows.front().text.begin(), rows.back().text.end());
  const bool is_utf8 = !is_careful || simdjson::validate_utf8(text);
  const bool fails = ParseModeOf(reading.options) == ParseMode::kFailFast;
  const size_t width = reading.csv_columns.size();
  for (const CsvRow& row : rows) {
    if (!is_utf8 && !simdjson::validate_utf8(row.text)) return {&row, std::string(kNotUtf8)};
    if (fails && (row.has_bad_quote || row.cells.size() != width)) {
      return {&row, fmt::format("{} {}", reader.FaultOf(row, width), kBadRowAdvice)};
    }
  }
  return {};
}

void SurveyRows(std::span<const CsvRow> rows, const CsvRows& reader, const TypeRules& rules,
                std::vector<ColumnSurvey>& columns) {
  for (size_t i = 0; i < columns.size(); ++i) {
    ColumnSurvey& column = columns[i];
    // A plain integer tells nothing that a longer one did not.
    uint32_t longest_integer = 0;
    for (auto row = rows.begin(); row != rows.end() && !column.is_text(); ++row) {
      if (i >= row->cells.size() || reader.IsNull(row->cells[i])) continue;
      const CsvCell& cell = row->cells[i];
      if (cell.is_few_digits() && cell.data[0] != '0' && !column.may_be_time()) {
        if (cell.size <= longest_integer) continue;
        longest_integer = cell.size;
      }
      column.Add(cell.text(), rules);
    }
  }
}

// A guess gives up at a bad row, which may be no row at all.
PieceSurvey Survey(DataFile& file, FilePiece& piece, bool is_careful, bool is_guess) {
  const ReadSpec& reading = *file.reading;
  const TypeRules rules(reading, is_careful);
  CsvRows reader(OpenFile(file.listed.path, reading), reading.options, reading.dialect, piece.begin,
                 piece.end);
  PieceSurvey survey{&file, &piece, reader.position()};
  survey.columns.assign(reading.csv_columns.size(), ColumnSurvey(rules));
  piece.rows = 0;
  for (auto rows = reader.Next(); !rows.empty(); rows = reader.Next()) {
    if (const auto [row, problem] = FindFault(rows, reader, reading, is_careful); row != nullptr) {
      if (is_guess) return {&file, &piece};
      reader.ThrowBadRow(*row, problem);
    }
    SurveyRows(rows, reader, rules, survey.columns);
    piece.rows += std::ssize(rows);
    survey.totals_row.reset();
    if (is_careful && LooksLikeTotals(rows.back(), rules))
      survey.totals_row = reader.PositionOf(rows.back());
  }
  survey.next = reader.position();
  return survey;
}

// Every piece guesses that its first line is not inside quotes. The piece before it knows: where
// the guess was wrong, the piece is moved and read again.
std::vector<PieceSurvey> SurveyPieces(std::span<DataFile> files, bool is_careful, int threads) {
  std::vector<PieceSurvey> surveys;
  for (DataFile& file : files) {
    for (FilePiece& piece : file.pieces) surveys.push_back({&file, &piece});
  }
  const auto follows = [&](size_t i) {
    return i > 0 && surveys[i].piece != surveys[i].file->pieces.data();
  };
  ForEachInParallel(surveys.size(), threads, [&](size_t i) {
    try {
      surveys[i] = Survey(*surveys[i].file, *surveys[i].piece, is_careful, follows(i));
    } catch (const Error&) {
      if (!follows(i)) throw;
    }
  });
  for (size_t i = 0; i < surveys.size(); ++i) {
    PieceSurvey& survey = surveys[i];
    if (follows(i) && survey.first != surveys[i - 1].next) {
      survey.piece->begin = surveys[i - 1].next;
      survey = Survey(*survey.file, *survey.piece, is_careful, false);
    }
    if (follows(i) && survey.piece->rows == 0) survey.totals_row = surveys[i - 1].totals_row;
    if (survey.totals_row && survey.piece == &survey.file->pieces.back()) {
      const ReadSpec& reading = *survey.file->reading;
      TextBlocks(OpenFile(survey.file->listed.path, reading), reading.options)
          .ThrowBadRow(*survey.totals_row,
                       "The last row seems to hold totals, which would count twice. "
                       "Remove it, or read the file USING csv.");
    }
  }
  return surveys;
}

// Gives the columns of one name one type in all files.
void InferTypes(std::span<DataFile> files, bool is_careful, int threads) {
  std::map<std::string, ColumnSurvey> by_name;
  for (const PieceSurvey& survey : SurveyPieces(files, is_careful, threads)) {
    for (size_t i = 0; i < survey.columns.size(); ++i) {
      const std::string name = FoldName(survey.file->reading->csv_columns[i].field.name);
      by_name.try_emplace(name, survey.columns[i]).first->second.Merge(survey.columns[i]);
    }
  }
  const bool has_decimal_commas = std::ranges::any_of(
      by_name, [](const auto& entry) { return entry.second.needs_decimal_comma(); });
  const TypeRules rules(*files[0].reading, is_careful);
  for (DataFile& file : files) {
    auto reading = std::make_shared<ReadSpec>(*file.reading);
    file.fields.clear();
    for (CsvColumn& column : reading->csv_columns) {
      const ColumnSurvey& survey = by_name.at(FoldName(column.field.name));
      column = survey.Settle(column.field.name, rules, has_decimal_commas);
      if (const std::optional<Type> hint = FindTypeHint(column.field.name, reading->options)) {
        column.field.type = *hint;
        if (hint->id() == TypeId::kString) column.spelling = {};
      }
      // A separator at the end of each line makes no column.
      const bool is_trailing = is_careful && !survey.has_values() &&
                               file.fields.size() + 1 == reading->csv_columns.size() &&
                               column.field.name == fmt::format("_c{}", file.fields.size());
      if (!is_trailing) file.fields.push_back(column.field);
    }
    file.reading = std::move(reading);
  }
}

// Spark takes columns by position. Headers that show them in another order would mix them up.
void CheckHeader(const DataFile& file, const CsvHead& head, bool is_enforced) {
  const std::vector<std::string> names = ColumnNames(head, true);
  const FieldPositions positions(file.fields);
  for (size_t i = 0; i < std::min(names.size(), file.fields.size()); ++i) {
    const size_t position = positions.Find(names[i]);
    if (position == i || (is_enforced && position == file.fields.size())) continue;
    throw Error(
        "MALFORMED_CSV_RECORD",
        fmt::format("Column {} of {} is {}, but that of the table is `{}`. Columns are taken by "
                    "position: put them in one order, or set the option `enforceSchema` to true.",
                    i + 1, file.listed.path, Excerpt(names[i]), file.fields[i].name));
  }
}

void SetReading(DataFile& file, const CsvDialect& dialect) {
  auto reading = std::make_shared<ReadSpec>(*file.reading);
  reading->dialect = dialect;
  const functions::TimeFormats formats = TimeFormatsOf(reading->options, reading->time_zone);
  for (const Field& field : file.fields) {
    if (field.name == CorruptColumnOf(reading->options)) continue;
    reading->csv_columns.push_back({field, {std::string(formats.PatternOf(field.type))}});
  }
  file.reading = std::move(reading);
}

}  // namespace

void DescribeCsv(const TableSource& source, std::span<DataFile> files) {
  const Options& options = source.options;
  CheckTextOptions(options);
  CheckCsvTypes(source.fields);
  const bool is_declared = !source.fields.empty();
  const bool sniffs = !source.format && !is_declared;
  const bool infers = !is_declared && options.Boolean("inferSchema").value_or(sniffs);
  bool has_header = options.Boolean("header").value_or(false);
  std::vector<CsvHead> heads(files.size(), {WithOptions({}, options)});
  if (has_header || !is_declared) {
    ForEachInParallel(files.size(), source.threads, [&](size_t i) {
      heads[i] = sniffs ? SniffCsv(files[i]) : ReadCsvHead(files[i], heads[i].dialect);
    });
  }
  if (sniffs) has_header = HaveHeaders(heads);
  for (size_t i = 0; has_header && !is_declared && i < files.size(); ++i)
    MakeHeaderUtf8(files[i], heads[i]);
  const auto first =
      std::ranges::find_if(heads, [](const CsvHead& head) { return !head.first_row.empty(); });
  if (first == heads.end() && !is_declared) return;
  for (size_t i = 0; i < files.size(); ++i) {
    DataFile& file = files[i];
    const CsvHead& head = heads[i];
    file.fields = StoredFields(source, file);
    if (!is_declared) {
      for (std::string& name : ColumnNames(sniffs ? head : *first, has_header))
        file.fields.push_back({std::move(name), TypeId::kString});
    }
    if (const auto enforces = options.Boolean("enforceSchema"); has_header && enforces != true) {
      CheckHeader(file, head, !enforces.has_value());
    }
    SetReading(file, head.dialect);
    if (head.first_row.empty() && (has_header || !is_declared)) continue;
    file.pieces = CutText(file, has_header ? head.after_header : 0,
                          infers || !head.dialect.multi_line, source.text_split_bytes);
  }
  if (infers) InferTypes(files, sniffs, source.threads);
}

}  // namespace skewproof::io
