#include <array>
#include <bit>
#include <cstring>
#include <optional>

#include "runtime/Gpu.h"
#include "runtime/cuda/GpuKernels.h"

namespace pipec::rt {
namespace cuda {
namespace {

// Enough for a frame, whose download ends every run and is quicker into pinned memory.
constexpr size_t kPinnedBytes = 64 << 10;

// Gathers strided items a byte at a time. The driver's own 2-D copy may refuse a stride that it did not choose.
constexpr uint32_t kPackThreads = 256;
constexpr char kPackPtx[] = R"(
.version 6.3
.target sm_75
.address_size 64

.visible .entry pack(.param .u64 to, .param .u64 from, .param .u64 stride, .param .u64 bytes, .param .u64 itemLog2) {
  .reg .pred %done;
  .reg .u32 %block, %blocks, %thread, %threads, %shift, %byte;
  .reg .u64 %to, %from, %stride, %bytes, %index, %step, %item, %at;
  ld.param.u64 %to, [to];
  ld.param.u64 %from, [from];
  ld.param.u64 %stride, [stride];
  ld.param.u64 %bytes, [bytes];
  ld.param.u32 %shift, [itemLog2];
  mov.u32 %block, %ctaid.x;
  mov.u32 %blocks, %nctaid.x;
  mov.u32 %threads, %ntid.x;
  mov.u32 %thread, %tid.x;
  cvt.u64.u32 %index, %thread;
  mad.wide.u32 %index, %block, %threads, %index;
  mul.wide.u32 %step, %blocks, %threads;
next:
  setp.ge.u64 %done, %index, %bytes;
  @%done ret;
  shr.u64 %item, %index, %shift;
  shl.b64 %at, %item, %shift;
  sub.u64 %at, %index, %at;
  mad.lo.u64 %at, %item, %stride, %at;
  add.u64 %at, %from, %at;
  ld.u8 %byte, [%at];
  add.u64 %at, %to, %index;
  st.u8 [%at], %byte;
  add.u64 %index, %index, %step;
  bra next;
}
)";

class CudaGpu final : public Gpu {
 public:
  CudaGpu() : queue_(0) {
    ContextScope scope = queue_.enter();
    void* pinned = nullptr;
    check(driver().cuMemHostAlloc(&pinned, kPinnedBytes, 0), "allocate pinned memory");
    pinned_ = queue_.own(pinned, driver().cuMemFreeHost);
  }

  std::string_view kind() const override { return "gpu"; }
  bool sharesHostMemory() const override { return false; }
  int arch() const override { return queue_.arch(); }
  void* stream() const override { return queue_.stream(); }

  std::string name() const override {
    std::array<char, 256> name{};
    check(driver().cuDeviceGetName(name.data(), name.size() - 1, queue_.device()), "query the GPU");
    return name.data();
  }

  std::unique_ptr<Kernels> load(const Plan& plan, const std::string& ptx) override {
    return std::make_unique<GpuKernels>(queue_, ptx, plan.kernels);
  }

  Address allocate(size_t bytes) override {
    ContextScope scope = queue_.enter();
    Address block = 0;
    Status status = driver().cuMemAlloc(&block, bytes);
    if (status == Status::OutOfMemory) return 0;
    check(status, "allocate on the GPU");
    return block;
  }

  void release(Address block, size_t) noexcept override {
    ContextScope scope = queue_.enter();
    driver().cuStreamSynchronize(queue_.stream());
    driver().cuMemFree(block);
  }

  void zero(Address to, size_t bytes) override {
    ContextScope scope = queue_.enter();
    check(driver().cuMemsetD8Async(to, 0, bytes, queue_.stream()), "clear memory on the GPU");
  }

  void copy(Address to, const Column& from, size_t itemBytes) override {
    size_t bytes = from.count * itemBytes;
    if (from.stride == static_cast<int64_t>(itemBytes)) {
      ContextScope scope = queue_.enter();
      check(driver().cuMemcpyDtoDAsync(to, from.address, bytes, queue_.stream()), "copy on the GPU");
      return;
    }
    if (!pack_) pack_.emplace(queue_, kPackPtx, std::array{Kernel{"pack", kPackThreads, 0, 0}});
    std::array<Word, 5> arguments{to, from.address, static_cast<Word>(from.stride), bytes,
                                  static_cast<Word>(std::countr_zero(itemBytes))};
    pack_->launch(0, pack_->residency(0), arguments);
  }

  void upload(Address to, std::span<const std::byte> from) override {
    ContextScope scope = queue_.enter();
    check(driver().cuMemcpyHtoDAsync(to, from.data(), from.size(), queue_.stream()), "copy to the GPU");
    // The caller may free its bytes as soon as we return.
    wait();
  }

  void download(std::span<std::byte> to, Address from) override {
    ContextScope scope = queue_.enter();
    void* landing = to.size() <= kPinnedBytes ? pinned_.get() : to.data();
    check(driver().cuMemcpyDtoHAsync(landing, from, to.size(), queue_.stream()), "copy from the GPU");
    wait();
    if (landing != to.data()) std::memcpy(to.data(), landing, to.size());
  }

  double time(const std::function<void()>& ask) override {
    ContextScope scope = queue_.enter();
    const auto start = makeEvent();
    const auto end = makeEvent();
    check(driver().cuEventRecord(start.get(), queue_.stream()), "time the GPU");
    ask();
    check(driver().cuEventRecord(end.get(), queue_.stream()), "time the GPU");
    wait();
    float milliseconds = 0;
    check(driver().cuEventElapsedTime(&milliseconds, start.get(), end.get()), "time the GPU");
    return milliseconds;
  }

 private:
  static std::unique_ptr<OpaqueEvent, Status (*)(Event)> makeEvent() {
    Event event = nullptr;
    check(driver().cuEventCreate(&event, 0), "time the GPU");
    return {event, driver().cuEventDestroy};
  }

  void wait() const { check(driver().cuStreamSynchronize(queue_.stream()), "finish the GPU's work"); }

  Queue queue_;
  std::shared_ptr<void> pinned_;
  std::optional<GpuKernels> pack_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Gpu> openGpu() { return std::make_unique<cuda::CudaGpu>(); }

}  // namespace pipec::rt
