#include "compiler/devices/host/HostDevice.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <new>
#include <ranges>
#include <utility>

#include "runtime/host/Resources.h"
#include "runtime/host/ThreadPool.h"
#include "runtime/plan/Plan.h"

namespace pipec::host {
namespace {

constexpr size_t kPieceBytes = size_t{2} << 20;

std::byte* pointerTo(rt::Address address) { return reinterpret_cast<std::byte*>(address); }

/// Calls `work(first, count)` on runs of items that together cover them all, in parallel if there are enough.
template <typename Work>
void inPieces(size_t items, size_t itemBytes, Work work) {
  size_t pieceItems = std::max<size_t>(kPieceBytes / itemBytes, 1);
  if (items == 0) return;
  if (items <= pieceItems) return work(0, items);
  ThreadPool::shared().forEach(static_cast<int64_t>((items + pieceItems - 1) / pieceItems), [&](int64_t piece) {
    size_t first = static_cast<size_t>(piece) * pieceItems;
    work(first, std::min(pieceItems, items - first));
  });
}

void copyBytes(std::byte* to, const std::byte* from, size_t bytes) {
  inPieces(bytes, 1, [&](size_t first, size_t count) { std::memcpy(to + first, from + first, count); });
}

template <typename Offset>
void checkOffsets(const rt::OffsetsCheck& check) {
  const auto offsetAt = [from = check.from](int64_t i) -> int64_t {
    return *reinterpret_cast<const Offset*>(from.address + (i * from.stride));
  };
  const auto isBad = [offsetAt, limit = check.limit](int64_t i) {
    return offsetAt(i) < std::max<int64_t>(i > 0 ? offsetAt(i - 1) : 0, 0) || offsetAt(i) > limit;
  };
  std::atomic<bool> hasBad = false;
  inPieces(check.from.count, sizeof(Offset), [&](size_t first, size_t count) {
    const auto positions = std::views::iota(static_cast<int64_t>(first), static_cast<int64_t>(first + count));
    if (std::ranges::any_of(positions, isBad)) hasBad = true;
    if (check.to == 0) return;
    std::ranges::transform(positions, reinterpret_cast<int64_t*>(check.to) + first,
                           [=](int64_t i) { return std::clamp<int64_t>(offsetAt(i), 0, check.limit); });
  });
  Word* failure = reinterpret_cast<Word*>(check.frame) + rt::kFailureSlot.id;
  if (!hasBad || *failure != 0) return;
  const int64_t position = *std::ranges::find_if(std::views::iota(int64_t{0}), isBad);
  std::ranges::copy(std::array{rt::kBadOffsets, check.input, static_cast<Word>(position),
                               static_cast<Word>(offsetAt(position)), static_cast<Word>(check.limit)},
                    failure);
}

}  // namespace

rt::Address HostDevice::allocate(size_t bytes) {
  if (!claimMemory(bytes)) return 0;
  try {
    return reinterpret_cast<rt::Address>(alone([&] { return obtain(bytes); }));
  } catch (const std::bad_alloc&) {
    returnMemory(bytes);
    return 0;
  }
}

void HostDevice::release(rt::Address block, size_t bytes) noexcept {
  if (block == 0) return;
  returnMemory(bytes);
  alone([&] { discard(pointerTo(block)); });
}

void HostDevice::fill(std::span<std::byte> bytes, std::byte value) {
  inPieces(bytes.size(), 1, [&](size_t first, size_t count) { std::fill_n(&bytes[first], count, value); });
}

void HostDevice::zero(rt::Address to, size_t bytes) { fill({pointerTo(to), bytes}, std::byte{0}); }

void HostDevice::copy(const rt::ColumnCopy& copy) {
  if (copy.rows > 1) {
    return inPieces(copy.rows, std::max<int64_t>(copy.from.count, 1) * copy.itemBytes, [&](size_t first, size_t count) {
      copyOnHost(copy, static_cast<int64_t>(first), static_cast<int64_t>(count));
    });
  }
  inPieces(copy.from.count, copy.itemBytes, [&](size_t first, size_t count) {
    const rt::Column from{copy.from.address + first * copy.from.stride, static_cast<int64_t>(count), copy.from.stride};
    rt::copyOnHost({copy.to + first * copy.toStride, copy.toStride, from, copy.itemBytes}, 0, 1);
  });
}

void HostDevice::put(std::span<const rt::WordCopy> words) {
  for (const auto& [to, bytes, from, word] : words) {
    std::memcpy(pointerTo(to), from != 0 ? reinterpret_cast<const Word*>(from) : &word, bytes);
  }
}

void HostDevice::check(const rt::OffsetsCheck& check) {
  check.itemBytes == sizeof(int64_t) ? checkOffsets<int64_t>(check) : checkOffsets<int32_t>(check);
}

void HostDevice::upload(rt::Address to, std::span<const std::byte> from) {
  copyBytes(pointerTo(to), from.data(), from.size());
}

void HostDevice::download(std::span<std::byte> to, rt::Address from) {
  copyBytes(to.data(), pointerTo(from), to.size());
}

}  // namespace pipec::host
