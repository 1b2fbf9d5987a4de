// Finds the word that a misspelt one was meant to be.
#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace pipec {

/// The first of the nearest candidates, if it is within a slip or so of the word. Case and underscores cost nothing.
/// The word itself is never the answer.
std::optional<std::string_view> closestSpelling(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace pipec
