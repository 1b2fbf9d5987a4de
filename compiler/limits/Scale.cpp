#include "compiler/limits/Scale.h"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

namespace pipec::limits {

int64_t scaled(int64_t limit) {
  constexpr int64_t kMostScale = 1000;
  const char* variable = std::getenv("PIPEC_LIMIT_SCALE");
  const std::string_view text = variable && *variable ? variable : "1";
  int64_t scale = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), scale);
  if (error != std::errc() || end != text.end() || scale < 1 || scale > kMostScale) {
    throw std::invalid_argument(
        fmt::format("PIPEC_LIMIT_SCALE: expected a whole number from 1 to {}, found `{}`", kMostScale, text));
  }
  return limit * scale;
}

}  // namespace pipec::limits
