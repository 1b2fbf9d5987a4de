#include "compiler/check/eval/Survey.h"

#include <algorithm>

namespace pipec::checker {

void Survey::note(Range name, const Value& value) {
  constexpr size_t kMostTypes = 4;
  if (!covers(*name.source)) return;
  std::vector<Type>& known = types_[name.begin];
  if (known.size() == kMostTypes) return;
  Type type = value.type();
  const auto isSame = [&](const Type& other) { return other == type && other.text == type.text; };
  if (std::ranges::none_of(known, isSame)) known.push_back(std::move(type));
}

std::span<const Type> Survey::typesAt(uint32_t offset) const {
  const auto found = types_.find(offset);
  return found == types_.end() ? std::span<const Type>() : found->second;
}

}  // namespace pipec::checker
