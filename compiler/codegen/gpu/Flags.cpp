#include "compiler/codegen/gpu/Flags.h"

#include "compiler/codegen/gpu/Span.h"

namespace pipec::codegen {

void Flags::pack(ir::Value flag) {
  const auto [entry, isNew] = words_.try_emplace(flag);
  const std::span<Span::Item> all = span_.items();
  for (size_t first = 0; isNew && first < all.size(); first += kBits) {
    const std::span<Span::Item> items = all.subspan(first, std::min<size_t>(kBits, all.size() - first));
    Value word = k_.u32(0);
    for (uint32_t bit = 0; bit < items.size(); ++bit)
      word = select(items[bit].active & items[bit].values[flag], word | (1U << bit), word);
    if (knownTruth(items[0].values[flag])) {
      entry->second.push_back(word);
      continue;
    }
    entry->second.push_back(word = k_.opaque(word));
    for (uint32_t bit = 0; bit < items.size(); ++bit) items[bit].values.bind(flag, (word & (1U << bit)) != 0);
  }
}

Value Flags::inRun(ir::Value flag, int stripe) {
  pack(flag);
  const auto run = std::ssize(span_.stripe(stripe));
  return words_.at(flag)[stripe * run / kBits] & (((int64_t{1} << run) - 1) << (stripe * run % kBits));
}

}  // namespace pipec::codegen
