#include "runtime/values/Joiner.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>
#include <tuple>

#include "runtime/host/Resources.h"

namespace pipec::rt {
namespace {

/// Faults on small pages would take much of the time to fill such a block.
constexpr size_t kLargeBlockBytes = 4 << 20;
/// On the estimate of what is still to come.
constexpr double kMargin = 1.125;

}  // namespace

void Joiner::addParts(const Type& type, bool inArray) {
  if (type.hasLength() && inArray) {
    parts_.push_back({{Scalar::I64, false}, Role::Width});
  } else if (type.isArray() && inArray) {
    static constexpr int64_t kStart = 0;
    parts_.push_back({{Scalar::I64, true}, Role::Offsets});
    parts_.back().append({reinterpret_cast<const std::byte*>(&kStart), 1, sizeof kStart});
  } else if (type.isArray() || type.kind == Type::Kind::Scalar) {
    parts_.push_back({{type.isArray() ? Scalar::I64 : type.scalar, inArray}, Role::Other});
  }
  for (const Type& part : type.parts) addParts(part, inArray || type.isArray());
}

bool Joiner::Part::tryToHold(size_t bytes) {
  auto* grown = static_cast<std::byte*>(std::realloc(data.get(), bytes));
  if (!grown) return false;
  std::ignore = data.release();
  data.reset(grown);
  room = bytes;
  // Advice on less than all of a block's pages would split its mapping, which could then not be moved.
  if (bytes >= kLargeBlockBytes) {
    const size_t before = reinterpret_cast<uintptr_t>(grown) % sysconf(_SC_PAGESIZE);
    madvise(grown - before, before + malloc_usable_size(grown), MADV_HUGEPAGE);
  }
  return true;
}

void Joiner::Part::append(const HostColumn& items, double share) {
  const int64_t known = count;
  const int64_t skipped = role == Role::Offsets && known > 0;
  const size_t used = known * bytesOf(leaf.scalar);
  const size_t added = (items.count - skipped) * bytesOf(leaf.scalar);
  if (!host::claimMemory(added)) throw std::bad_alloc();
  // The copy below touches it at once, and from then on the system counts it.
  host::returnMemory(added);
  if (used + added > room) {
    const size_t least = std::max(used + added + used / 2, kMinColumnBytes);
    const auto likely = static_cast<size_t>(static_cast<double>(used + added) * (1 + kMargin * (1 / share - 1)));
    if (!(likely > least && tryToHold(likely)) && !tryToHold(least)) throw std::bad_alloc();
  }
  copyItems({data.get() + used, added}, items, skipped, bytesOf(leaf.scalar));
  count += items.count - skipped;
  auto* offsets = reinterpret_cast<int64_t*>(data.get());
  for (int64_t i = known; skipped > 0 && i < count; ++i) offsets[i] += offsets[known - 1];
}

void Joiner::add(const HostValue& chunk, double share) {
  for (size_t i = 0; i < parts_.size(); ++i) {
    if (const auto* column = std::get_if<HostColumn>(&chunk[i])) {
      parts_[i].append(*column, share);
    } else {
      const auto word = static_cast<int64_t>(std::get<Word>(chunk[i]));
      // A chunk with no rows may not know their width.
      parts_[i].count = parts_[i].role == Role::Width ? std::max(parts_[i].count, word) : parts_[i].count + word;
    }
  }
}

HostValue Joiner::take() && {
  HostValue value;
  for (auto& [leaf, role, count, room, data] : parts_) {
    if (leaf.column) {
      value.emplace_back(HostColumn{data.get(), count, bytesOf(leaf.scalar), std::move(data)});
    } else {
      value.emplace_back(static_cast<Word>(count));
    }
  }
  return value;
}

}  // namespace pipec::rt
