// Choosing a device and compiling for it, for the command line and the library alike.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>

#include "compiler/stages/Compiler.h"

namespace pipec {

enum class DeviceChoice : uint8_t { Auto, Gpu, Cpu, Sim };

/// Why a script cannot run on this machine's GPU.
struct NoGpu : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Starts the driver, and gives the GPU's compute capability. Throws `rt::Error` if there is none to use.
using GpuStarter = std::function<int()>;

/// The architecture to compile for. Throws `NoGpu`.
int startGpu(const GpuStarter& starter);

struct Chosen {
  Executable executable;
  std::string whyNotGpu;  ///< If the choice was `Auto`.
};

/// Goes through the cache, and needs little stack. `starter` runs on this thread, whose CUDA context may matter to it.
/// Throws `NoGpu` only if the choice is `Gpu`.
Chosen compileFor(DeviceChoice choice, const Source& script, const CompileOptions& options, const GpuStarter& starter);

}  // namespace pipec
