#include "tools/python/native/Blocks.h"

#include <algorithm>
#include <new>
#include <stdexcept>

namespace pipec::python {
namespace {

constexpr size_t kMostIdleBlocks = 32;
constexpr size_t kLargestIdleBytes = 256 << 10;

}  // namespace

Blocks::Blocks(Object allocate, int gpu, bool keeps) : allocate_(std::move(allocate)), gpu_(gpu), keeps_(keeps) {
  idle_.reserve(kMostIdleBlocks + 1);
}

rt::Block Blocks::lend(size_t bytes) {
  const Table::iterator block = obtain(bytes);
  return {&block->first, [this, block](const rt::Address*) { reclaim(block); }};
}

Blocks::Table::iterator Blocks::obtain(size_t bytes) {
  auto block = held_.end();
  const auto idle = std::ranges::find(idle_, bytes, [](Table::iterator kept) { return kept->second.bytes; });
  if (idle != idle_.end()) {
    block = *idle;
    idle_.erase(idle);
    return block;
  }
  withGil([&] {
    auto [owner, address] = allocate(bytes);
    block = held_.emplace(address, Block{std::move(owner), bytes}).first;
  });
  if (block == held_.end()) throw std::bad_alloc();
  return block;
}

void Blocks::reclaim(Table::iterator block) noexcept {
  if (keepsAll_) return;
  if (keeps_ && !block->second.isShared && block->second.bytes <= kLargestIdleBytes) {
    idle_.push_back(block);
    if (idle_.size() <= kMostIdleBlocks) return;
    block = idle_.front();
    idle_.erase(idle_.begin());
  }
  withGil([&] { held_.erase(block); });
}

std::pair<Object, rt::Address> Blocks::allocate(size_t bytes) {
  throwIfRaised();
  const Object pair = own(PyObject_CallFunction(allocate_.get(), "ni", static_cast<Py_ssize_t>(bytes), gpu_));
  PyObject* owner = nullptr;
  unsigned long long address = 0;
  unpack(pair.get(), "OK", &owner, &address);
  return {share(owner), address};
}

Object Blocks::locate(const void* column, int64_t count) {
  // The runtime allocates nothing for an empty column.
  if (count == 0) return build("Oii", allocate(0).first.get(), 0, 0);
  const auto address = reinterpret_cast<rt::Address>(column);
  auto block = held_.upper_bound(address);
  if (block == held_.begin() || address - (--block)->first >= block->second.bytes) {
    throw std::logic_error("an output is not in the allocator's memory");
  }
  block->second.isShared = true;
  return build("OnL", block->second.owner.get(), static_cast<Py_ssize_t>(address - block->first),
               static_cast<long long>(count));
}

}  // namespace pipec::python
