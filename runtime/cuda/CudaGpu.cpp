#include "runtime/cuda/CudaGpu.h"

#include <cstring>

#include "runtime/values/Error.h"

namespace pipec::rt::cuda {
namespace {

// Enough for a frame, whose download ends every run and is quicker into pinned memory.
constexpr size_t kPinnedBytes = 64 << 10;

std::unique_ptr<OpaqueEvent, Status (*)(Event)> makeEvent() {
  Event event = nullptr;
  check(driver().cuEventCreate(&event, 0), "time the GPU");
  return {event, driver().cuEventDestroy};
}

}  // namespace

CudaGpu::CudaGpu(GpuContext context, std::shared_ptr<const Movers> movers)
    : context_(std::move(context)), movers_(std::move(movers)) {
  const ContextScope scope = context_.enter();
  cuda::check(driver().cuStreamCreate(&stream_, kStreamNonBlocking), "create a stream");
  ownStream_ = context_.own(stream_, driver().cuStreamDestroy);
}

void CudaGpu::join(void* stream) {
  const ContextScope scope = context_.enter();
  const CaptureExemption exemption;
  wait();
  stream_ = static_cast<Stream>(stream);
  ownStream_.reset();
}

bool CudaGpu::isRecording() const {
  const ContextScope scope = context_.enter();
  CaptureStatus status = CaptureStatus::None;
  cuda::check(driver().cuStreamIsCapturing(stream_, &status), "use the stream");
  return status != CaptureStatus::None;
}

Address CudaGpu::allocate(size_t bytes) {
  const ContextScope scope = context_.enter();
  const CaptureExemption exemption;
  Address block = 0;
  const Status status = driver().cuMemAlloc(&block, bytes);
  if (status == Status::OutOfMemory) return 0;
  cuda::check(status, "allocate on the GPU");
  return block;
}

void CudaGpu::zero(Address to, size_t bytes) {
  const ContextScope scope = context_.enter();
  cuda::check(driver().cuMemsetD8Async(to, 0, bytes, stream_), "clear memory on the GPU");
}

void CudaGpu::copy(const ColumnCopy& copy) {
  if (copy.toStride == copy.itemBytes && copy.from.stride == copy.itemBytes) {
    const ContextScope scope = context_.enter();
    return cuda::check(
        driver().cuMemcpyDtoDAsync(copy.to, copy.from.address, copy.from.count * copy.itemBytes, stream_),
        "copy on the GPU");
  }
  movers().copy(copy, stream_);
}

void CudaGpu::gather(const ColumnCopy& copy) {
  HostColumn items{reinterpret_cast<const std::byte*>(copy.from.address), copy.from.count, copy.from.stride};
  if (items.stride != copy.itemBytes) items = pack(items, copy.itemBytes);
  upload(copy.to, {items.data, static_cast<size_t>(items.count * copy.itemBytes)});
}

const Movers& CudaGpu::movers() {
  if (!movers_) movers_ = std::make_shared<Movers>(context_);
  return *movers_;
}

void CudaGpu::upload(Address to, std::span<const std::byte> from) {
  const ContextScope scope = context_.enter();
  requireNoCapture();
  const CaptureExemption exemption;
  if (Staging::helps(from)) {
    wait();
    return staging_.upload(to, from.size(), [&](std::span<std::byte> piece, size_t offset) {
      std::memcpy(piece.data(), &from[offset], piece.size());
    });
  }
  cuda::check(driver().cuMemcpyHtoDAsync(to, from.data(), from.size(), stream_), "copy to the GPU");
  // The caller may free its bytes as soon as we return.
  wait();
}

void CudaGpu::download(std::span<std::byte> to, Address from) {
  const ContextScope scope = context_.enter();
  requireNoCapture();
  // Otherwise a wait here would spoil a capture on another thread's stream.
  const CaptureExemption exemption;
  if (Staging::helps(to)) {
    wait();
    return staging_.download(from, to.size(), [&](std::span<std::byte> piece, size_t offset) {
      std::memcpy(&to[offset], piece.data(), piece.size());
    });
  }
  void* landing = to.size() <= kPinnedBytes ? pinned() : to.data();
  cuda::check(driver().cuMemcpyDtoHAsync(landing, from, to.size(), stream_), "copy from the GPU");
  wait();
  if (landing != to.data()) std::memcpy(to.data(), landing, to.size());
}

double CudaGpu::time(const std::function<void()>& ask) {
  const ContextScope scope = context_.enter();
  const auto start = makeEvent();
  const auto end = makeEvent();
  cuda::check(driver().cuEventRecord(start.get(), stream_), "time the GPU");
  ask();
  cuda::check(driver().cuEventRecord(end.get(), stream_), "time the GPU");
  wait();
  float milliseconds = 0;
  cuda::check(driver().cuEventElapsedTime(&milliseconds, start.get(), end.get()), "time the GPU");
  return milliseconds;
}

void CudaGpu::requireNoCapture() const {
  if (!isRecording()) return;
  throw Error(Error::Kind::Call,
              "cannot wait for a stream that is capturing a graph: a run can be captured only if it need not wait to "
              "branch, size a buffer, print or copy from the host");
}

void* CudaGpu::pinned() {
  if (!pinned_) {
    void* memory = nullptr;
    cuda::check(driver().cuMemHostAlloc(&memory, kPinnedBytes, 0), "allocate pinned memory");
    pinned_ = context_.own(memory, driver().cuMemFreeHost);
  }
  return pinned_.get();
}

void CudaGpu::wait() const { cuda::check(driver().cuStreamSynchronize(stream_), "finish the GPU's work"); }

}  // namespace pipec::rt::cuda
