#include "runtime/cuda/CudaGpu.h"

#include <cstring>

#include "runtime/values/Error.h"

namespace pipec::rt::cuda {
namespace {

// Enough for a frame, whose download ends every run and is quicker into pinned memory.
constexpr size_t kPinnedBytes = 64 << 10;

}  // namespace

CudaGpu::CudaGpu(GpuContext context, std::shared_ptr<const Movers> movers)
    : context_(std::move(context)), movers_(std::move(movers)) {
  const BlockingScope scope = context_.enterToBlock();
  ownStream_ = context_.makeStream();
  stream_ = ownStream_.get();
}

size_t CudaGpu::freeBytes() const {
  const BlockingScope scope = context_.enterToBlock();
  size_t free = 0;
  size_t total = 0;
  cuda::check(driver().cuMemGetInfo(&free, &total), "query the GPU's memory");
  return free;
}

void CudaGpu::join(void* stream) {
  const BlockingScope scope = context_.enterToBlock();
  wait();
  moveTo(stream);
  ownStream_.reset();
}

bool CudaGpu::isRecording() const {
  const ContextScope scope = context_.enter();
  CaptureStatus status = CaptureStatus::None;
  cuda::check(driver().cuStreamIsCapturing(stream_, &status), "use the stream");
  return status != CaptureStatus::None;
}

Address CudaGpu::allocate(size_t bytes) {
  const BlockingScope scope = context_.enterToBlock();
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
  if (copy.rows == 1 && copy.toStride == copy.itemBytes && copy.from.stride == copy.itemBytes) {
    const ContextScope scope = context_.enter();
    return cuda::check(
        driver().cuMemcpyDtoDAsync(copy.to, copy.from.address, copy.from.count * copy.itemBytes, stream_),
        "copy on the GPU");
  }
  movers_->copy(copy, stream_);
}

void CudaGpu::gather(const ColumnCopy& copy) {
  HostColumn items{reinterpret_cast<const std::byte*>(copy.from.address), copy.from.count, copy.from.stride};
  if (items.stride != copy.itemBytes) items = pack(items, copy.itemBytes);
  upload(copy.to, {items.data, static_cast<size_t>(items.count * copy.itemBytes)});
}

void CudaGpu::upload(Address to, std::span<const std::byte> from) {
  const BlockingScope scope = context_.enterToBlock();
  requireNoCapture();
  if (stages(from)) return staging_->upload(to, from);
  cuda::check(driver().cuMemcpyHtoDAsync(to, from.data(), from.size(), stream_), "copy to the GPU");
  // The caller may free its bytes as soon as we return.
  wait();
}

void CudaGpu::download(std::span<std::byte> to, Address from) {
  const BlockingScope scope = context_.enterToBlock();
  requireNoCapture();
  if (stages(to)) return staging_->download(to, from);
  if (!pinned_) pinned_ = context_.pin(kPinnedBytes);
  std::byte* landing = to.size() <= kPinnedBytes ? pinned_.get() : to.data();
  cuda::check(driver().cuMemcpyDtoHAsync(landing, from, to.size(), stream_), "copy from the GPU");
  wait();
  if (landing != to.data()) std::memcpy(to.data(), landing, to.size());
}

void CudaGpu::finish() {
  const BlockingScope scope = context_.enterToBlock();
  requireNoCapture();
  wait();
}

double CudaGpu::time(const std::function<void()>& ask) {
  const ContextScope scope = context_.enter();
  const auto start = context_.makeEvent(/*keepsTime=*/true);
  const auto end = context_.makeEvent(/*keepsTime=*/true);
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

bool CudaGpu::stages(std::span<const std::byte> host) {
  const size_t lanes = Staging::lanesFor(host);
  if (lanes == 0) return false;
  if (!staging_ || staging_->lanes() < lanes) staging_.emplace(context_, lanes);
  wait();
  return true;
}

void CudaGpu::wait() const { cuda::check(driver().cuStreamSynchronize(stream_), "finish the GPU's work"); }

}  // namespace pipec::rt::cuda
