#include "runtime/cuda/GpuKernels.h"

#include <array>
#include <cstdlib>
#include <limits>

#include "runtime/Error.h"

namespace pipec::rt::cuda {
namespace {

constexpr size_t kLogBytes = 8192;
constexpr int64_t kMaxBlocks = std::numeric_limits<int32_t>::max();

void* asOption(uintptr_t value) { return reinterpret_cast<void*>(value); }

// The driver would only say that the PTX is invalid.
void checkTarget(const std::string& ptx, int arch) {
  constexpr std::string_view kDirective = "\n.target sm_";
  size_t at = ptx.find(kDirective);
  long target = at == std::string::npos ? 0 : std::strtol(&ptx[at + kDirective.size()], nullptr, 10);
  if (target <= arch) return;
  std::string ours = "sm_" + std::to_string(arch);
  throw Error(Error::Kind::File, "the code is compiled for sm_" + std::to_string(target) + ", and this GPU is only " +
                                     ours + ": compile it with --arch " + ours);
}

[[noreturn]] void driverTooOld() {
  int version = 0;
  driver().cuDriverGetVersion(&version);
  throw Error(Error::Kind::File, "the NVIDIA driver, for CUDA " + std::to_string(version / 1000) + '.' +
                                     std::to_string(version % 1000 / 10) + ", is too old for this version of PTX");
}

Module loadModule(const std::string& ptx) {
  std::array<char, kLogBytes> log{};
  std::array options{JitOption::ErrorLog, JitOption::ErrorLogBytes};
  std::array<void*, 2> values{log.data(), asOption(log.size() - 1)};
  Module module = nullptr;
  Status status = driver().cuModuleLoadDataEx(&module, ptx.c_str(), options.size(), options.data(), values.data());
  if (status == Status::UnsupportedPtxVersion) driverTooOld();
  if (status != Status::Success && log[0] != '\0') {
    throw Error(Error::Kind::File, std::string("the NVIDIA driver rejects the PTX:\n") + log.data());
  }
  check(status, "load the PTX");
  return module;
}

}  // namespace

GpuKernels::GpuKernels(const Queue& queue, const std::string& ptx, std::span<const Kernel> kernels) : queue_(queue) {
  if (kernels.empty()) return;
  checkTarget(ptx, queue.arch());
  ContextScope scope = queue.enter();
  module_ = queue.own(loadModule(ptx), driver().cuModuleUnload);
  for (const Kernel& kernel : kernels) entries_.push_back(prepare(kernel));
}

GpuKernels::Entry GpuKernels::prepare(const Kernel& kernel) const {
  std::string name = "kernel `" + kernel.name + '`';
  Function function = nullptr;
  check(driver().cuModuleGetFunction(&function, module_.get(), kernel.name.c_str()), "find " + name);
  // Needed only past 48 KiB, but that limit counts static shared memory too, which the plan does not know.
  if (kernel.sharedBytes > 0) {
    check(driver().cuFuncSetAttribute(function, FunctionAttribute::MaxDynamicSharedBytes,
                                      static_cast<int>(kernel.sharedBytes)),
          "give " + std::to_string(kernel.sharedBytes) + " bytes of shared memory to " + name);
  }
  int blocks = 0;
  check(driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, static_cast<int>(kernel.threads),
                                                             kernel.sharedBytes),
        "find the occupancy of " + name);
  if (blocks < 1) throw Error(Error::Kind::Device, "a block of " + name + " is too large for this GPU");
  return {function, kernel.threads, kernel.sharedBytes,
          int64_t{blocks} * queue_.attribute(DeviceAttribute::Multiprocessors)};
}

void GpuKernels::launch(uint32_t kernel, int64_t blocks, std::span<const Word> arguments) {
  if (blocks > kMaxBlocks) {
    throw Error(Error::Kind::Device,
                "an array is too long for the GPU: it needs " + std::to_string(blocks) + " blocks");
  }
  // Every parameter is a word, so the arguments are already laid out as the kernel expects them.
  size_t bytes = arguments.size_bytes();
  std::array<void*, 5> parameters{asOption(kLaunchBuffer), const_cast<Word*>(arguments.data()),
                                  asOption(kLaunchBufferBytes), &bytes, asOption(kLaunchEnd)};
  const Entry& entry = entries_[kernel];
  ContextScope scope = queue_.enter();
  check(driver().cuLaunchKernel(entry.function, static_cast<unsigned>(blocks), 1, 1, entry.threads, 1, 1,
                                entry.sharedBytes, queue_.stream(), nullptr, parameters.data()),
        "launch a kernel");
}

}  // namespace pipec::rt::cuda
