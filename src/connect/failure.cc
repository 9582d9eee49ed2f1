#include "connect/failure.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <array>
#include <vector>

#include "functions/text/text.h"
#include "functions/utf8.h"

namespace skewproof::connect {
namespace {

constexpr std::string_view kAnalysis = "org.apache.spark.sql.AnalysisException";
constexpr std::string_view kParse = "org.apache.spark.sql.catalyst.parser.ParseException";
constexpr std::string_view kArithmetic = "java.lang.ArithmeticException";
constexpr std::string_view kIndex = "java.lang.ArrayIndexOutOfBoundsException";
constexpr std::string_view kDateTime = "java.time.DateTimeException";
constexpr std::string_view kArgument = "java.lang.IllegalArgumentException";
constexpr std::string_view kNumberFormat = "java.lang.NumberFormatException";
constexpr std::string_view kUnsupported = "java.lang.UnsupportedOperationException";
constexpr std::string_view kNoSuchElement = "org.apache.spark.SparkNoSuchElementException";
constexpr std::string_view kRuntime = "org.apache.spark.SparkRuntimeException";
constexpr std::string_view kUpgrade = "org.apache.spark.SparkUpgradeException";
constexpr std::string_view kSpark = "org.apache.spark.SparkException";

struct Kind {
  std::string_view exception;  // Empty to go by when the error arose.
  std::string_view sql_state;
  std::string_view error_classes;  // Without their subclasses.
};

constexpr auto kKinds = std::to_array<Kind>({
    {kParse, "42601", "PARSE_SYNTAX_ERROR UNCLOSED_BRACKETED_COMMENT INVALID_STATEMENT_OR_CLAUSE"},
    {kParse, "42617", "PARSE_EMPTY_STATEMENT"},
    {kParse, "42000", "INVALID_SQL_SYNTAX INVALID_SET_SYNTAX"},
    {kParse, "42602", "DUPLICATED_CTE_NAMES"},
    {kParse, "42604", "INVALID_TYPED_LITERAL"},
    {kParse, "42614", "DUPLICATE_CLAUSES"},
    {kParse, "42K01", "DATATYPE_MISSING_SIZE"},
    {kParse, "0A000", "UNSUPPORTED_DATATYPE UNSUPPORTED_TYPED_LITERAL"},
    {kParse, "22003", "INVALID_NUMERIC_LITERAL_RANGE"},
    {kParse, "23505", "DUPLICATE_KEY"},
    {kParse, "54001", "FAILED_TO_PARSE_TOO_COMPLEX"},
    {kAnalysis, "42605", "WRONG_NUM_ARGS"},
    {kAnalysis, "42702", "AMBIGUOUS_COLUMN_REFERENCE"},
    {kAnalysis, "42703", "UNRESOLVED_COLUMN UNRESOLVED_USING_COLUMN_FOR_JOIN"},
    {kAnalysis, "42704", "AMBIGUOUS_REFERENCE FIELD_NOT_FOUND SCHEMA_NOT_FOUND"},
    {kAnalysis, "42711", "COLUMN_ALREADY_EXISTS"},
    {kAnalysis, "42803", "MISSING_AGGREGATION MISSING_GROUP_BY"},
    {kAnalysis, "42825", "INCOMPATIBLE_COLUMN_TYPE"},
    {kAnalysis, "42826", "NUM_COLUMNS_MISMATCH"},
    {kAnalysis, "42883", "UNRESOLVED_ROUTINE UNRESOLVABLE_TABLE_VALUED_FUNCTION"},
    {kAnalysis, "42K03", "PATH_NOT_FOUND"},
    {kAnalysis, "42K04", "PATH_ALREADY_EXISTS"},
    {kAnalysis, "42K09", "DATATYPE_MISMATCH"},
    {kAnalysis, "42KD9", "UNABLE_TO_INFER_SCHEMA"},
    {kAnalysis, "42P01", "TABLE_OR_VIEW_NOT_FOUND"},
    {kAnalysis, "42P02", "UNBOUND_SQL_PARAMETER"},
    {kAnalysis, "42P06", "SCHEMA_ALREADY_EXISTS"},
    {kAnalysis, "42P07", "TABLE_OR_VIEW_ALREADY_EXISTS TEMP_TABLE_OR_VIEW_ALREADY_EXISTS"},
    {kAnalysis, "46110", "CANNOT_MODIFY_CONFIG"},
    {kArithmetic, "22003",
     "ARITHMETIC_OVERFLOW BINARY_ARITHMETIC_OVERFLOW CAST_OVERFLOW NUMERIC_VALUE_OUT_OF_RANGE "
     "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION"},
    {kArithmetic, "22008", "DATETIME_OVERFLOW"},
    {kArithmetic, "22012", "DIVIDE_BY_ZERO REMAINDER_BY_ZERO INTERVAL_DIVIDED_BY_ZERO"},
    {kArithmetic, "22015", "INTERVAL_ARITHMETIC_OVERFLOW"},
    {kIndex, "22003", "INVALID_ARRAY_INDEX INVALID_ARRAY_INDEX_IN_ELEMENT_AT"},
    {kDateTime, "22007", "CANNOT_PARSE_TIMESTAMP"},
    {kDateTime, "22009", "INVALID_TIMEZONE"},
    {kDateTime, "22023", "DATETIME_FIELD_OUT_OF_BOUNDS"},
    {kNumberFormat, "22018", "CAST_INVALID_INPUT"},
    {kArgument, "22009", "ILLEGAL_DAY_OF_WEEK"},
    {kArgument, "22018", "CONVERSION_INVALID_INPUT"},
    {kArgument, "22022", "INVALID_CONF_VALUE"},
    {kArgument, "22546", "CANNOT_DECODE_URL"},
    {kArgument, "22P02", "INVALID_URL"},
    {kArgument, "", "ILLEGAL_SEQUENCE_BOUNDARIES ILLEGAL_ARGUMENT"},
    {kNoSuchElement, "42K0I", "SQL_CONF_NOT_FOUND"},
    {kRuntime, "21000", "SCALAR_SUBQUERY_TOO_MANY_ROWS"},
    {kRuntime, "22003", "INVALID_INDEX_OF_ZERO"},
    {kRuntime, "2200E", "NULL_MAP_KEY"},
    {kRuntime, "23505", "DUPLICATED_MAP_KEY"},
    {kRuntime, "P0001", "USER_RAISED_EXCEPTION"},
    {kUpgrade, "42K0B", "INCONSISTENT_BEHAVIOR_CROSS_VERSION"},
    {kSpark, "22023", "MALFORMED_RECORD_IN_PARSING"},
    {kSpark, "53200", "UNABLE_TO_ACQUIRE_MEMORY OUT_OF_MEMORY"},
    {kSpark, "58030", "TASK_WRITE_FAILED SPILL_FAILED OBJECT_STORE_FAILED"},
    {kSpark, "HY000", "INVALID_HANDLE"},
    {kSpark, "HY008", "OPERATION_CANCELED"},
    {kSpark, "HY109", "INVALID_CURSOR"},
    {kSpark, "KD001", "FAILED_READ_FILE"},
    {kSpark, "XX000", "INTERNAL_ERROR"},
    {kSpark, "", "CONNECT_INVALID_PLAN TOO_MANY_REQUESTS"},
    {"", "0A000", "UNSUPPORTED_FEATURE"},
    {"", "22023", "INVALID_PARAMETER_VALUE"},
});

Kind FindKind(std::string_view error_class) {
  const std::string_view main_class = error_class.substr(0, error_class.find('.'));
  for (const Kind& kind : kKinds) {
    const std::vector<std::string_view> names = absl::StrSplit(kind.error_classes, ' ');
    if (std::ranges::count(names, main_class) > 0) return kind;
  }
  return {};
}

std::string_view ExceptionOf(const Error& error, const Kind& kind) {
  // With no subclass it is our own refusal of something that Spark would do.
  if (error.error_class() == "UNSUPPORTED_FEATURE") return kUnsupported;
  if (!kind.exception.empty()) return kind.exception;
  return dynamic_cast<const RunError*>(&error) != nullptr ? kRuntime : kAnalysis;
}

Failure Describe(const Error& error) {
  constexpr size_t kMostCharacters = 1 << 16;
  const Kind kind = FindKind(error.error_class());
  const std::string_view what = error.what();
  std::string text =
      fmt::format("[{}] {}", error.error_class(),
                  what.substr(0, functions::SkipCharacters(what, 0, kMostCharacters)));
  if (!kind.sql_state.empty()) text += fmt::format(" SQLSTATE: {}", kind.sql_state);
  if (const SourceSpan span = error.span(); span.line > 0) {
    text += fmt::format("; line {} pos {}", span.line, span.column - 1);
  }
  return {error.error_class(), ExceptionOf(error, kind), kind.sql_state,
          functions::MakeValidUtf8(text)};
}

// Google's status messages are written by field number: their generated classes would collide with
// the copies inside Arrow's cloud libraries.
class WireMessage {
 public:
  WireMessage& Number(int field, int value) {
    fields_.AddVarint(field, value);
    return *this;
  }
  WireMessage& Text(int field, std::string_view value) {
    fields_.AddLengthDelimited(field, value);
    return *this;
  }
  std::string Bytes() const {
    std::string bytes;
    fields_.SerializeToString(&bytes);
    return bytes;
  }

