#include "runtime/Workspace.h"

#include <algorithm>
#include <limits>

#include "runtime/Error.h"

namespace pipec::rt {
namespace {

// A GPU's cache line, so that counters in neighbouring columns do not contend.
constexpr size_t kAlignment = 128;
// Beyond this, a memset of its own costs a column little next to the kernel that uses it.
constexpr size_t kMaxZeroedTogether = 4 << 20;

size_t aligned(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

}  // namespace

struct Workspace::Storage {
  Storage(DeviceColumn column, uint32_t itemBytes, PeakMeter* meter)
      : column(std::move(column)), itemBytes(itemBytes), meter(meter) {
    if (meter) meter->add(this->column.address, this->column.count * itemBytes);
  }
  Storage(const Storage&) = delete;
  ~Storage() {
    if (meter) meter->remove(column.address);
  }

  DeviceColumn column;
  uint32_t itemBytes;
  PeakMeter* meter;  ///< Null unless the run allocated the column.
};

Workspace::Workspace(Device& device, const Plan& plan)
    : device_(device),
      frameBytes_(plan.slots * sizeof(Word)),
      pool_(std::make_shared<MemoryPool>(device)),
      buffers_(plan.buffers) {
  Block nothing = allocateBlock(device, kMinColumnBytes);
  device.zero(*nothing, kMinColumnBytes);
  empty_ = {{*nothing, 0, 0}, nothing};
}

void Workspace::begin() {
  end();
  zeroedBytes_ = std::max(zeroedWanted_, frameBytes_);
  zeroedWanted_ = frameBytes_;
  zeroed_ = pool_->take(zeroedBytes_);
  device_.zero(*zeroed_, zeroedBytes_);
  meter_.restart();
  meter_.add(frame(), frameBytes_);
}

void Workspace::end() {
  std::ranges::fill(buffers_, nullptr);
  outputs_.clear();
  zeroed_.reset();
}

const DeviceColumn& Workspace::column(Buffer buffer) const {
  return buffers_[buffer.id] ? buffers_[buffer.id]->column : empty_;
}

void Workspace::bindInput(Buffer buffer, DeviceColumn column, uint32_t itemBytes) {
  buffers_[buffer.id] = column.count > 0 ? std::make_shared<Storage>(std::move(column), itemBytes, nullptr)
                                         : makeStorage(0, itemBytes, false);
}

void Workspace::allocate(Buffer buffer, int64_t count, uint32_t itemBytes, bool zeroed) {
  free(buffer);
  buffers_[buffer.id] = makeStorage(count, itemBytes, zeroed);
}

void Workspace::detach(Buffer buffer) {
  std::shared_ptr<Storage>& storage = buffers_[buffer.id];
  if (column(buffer).count == 0 || (storage->meter && storage.use_count() == 1)) return;
  std::shared_ptr<Storage> copy = makeStorage(storage->column.count, storage->itemBytes, false);
  device_.copy(copy->column.address, storage->column, storage->itemBytes);
  storage = std::move(copy);
}

size_t Workspace::peakTemporaryBytes() const {
  std::vector<Address> outputs;
  for (const std::shared_ptr<Storage>& output : outputs_) {
    if (output) outputs.push_back(output->column.address);
  }
  return meter_.peakWithout(outputs);
}

std::shared_ptr<Workspace::Storage> Workspace::makeStorage(int64_t count, uint32_t itemBytes, bool zeroed) {
  if (count <= 0) {
    return std::make_shared<Storage>(DeviceColumn{{empty_.address, 0, itemBytes}, empty_.owner}, itemBytes, nullptr);
  }
  if (count > std::numeric_limits<int64_t>::max() / itemBytes) {
    throw Error(Error::Kind::Memory, "out of memory: no device has room for " + std::to_string(count) + " items of " +
                                         std::to_string(itemBytes) + " bytes");
  }
  size_t bytes = count * itemBytes;
  Block block = zeroed ? takeZeroed(bytes) : pool_->take(bytes);
  return std::make_shared<Storage>(DeviceColumn{{*block, count, itemBytes}, block}, itemBytes, &meter_);
}

Block Workspace::takeZeroed(size_t bytes) {
  size_t offset = aligned(zeroedWanted_);
  if (offset + bytes <= kMaxZeroedTogether) {
    zeroedWanted_ = offset + aligned(bytes);
    if (zeroedWanted_ <= zeroedBytes_) {
      auto part = std::make_shared<std::pair<Address, Block>>(*zeroed_ + offset, zeroed_);
      return {part, &part->first};
    }
  }
  Block block = pool_->take(bytes);
  device_.zero(*block, bytes);
  return block;
}

}  // namespace pipec::rt
