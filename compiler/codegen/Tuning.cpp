#include "compiler/codegen/Tuning.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringRef.h>

#include <stdexcept>

namespace pipec::codegen {

Tuning::Tuning(std::span<const std::string> overrides) : unclaimed_(overrides.begin(), overrides.end()) {
  if (unclaimed_.empty()) return;
  const std::string_view name = llvm::StringRef(unclaimed_[0]).split('=').first;
  throw std::invalid_argument(fmt::format("there is no tuning `{}`; there are {}", name, fmt::join(names_, ", ")));
}

int64_t Tuning::knob(std::string_view name, int64_t value, KnobRange range) {
  names_.push_back(name);
  const auto isOwn = [&](llvm::StringRef text) { return std::string_view(text.split('=').first) == name; };
  for (const llvm::StringRef text : unclaimed_) {
    if (!isOwn(text)) continue;
    const llvm::StringRef digits = text.split('=').second;
    const auto [least, most, multipleOf] = range;
    if (digits.getAsInteger(10, value) || value < least || value > most || value % multipleOf != 0) {
      const std::string kind = multipleOf == 1 ? "whole number" : fmt::format("multiple of {}", multipleOf);
      throw std::invalid_argument(
          fmt::format("the tuning `{}` must be a {} from {} to {}, not `{}`", name, kind, least, most, digits.str()));
    }
  }
  std::erase_if(unclaimed_, isOwn);
  return value;
}

}  // namespace pipec::codegen
