// The two devices that run in this process: the CPU, and the simulator of a GPU.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "compiler/backend/Jit.h"
#include "compiler/backend/Unit.h"
#include "runtime/Device.h"
#include "runtime/Plan.h"

namespace pipec::host {

std::unique_ptr<rt::Device> makeCpuDevice();

/// Its blocks start out poisoned, and are guarded against accesses beyond their ends.
std::unique_ptr<rt::Device> makeSimDevice();

/// `unit` is already optimised, and defines a `CpuKernel` under each kernel's name.
std::unique_ptr<rt::Kernels> loadCpuKernels(backend::Unit unit, std::span<const rt::Kernel> kernels,
                                            backend::Effort effort = backend::Effort::Full);

/// `unit` is already optimised, and defines a `SimKernel` under each kernel's name; it gets the quick code generator.
/// A launch that breaks a rule of the GPU throws `std::logic_error`. `seed` orders the threads.
std::unique_ptr<rt::Kernels> loadSimKernels(backend::Unit unit, std::span<const rt::Kernel> kernels, uint64_t seed);

}  // namespace pipec::host
