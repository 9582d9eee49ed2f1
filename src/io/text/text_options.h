#pragma once

// The options that CSV and JSON share.

#include <string>

#include "functions/value_parser.h"
#include "io/format.h"

namespace skewproof::io {

/// What becomes of a bad row. Spark's default is kPermissive; ours loses nothing in silence.
enum class ParseMode : uint8_t { kFailFast, kPermissive, kDropMalformed };

ParseMode ParseModeOf(const Options& options);
/// The column that gets a bad row's text under kPermissive.
std::string CorruptColumnOf(const Options& options);
functions::TimeFormats TimeFormatsOf(const Options& options, const std::string& session_zone);
/// Empty for UTF-8.
std::string EncodingOf(const Options& options);
/// Throws Error for an option that is malformed, or that would change rows and is not followed.
void CheckTextOptions(const Options& options);

/// Ends the message about a bad row.
inline constexpr std::string_view kBadRowAdvice =
    "Correct the row, or set the option `mode` to PERMISSIVE or DROPMALFORMED.";
inline constexpr std::string_view kNotUtf8 =
    "The text is not UTF-8. Save the file as UTF-8, or read it with the option `encoding`.";

/// The start of a user's text, in quotes and safe to print.
std::string Excerpt(std::string_view text);

}  // namespace skewproof::io
