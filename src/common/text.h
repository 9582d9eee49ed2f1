#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace skewproof {

/// "512 B", "1.5 MiB".
std::string FormatBytes(int64_t bytes);

/// "1,234,567".
std::string FormatCount(int64_t count);

/// `text` with control characters written as \n, \t or \xNN, so that a terminal only shows it.
std::string EscapeControls(std::string_view text);

}  // namespace skewproof
