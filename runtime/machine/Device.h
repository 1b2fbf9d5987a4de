// What a plan needs from a GPU, the simulator or the CPU. Work happens in the order it is asked for.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "runtime/machine/Transfers.h"

namespace pipec::rt {

/// One queue of work. A GPU has one for each call, and any thread may release a block of any at any time.
class Device {
 public:
  virtual ~Device() = default;

  /// `gpu`, `sim` or `cpu`.
  virtual std::string_view kind() const = 0;
  /// Whether kernels can read the host's own memory, so that inputs need no upload.
  virtual bool sharesHostMemory() const = 0;

  /// At least 16-byte aligned, or 0 if there is not that much memory.
  virtual Address allocate(size_t bytes) = 0;
  /// Work already asked for may still use the block.
  virtual void release(Address block, size_t bytes) noexcept = 0;

  virtual void zero(Address to, size_t bytes) = 0;
  virtual void copy(const ColumnCopy& copy) = 0;
  /// From the host's memory to a dense column, in one row. Waits for that.
  virtual void gather(const ColumnCopy& copy) = 0;
  virtual void put(std::span<const WordCopy> words) = 0;
  virtual void check(const OffsetsCheck& check) = 0;
  virtual void upload(Address to, std::span<const std::byte> from) = 0;
  /// Both wait for all earlier work.
  virtual void download(std::span<std::byte> to, Address from) = 0;
  virtual void finish() {}

  /// Finishes the work so far, which is never recorded, and joins a stream of the caller's for the rest.
  virtual void join(void* /*stream*/) {}
  /// The same, where the work so far is known to be done. Its stream may be gone.
  virtual void moveTo(void* /*stream*/) {}
  /// Whether work is now being recorded instead of done.
  virtual bool isRecording() const { return false; }

  /// The milliseconds that the device spends on what `ask` asks of it. Waits for that.
  virtual double time(const std::function<void()>& ask) {
    const auto start = std::chrono::steady_clock::now();
    ask();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
};

struct Grid {
  int64_t blocks;
  uint32_t threads = 1;      ///< Of a block.
  uint32_t sharedBytes = 0;  ///< Of a block.
  /// The other two dimensions, which only a GPU is given.
  struct {
    uint32_t blocksY = 1, blocksZ = 1, threadsY = 1, threadsZ = 1;
  } layers = {};
};

/// A plan's kernels, loaded on a device and numbered as in the plan.
class Kernels {
 public:
  virtual ~Kernels() = default;

  /// How many blocks run at once. Float results may depend on it, so it is the same on every run.
  virtual int64_t residency(uint32_t kernel) = 0;
  virtual void launch(uint32_t kernel, Grid grid, std::span<const Word> arguments) = 0;
};

/// Empty rows with a width take no memory, so an output could have more than anyone can list. This refuses as many as
/// would be refused if they had offsets.
void requireRoomForRows(int64_t rows);

/// Copies only what the device cannot read where it is. The result must not outlive the device.
DeviceColumn upload(Device& device, HostColumn column, int64_t itemBytes);
DeviceValue upload(Device& device, const Type& type, const HostValue& value);

/// Packs the column's items into `to`.
void download(Device& device, std::span<std::byte> to, const Column& column, int64_t itemBytes);
/// On a device that shares the host's memory nothing is copied, so the result must not outlive the device.
HostColumn download(Device& device, const DeviceColumn& column, int64_t itemBytes);
/// The same, with each column cut to the items that the value's lengths and offsets reach.
HostValue download(Device& device, const Type& type, const DeviceValue& value);

}  // namespace pipec::rt