 private:
  google::protobuf::UnknownFieldSet fields_;
};

std::string EncodeErrorInfo(const Failure& failure, const std::string& error_id) {
  WireMessage info;
  info.Text(1, failure.exception).Text(2, "org.apache.spark");
  const auto add_metadata = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) info.Text(3, WireMessage().Text(1, key).Text(2, value).Bytes());
  };
  add_metadata("classes", fmt::format("[\"{}\"]", failure.exception));
  add_metadata("errorClass", failure.error_class);
  add_metadata("sqlState", failure.sql_state);
  add_metadata("messageParameters", "{}");
  add_metadata("errorId", error_id);
  return info.Bytes();
}

}  // namespace

void ThrowCancelled() { throw Error("OPERATION_CANCELED", "The operation was interrupted."); }

Failure DescribeFailure(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    return Describe(error);
  } catch (const std::bad_alloc&) {
    return Describe(Error("OUT_OF_MEMORY",
                          "The server's system has no more memory. Give it a lower --memory."));
  } catch (const std::exception& error) {
    return Describe(Error("INTERNAL_ERROR", error.what()));
  }
}

std::string ShortMessage(const Failure& failure) {
  // A trailer holds 8 KB, and the message is in it twice, once with up to three bytes for each.
  size_t size = std::min<size_t>(failure.message.size(), 1024);
  while (functions::IsContinuationByte(failure.message[size])) --size;
  return failure.message.substr(0, size);
}

std::string EncodeStatus(int code, const Failure& failure, const std::string& error_id) {
  const std::string detail = WireMessage()
                                 .Text(1, "type.googleapis.com/google.rpc.ErrorInfo")
                                 .Text(2, EncodeErrorInfo(failure, error_id))
                                 .Bytes();
  return WireMessage().Number(1, code).Text(2, ShortMessage(failure)).Text(3, detail).Bytes();
}

}  // namespace skewproof::connect
