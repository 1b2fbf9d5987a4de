#include "runtime/machine/Workspace.h"

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>
#include <utility>

#include "runtime/plan/Residence.h"

namespace pipec::rt {
namespace {

// A GPU's cache line, so that counters in neighbouring columns do not contend.
constexpr size_t kAlignment = 128;
// Beyond this, a memset of its own costs a column little next to the kernel that uses it.
constexpr size_t kMaxZeroedTogether = 4 << 20;

size_t aligned(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

}  // namespace

uint32_t slotsWithOutputs(const Plan& plan, uint32_t outputLeaves) {
  const auto hasResident = [](const Instruction& op) {
    const auto* loop = std::get_if<Loop>(&op);
    return loop && loop->resident;
  };
  return plan.slots + (std::ranges::any_of(plan.instructions(), hasResident) ? outputLeaves : 0);
}

Workspace::Workspace(Device& device, const Plan& plan, uint32_t outputLeaves, Placer* placer)
    : device_(device),
      placer_(placer),
      firstOutput_(plan.buffers),
      frameBytes_(slotsWithOutputs(plan, outputLeaves) * sizeof(Word)),
      pool_(device),
      buffers_(size_t{plan.buffers} + outputLeaves + 1),
      storages_(buffers_.size()),
      meter_(buffers_.size() + 1) {
  for (Storage& storage : storages_) unused_.push_back(&storage);
  const Block block = allocateBlock(device, kAlignment + frameBytes_);
  device.zero(*block, kAlignment + frameBytes_);
  empty_ = {{*block, 0, 0}, block};
}

void Workspace::begin(bool recorded) {
  end();
  if (recorded) pool_.beginRecording();
  zeroedBytes_ = std::exchange(zeroedWanted_, 0);
  meter_.restart();
  meter_.add(frame(), frameBytes_);
}

void Workspace::end() {
  for (uint32_t buffer = 0; buffer < buffers_.size(); ++buffer) free({buffer});
  zeroed_.reset();
  pool_.endRecording();
}

Address Workspace::frame() const { return empty_.address + kAlignment; }

const DeviceColumn& Workspace::column(Buffer buffer) const {
  return buffers_[buffer.id] ? buffers_[buffer.id]->column : empty_;
}

bool Workspace::holds(Buffer buffer, uint32_t itemBytes) const {
  return column(buffer).count == 0 || buffers_[buffer.id]->itemBytes == itemBytes;
}

void Workspace::borrow(Buffer buffer, DeviceColumn column, uint32_t itemBytes) {
  if (column.count <= 0) column = {{empty_.address, 0, itemBytes}, empty_.owner};
  store(buffer, std::move(column), itemBytes, Origin::Borrowed);
}

void Workspace::allocate(Buffer buffer, int64_t count, uint32_t itemBytes, bool zeroed) {
  if (count <= 0) return borrow(buffer, {}, itemBytes);
  free(buffer);
  if (count > std::numeric_limits<int64_t>::max() / itemBytes) {
    throw Error(Error::Kind::Memory, "out of memory: no device has room for " + std::to_string(count) + " items of " +
                                         std::to_string(itemBytes) + " bytes");
  }
  const size_t bytes = count * itemBytes;
  if (const Address placed = placer_ ? placer_->place(buffer, bytes) : 0) {
    store(buffer, {{placed, count, itemBytes}, nullptr}, itemBytes, Origin::Placer);
  } else if (DeviceColumn part = zeroed ? takeZeroed(count, itemBytes) : DeviceColumn{}; part.address != 0) {
    return store(buffer, std::move(part), itemBytes, Origin::Pool);
  } else {
    if (bytes > cap) throw ArrayTooLarge(bytes);
    Block block = pool_.take(bytes);
    store(buffer, {{*block, count, itemBytes}, std::move(block)}, itemBytes, Origin::Pool);
  }
  if (zeroed) device_.zero(column(buffer).address, bytes);
}

void Workspace::detach(Buffer buffer) {
  const Storage* storage = buffers_[buffer.id];
  if (column(buffer).count > 0 && (storage->origin == Origin::Borrowed || storage->names > 1)) duplicate(buffer);
}

void Workspace::pack(Buffer buffer) {
  const Column& items = column(buffer);
  if (items.count > 0 && (items.stride != buffers_[buffer.id]->itemBytes || items.address % 16 != 0)) duplicate(buffer);
}

void Workspace::own(Buffer buffer) {
  const Storage* storage = buffers_[buffer.id];
  if (column(buffer).count > 0 && (storage->origin != Origin::Pool || storage->names > 1)) duplicate(buffer);
}

void Workspace::unborrow(Buffer buffer) {
  if (column(buffer).count > 0 && buffers_[buffer.id]->origin == Origin::Borrowed) duplicate(buffer);
}

void Workspace::pack() {
  for (uint32_t id = 0; id < firstOutput_; ++id) {
    if (column({id}).count > 0 && column({id}).stride != buffers_[id]->itemBytes) duplicate({id});
  }
}

int64_t Workspace::columnsInPool() const {
  return std::count_if(buffers_.begin(), buffers_.begin() + firstOutput_,
                       [](const Storage* storage) { return storage && storage->origin != Origin::Borrowed; });
}

void Workspace::describe(std::span<Word> words) const {
  for (uint32_t id = 0; id < firstOutput_; ++id) {
    const Column& own = column({id});
    const Storage* storage = buffers_[id];
    const bool isOwn = storage && storage->origin != Origin::Borrowed && storage->names == 1;
    std::ranges::copy(std::array{own.address, Word(own.count), Word(own.stride), ResidentWords::originOf({id}, isOwn)},
                      &words[size_t{id} * ResidentWords::kFields]);
  }
}

void Workspace::adopt(std::span<const Word> words) {
  const auto field = [&](uint32_t id, ResidentWords::Field which) {
    return words[(size_t{id} * ResidentWords::kFields) + which];
  };
  const auto isNew = [&](uint32_t id) {
    return field(id, ResidentWords::kCount) > 0 && field(id, ResidentWords::kOrigin) == ResidentWords::kMadeHere;
  };
  described_.assign(buffers_.begin(), buffers_.begin() + firstOutput_);
  for (Storage* storage : described_) {
    if (storage) ++storage->names;
  }
  for (uint32_t id = 0; id < firstOutput_; ++id) {
    const Word origin = ResidentWords::bufferIdOf(field(id, ResidentWords::kOrigin));
    assign({id}, field(id, ResidentWords::kCount) > 0 && origin < firstOutput_ ? described_[origin] : nullptr);
  }
  for (Storage* storage : described_) release(storage);

  const auto addressOf = [&](uint32_t id) { return field(id, ResidentWords::kAddress); };
  for (const uint32_t id : std::views::iota(0U, firstOutput_) | std::views::filter(isNew)) {
    if (const uint32_t first = *std::ranges::find(std::views::iota(0U), addressOf(id), addressOf); first < id) {
      share({id}, {first});
      continue;
    }
    const Column made{addressOf(id), static_cast<int64_t>(field(id, ResidentWords::kCount)),
                      static_cast<int64_t>(field(id, ResidentWords::kStride))};
    allocate({id}, made.count, made.stride, false);
    device_.copy({column({id}).address, made.stride, made, made.stride});
  }
}

size_t Workspace::peakTemporaryBytes() {
  outputs_.clear();
  for (uint32_t buffer = firstOutput_; buffer < spareBuffer().id; ++buffer)
    outputs_.push_back(column({buffer}).address);
  return meter_.peakWithout(outputs_);
}

void Workspace::store(Buffer buffer, DeviceColumn column, uint32_t itemBytes, Origin origin) {
  free(buffer);
  Storage& storage = *unused_.back();
  unused_.pop_back();
  storage = {std::move(column), itemBytes, origin};
  assign(buffer, &storage);
  if (origin != Origin::Borrowed) meter_.add(storage.column.address, storage.bytes());
}

void Workspace::assign(Buffer buffer, Storage* storage) {
  if (storage) ++storage->names;
  release(std::exchange(buffers_[buffer.id], storage));
}

void Workspace::release(Storage* old) {
  if (!old || --old->names > 0) return;
  if (old->origin != Origin::Borrowed) meter_.remove(old->column.address);
  if (old->origin == Origin::Placer) placer_->vacate(old->column.address, old->bytes());
  old->column.owner.reset();
  unused_.push_back(old);
}

void Workspace::duplicate(Buffer buffer) {
  share(spareBuffer(), buffer);
  const Storage& from = *buffers_[buffer.id];
  allocate(buffer, from.column.count, from.itemBytes, false);
  device_.copy({column(buffer).address, from.itemBytes, from.column, from.itemBytes});
  free(spareBuffer());
}

DeviceColumn Workspace::takeZeroed(int64_t count, uint32_t itemBytes) {
  const size_t offset = zeroedWanted_;
  const size_t bytes = count * itemBytes;
  if (offset + bytes > kMaxZeroedTogether) return {};
  zeroedWanted_ += aligned(bytes);
  if (zeroedWanted_ > zeroedBytes_) return {};
  if (!zeroed_) {
    zeroed_ = pool_.take(zeroedBytes_);
    device_.zero(*zeroed_, zeroedBytes_);
  }
  return {{*zeroed_ + offset, count, itemBytes}, zeroed_};
}

}  // namespace pipec::rt
