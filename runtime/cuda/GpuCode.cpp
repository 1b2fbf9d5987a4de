#include "runtime/cuda/GpuCode.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

#include "runtime/values/Error.h"

namespace pipec::rt::cuda {
namespace {

constexpr size_t kLogBytes = 8192;
constexpr int64_t kMaxBlocks = std::numeric_limits<int32_t>::max();

void* asOption(uintptr_t value) { return reinterpret_cast<void*>(value); }

/// The rest of the line that starts with a directive.
std::string directive(const std::string& ptx, const std::string& name) {
  const size_t at = ptx.find('\n' + name);
  if (at == std::string::npos) return "";
  const size_t start = at + 1 + name.size();
  return ptx.substr(start, ptx.find_first_of("\r\n", start) - start);
}

// The driver would only say that the PTX, or an argument, is invalid.
void checkGpu(int gpu, const std::string& ptx, std::span<const Kernel> kernels) {
  const long target = std::strtol(directive(ptx, ".target sm_").c_str(), nullptr, 10);
  const int arch = archOf(gpu);
  const std::string compiled = "the code is compiled for sm_" + std::to_string(target);
  const std::string ours = "sm_" + std::to_string(arch);
  const std::string advice = ": compile it with --arch " + ours;
  if (target > arch) throw Error(Error::Kind::File, compiled + ", and this GPU is only " + ours + advice);

  const uint32_t needed = std::ranges::max(kernels, {}, &Kernel::sharedBytes).sharedBytes;
  const auto present = static_cast<uint32_t>(attributeOf(gpu, DeviceAttribute::MaxSharedBytes));
  if (needed <= present) return;
  throw Error(Error::Kind::File, compiled + " and needs " + std::to_string(needed) +
                                     " bytes of shared memory in a block, but this GPU has " + std::to_string(present) +
                                     (target < arch ? advice : ""));
}

[[noreturn]] void driverTooOld(const std::string& ptx) {
  int version = 0;
  driver().cuDriverGetVersion(&version);
  throw Error(Error::Kind::File, "the NVIDIA driver, for CUDA " + std::to_string(version / 1000) + '.' +
                                     std::to_string(version % 1000 / 10) + ", is too old for PTX version " +
                                     directive(ptx, ".version ") + ": update it, or compile for an older --arch");
}

Module loadModule(const std::string& ptx) {
  std::array<char, kLogBytes> log{};
  std::array options{JitOption::ErrorLog, JitOption::ErrorLogBytes};
  std::array<void*, 2> values{log.data(), asOption(log.size() - 1)};
  Module module = nullptr;
  Status status = driver().cuModuleLoadDataEx(&module, ptx.c_str(), options.size(), options.data(), values.data());
  if (status == Status::UnsupportedPtxVersion) driverTooOld(ptx);
  if (status != Status::Success && log[0] != '\0') {
    throw Error(Error::Kind::File, std::string("the NVIDIA driver rejects the PTX:\n") + log.data());
  }
  check(status, "load the PTX");
  return module;
}

}  // namespace

GpuCode::GpuCode(GpuContext context, const std::string& ptx, std::span<const Kernel> kernels)
    : context_(std::move(context)) {
  if (kernels.empty()) return;
  checkGpu(context_.gpu(), ptx, kernels);
  const BlockingScope scope = context_.enterToBlock();
  module_ = context_.own(loadModule(ptx), driver().cuModuleUnload);
  for (const Kernel& kernel : kernels) entries_.push_back(prepare(kernel));
}

GpuCode::Entry GpuCode::prepare(const Kernel& kernel) const {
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
  return {function, int64_t{blocks} * attributeOf(context_.gpu(), DeviceAttribute::Multiprocessors),
          kernel.waitsItself && driver().cuLaunchKernelEx};
}

void GpuCode::launch(uint32_t kernel, Grid grid, std::span<const Word> arguments, Stream stream) const {
  if (grid.blocks > kMaxBlocks) {
    throw Error(Error::Kind::Device,
                "an array is too long for the GPU: it needs " + std::to_string(grid.blocks) + " blocks");
  }
  // Every parameter is a word, so the arguments are already laid out as the kernel expects them.
  size_t bytes = arguments.size_bytes();
  std::array<void*, 5> parameters{asOption(kLaunchBuffer), const_cast<Word*>(arguments.data()),
                                  asOption(kLaunchBufferBytes), &bytes, asOption(kLaunchEnd)};
  const Entry& entry = entries_[kernel];
  ContextScope scope = context_.enter();
  // An early start keeps the division of shared memory and cache that suited the kernel before, which costs a large
  // grid more than it saves.
  if (entry.startsEarly && grid.blocks < entry.residency) {
    constexpr LaunchAttribute kEarly{LaunchAttribute::kMayStartEarly, {1}};
    const LaunchConfig config{
        {static_cast<unsigned>(grid.blocks), 1, 1}, {grid.threads, 1, 1}, grid.sharedBytes, stream, &kEarly, 1};
    return check(driver().cuLaunchKernelEx(&config, entry.function, nullptr, parameters.data()), "launch a kernel");
  }
  const auto [blocksY, blocksZ, threadsY, threadsZ] = grid.layers;
  check(driver().cuLaunchKernel(entry.function, static_cast<unsigned>(grid.blocks), blocksY, blocksZ, grid.threads,
                                threadsY, threadsZ, grid.sharedBytes, stream, nullptr, parameters.data()),
        "launch a kernel");
}

}  // namespace pipec::rt::cuda
