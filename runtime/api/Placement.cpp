#include "runtime/api/Placement.h"

#include <algorithm>

namespace pipec::rt {
namespace {

// What kernels assume of the columns that a plan allocates.
constexpr size_t kVectorBytes = 16;
// A GPU's cache line, so that a warp's accesses straddle no more lines than they must.
constexpr size_t kLineBytes = 128;

size_t toLine(size_t bytes) { return (bytes + kLineBytes - 1) / kLineBytes * kLineBytes; }

Address placeWith(const Allocator& allocator, size_t bytes) {
  void* block = allocator.allocate(allocator.user, bytes, allocator.stream);
  if (!block) {
    throw Error(Error::Kind::Memory, "out of memory: the allocator refused " + std::to_string(bytes) + " bytes");
  }
  const auto address = reinterpret_cast<Address>(block);
  if (address % kVectorBytes == 0) return address;
  allocator.deallocate(allocator.user, block, bytes, allocator.stream);
  throw Error(Error::Kind::Call, "the allocator gave a block that is not aligned to 16 bytes");
}

}  // namespace

void Placement::begin(const TempSource& source) {
  source_ = source;
  highWater_ = 0;
  written_.clear();
}

size_t Placement::blockBytesNeeded() const { return highWater_ + kLineBytes; }

Address Placement::place(Buffer buffer, size_t bytes) {
  if (const int32_t leaf = program_.leafFedBy(buffer); leaf != Program::kNoLeaf) {
    const Binding& output = bindings_[leaf];
    // Only the pool's memory can be handed over to the caller.
    if (!output.isSet) return 0;
    if (claim(output, bytes)) return output.column.address;
  }
  if (const auto* block = std::get_if<TempBlock>(&source_)) return placeInBlock(*block, bytes);
  if (const auto* allocator = std::get_if<Allocator>(&source_)) return placeWith(*allocator, bytes);
  return 0;
}

Address Placement::claimDestination(uint32_t leaf) {
  const int32_t own = program_.interface().firstOutputLeaf() + static_cast<int32_t>(leaf);
  const Binding& output = bindings_[own];
  if (!output.isSet || output.overlapsInput || output.column.address % output.itemBytes != 0) return 0;
  written_.push_back(own);
  return output.column.address;
}

void Placement::vacate(Address address, size_t bytes) noexcept {
  if (std::erase(claimed_, address) > 0) return;
  if (const auto* block = std::get_if<TempBlock>(&source_)) {
    std::erase_if(extents_, [&](const Extent& extent) { return toLine(block->address) + extent.start == address; });
  } else if (const auto* allocator = std::get_if<Allocator>(&source_)) {
    allocator->deallocate(allocator->user, reinterpret_cast<void*>(address), bytes, allocator->stream);
  }
}

/// A loop may make a column for an output while the one from its last round is still there.
bool Placement::claim(const Binding& output, size_t bytes) {
  const Column& room = output.column;
  const bool suits = room.stride == output.itemBytes && room.address % kVectorBytes == 0 &&
                     bytes <= static_cast<size_t>(room.count * output.itemBytes);
  if (!suits || output.overlapsInput || std::ranges::count(claimed_, room.address) > 0) return false;
  claimed_.push_back(room.address);
  return true;
}

/// In the first gap that fits, which depends on nothing but the sizes, so that a dry run foretells a real one.
Address Placement::placeInBlock(const TempBlock& block, size_t bytes) {
  size_t start = 0;
  auto next = extents_.begin();
  for (; next != extents_.end() && next->start - start < bytes; ++next) start = next->end;
  const size_t end = start + toLine(bytes);
  highWater_ = std::max(highWater_, end);
  const size_t skipped = toLine(block.address) - block.address;
  if (end < start || skipped > block.bytes || end > block.bytes - skipped) {
    throw BlockTooSmall(block.bytes, "at least " + std::to_string(blockBytesNeeded()));
  }
  extents_.insert(next, {start, end});
  return block.address + skipped + start;
}

}  // namespace pipec::rt
