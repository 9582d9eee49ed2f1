#include "common/suggestion.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

namespace skewproof {
namespace {

constexpr size_t kMostListed = 12;

size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const bool same = absl::ascii_tolower(letter) == absl::ascii_tolower(to[i - 1]);
      const size_t best = std::min({row[i] + 1, row[i - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

// Two swapped letters count as two edits.
bool IsClose(std::string_view name, std::string_view candidate) {
  const size_t length = std::max(name.size(), candidate.size());
  return EditDistance(name, candidate) <= std::max<size_t>(2, length / 3);
}

}  // namespace

std::string NearestName(std::string_view name, std::span<const std::string> candidates) {
  std::string nearest;
  size_t fewest = SIZE_MAX;
  for (const std::string& candidate : candidates) {
    if (const size_t edits = EditDistance(name, candidate); edits < fewest) {
      fewest = edits;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string Suggestion(std::string_view name, std::span<const std::string> candidates) {
  if (candidates.empty()) return {};
  const std::string nearest = NearestName(name, candidates);
  if (IsClose(name, nearest)) return fmt::format(" Did you mean `{}`?", nearest);
  const std::set<std::string_view> names(candidates.begin(), candidates.end());
  if (names.size() > kMostListed) return fmt::format(" The nearest name is `{}`.", nearest);
  return fmt::format(" There {} `{}`.", names.size() == 1 ? "is only" : "are",
                     fmt::join(names, "`, `"));
}

}  // namespace skewproof
