// The two devices that run in this process: the CPU, and the simulator of a GPU.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "runtime/machine/Device.h"
#include "runtime/plan/Plan.h"

namespace pipec::host {

std::unique_ptr<rt::Device> makeCpuDevice();

/// Its blocks start out poisoned, and are guarded against accesses beyond their ends.
std::unique_ptr<rt::Device> makeSimDevice();

/// The object file defines a `CpuKernel` under each kernel's name.
std::unique_ptr<rt::Kernels> loadCpuKernels(std::string_view object, std::span<const rt::Kernel> kernels);

/// The object file defines a `SimKernel` under each kernel's name.
/// A launch that breaks a rule of the GPU throws `std::logic_error`. `seed` orders the threads.
std::unique_ptr<rt::Kernels> loadSimKernels(std::string_view object, std::span<const rt::Kernel> kernels,
                                            uint64_t seed);

}  // namespace pipec::host
