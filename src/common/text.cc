#include "common/text.h"

#include <fmt/format.h>

#include <array>

#include "common/controls.h"

namespace skewproof {

std::string FormatBytes(int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, kUnits[unit]);
}

std::string FormatCount(int64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string EscapeControls(std::string_view text) {
  return ReplaceControls(text, [](char32_t control) -> std::string {
    if (control == '\n') return "\\n";
    if (control == '\t') return "\\t";
    if (control > 0xFF) return UnicodeEscape(control);
    return fmt::format("\\x{:02x}", static_cast<uint32_t>(control));
  });
}

}  // namespace skewproof
