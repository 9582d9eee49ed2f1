#pragma once

// Help with a name that is not known.

#include <span>
#include <string>
#include <string_view>

namespace skewproof {

/// The candidate fewest edits away from `name`, ignoring case; empty when there are none.
std::string NearestName(std::string_view name, std::span<const std::string> candidates);

/// A sentence to follow an error's, after a space: " Did you mean `x`?" if a candidate is close to
/// `name`, else a list of the candidates if there are few, else the nearest. Empty with none.
std::string Suggestion(std::string_view name, std::span<const std::string> candidates);

}  // namespace skewproof
