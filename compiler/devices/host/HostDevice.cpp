#include "compiler/devices/host/HostDevice.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "runtime/host/Resources.h"
#include "runtime/host/ThreadPool.h"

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

void gather(std::byte* to, const std::byte* from, size_t count, int64_t stride, size_t itemBytes) {
  auto loop = [=](size_t size) {
    for (size_t i = 0; i < count; ++i) std::memcpy(to + i * size, from + static_cast<int64_t>(i) * stride, size);
  };
  // A constant size turns the call to `memcpy` into one move.
  switch (itemBytes) {
    case 1: return loop(1);
    case 2: return loop(2);
    case 4: return loop(4);
    case 8: return loop(8);
    default: return loop(itemBytes);
  }
}

}  // namespace

rt::Address HostDevice::allocate(size_t bytes) {
  if (!claimMemory(bytes)) return 0;
  try {
    return reinterpret_cast<rt::Address>(obtain(bytes));
  } catch (const std::bad_alloc&) {
    returnMemory(bytes);
    return 0;
  }
}

void HostDevice::release(rt::Address block, size_t bytes) noexcept {
  if (block == 0) return;
  returnMemory(bytes);
  discard(pointerTo(block));
}

void HostDevice::fill(std::span<std::byte> bytes, std::byte value) {
  inPieces(bytes.size(), 1, [&](size_t first, size_t count) { std::fill_n(&bytes[first], count, value); });
}

void HostDevice::zero(rt::Address to, size_t bytes) { fill({pointerTo(to), bytes}, std::byte{0}); }

void HostDevice::copy(rt::Address to, const rt::Column& from, size_t itemBytes) {
  auto items = static_cast<size_t>(from.count);
  const std::byte* source = pointerTo(from.address);
  if (from.stride == static_cast<int64_t>(itemBytes)) return copyBytes(pointerTo(to), source, items * itemBytes);
  inPieces(items, itemBytes, [&](size_t first, size_t count) {
    gather(pointerTo(to) + first * itemBytes, source + static_cast<int64_t>(first) * from.stride, count, from.stride,
           itemBytes);
  });
}

void HostDevice::upload(rt::Address to, std::span<const std::byte> from) {
  copyBytes(pointerTo(to), from.data(), from.size());
}

void HostDevice::download(std::span<std::byte> to, rt::Address from) {
  copyBytes(to.data(), pointerTo(from), to.size());
}

}  // namespace pipec::host
