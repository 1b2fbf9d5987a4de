#include "runtime/api/Handles.h"
#include "runtime/api/Program.h"
#include "runtime/cuda/CudaGpu.h"
#include "runtime/plan/PlanText.h"
#include "runtime/values/Value.h"

namespace pipec::rt {
namespace {

/// What all of a program's calls share.
struct Loaded {
  cuda::GpuContext context;
  std::shared_ptr<const cuda::GpuCode> code;
  std::shared_ptr<const cuda::Movers> movers;
};

class GpuLane final : public Lane {
 public:
  GpuLane(const Loaded& loaded, cuda::Stream stream)
      : gpu_(loaded.context, loaded.movers), kernels_(loaded.code, stream), movers_(loaded.movers), stream_(stream) {}

  Device& device() override { return gpu_; }
  Kernels& kernels() override { return kernels_; }
  void join() override { gpu_.moveTo(stream_); }
  bool isRecording() override { return gpu_.isCapturing(); }
  void copy(const ColumnCopy& copy) override { gpu_.copy(copy); }
  void put(std::span<const WordCopy> words) override { movers_->put(words, stream_); }
  void check(const OffsetsCheck& check) override { movers_->check(check, stream_); }

  void gather(const ColumnCopy& copy) override {
    HostColumn items{reinterpret_cast<const std::byte*>(copy.from.address), copy.from.count, copy.from.stride};
    if (items.stride != copy.itemBytes) items = pack(items, copy.itemBytes);
    gpu_.upload(copy.to, {items.data, static_cast<size_t>(items.count * copy.itemBytes)});
  }

 private:
  cuda::CudaGpu gpu_;
  cuda::GpuKernels kernels_;
  std::shared_ptr<const cuda::Movers> movers_;
  cuda::Stream stream_;
};

}  // namespace

pipec_program* makeGpuProgram(const std::string& file, int32_t gpu) {
  Plan plan = extractPlan(file);
  const cuda::GpuContext context(gpu);
  // The movers are loaded now because loading may wait for the device, which a run must not.
  const Loaded loaded{context, std::make_shared<cuda::GpuCode>(context, file, plan.kernels),
                      std::make_shared<cuda::Movers>(context)};
  const auto makeLane = [loaded](void* stream) {
    return std::make_shared<GpuLane>(loaded, static_cast<cuda::Stream>(stream));
  };
  return new pipec_program{std::make_shared<Program>(std::move(plan), "gpu", context.gpu(), makeLane)};
}

int archOfGpu(int32_t gpu) { return cuda::archOf(cuda::findGpu(gpu)); }

}  // namespace pipec::rt
