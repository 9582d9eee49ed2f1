#include "session/unfollowed_settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/settings.h"
#include "common/suggestion.h"

namespace skewproof::session {
namespace {

struct Meaning {
  std::string_view name;  // After "spark.sql.".
  std::string_view refused;
};

constexpr auto kOtherMeanings = std::to_array<Meaning>({
    {"ansi.doubleQuotedIdentifiers", "true"},
    {"caseSensitive", "true"},
    {"decimalOperations.allowPrecisionLoss", "false"},
    {"function.concatBinaryAsString", "true"},
    {"function.eltOutputAsString", "true"},
    {"groupByOrdinal", "false"},
    {"jsonGenerator.ignoreNullFields", "false"},
    {"legacy.sizeOfNull", "false"},
    {"orderByOrdinal", "false"},
    {"parquet.binaryAsString", "true"},
    {"parquet.inferTimestampNTZ.enabled", "false"},
    {"parquet.int96TimestampConversion", "true"},
    {"parser.escapedStringLiterals", "true"},
    {"parser.quotedRegexColumnNames", "true"},
    {"sources.partitionColumnTypeInference.enabled", "false"},
    {"timestampType", "TIMESTAMP_NTZ"},
});

// Where these matter, the engine fails by name anyway.
constexpr std::array<std::string_view, 3> kHarmlessLegacy = {".allow", "RebaseMode",
                                                             "createHiveTableByDefault"};

// These only change what some functions or files give. Each is the start of a name.
constexpr auto kOfValuesAlone = std::to_array<std::string_view>({
    "spark.sql.jsonGenerator.",
    "spark.sql.legacy.castComplexTypesToString.",
    "spark.sql.legacy.csv.",
    "spark.sql.legacy.followThreeValuedLogicInArrayExists",
    "spark.sql.legacy.json.",
    "spark.sql.legacy.negativeIndexInArrayInsert",
    "spark.sql.legacy.nullValueWrittenAsQuotedEmptyStringCsv",
    "spark.sql.legacy.sizeOfNull",
    "spark.sql.legacy.timeParserPolicy",
    "spark.sql.parquet.int96TimestampConversion",
});

}  // namespace

bool ChangesMeaning(std::string_view name, std::string_view value) {
  value = absl::StripAsciiWhitespace(value);
  if (!absl::ConsumePrefix(&name, "spark.sql.")) return false;
  const auto* known = std::ranges::find(kOtherMeanings, name, &Meaning::name);
  if (known != kOtherMeanings.end()) return absl::EqualsIgnoreCase(value, known->refused);
  const auto is_in_name = [&](std::string_view part) { return absl::StrContains(name, part); };
  return name.starts_with("legacy.") && std::ranges::none_of(kHarmlessLegacy, is_in_name) &&
         (absl::EqualsIgnoreCase(value, "true") || absl::EqualsIgnoreCase(value, "legacy"));
}

void RefuseChangeOfAnalysis(std::string_view name, std::string_view value, SourceSpan span) {
  const auto begins_name = [&](std::string_view start) { return name.starts_with(start); };
  if (!ChangesMeaning(name, value) || std::ranges::any_of(kOfValuesAlone, begins_name)) return;
  throw Error("UNSUPPORTED_FEATURE", span,
              fmt::format("{}={} may change how Spark reads the job's text, names or types, so no "
                          "rewrite is sure to be right. Remove the setting if the job does not "
                          "depend on it.",
                          name, value));
}

void RefuseChangeOfMeaning(std::string_view name, std::string_view value) {
  if (!ChangesMeaning(name, value)) return;
  throw Error("UNSUPPORTED_FEATURE",
              fmt::format("{}={} changes what SQL means, and is not supported. Remove the setting "
                          "if the job does not depend on it.",
                          name, value));
}

std::optional<std::string> WarningOfNoEffect(const std::string& name) {
  if (!name.starts_with("spark.sql.") && !name.starts_with("spark.skewproof.")) return std::nullopt;
  std::vector<std::string> known;
  for (const SettingInfo& info : AllSettings()) known.emplace_back(info.name);
  if (std::ranges::count(known, name) > 0) return std::nullopt;
  return fmt::format("{} has no effect here. The nearest setting that has is {}.", name,
                     NearestName(name, known));
}

}  // namespace skewproof::session
