// The header of `pipec compile --device-header`.
#pragma once

#include <span>
#include <string>

#include "compiler/stages/DeviceFunctions.h"

namespace pipec::cli {

/// CUDA C++ for nvcc and NVRTC, with the functions in the namespace `pipec::stem`.
std::string makeDeviceHeader(const std::string& stem, std::span<const DeviceFunction> functions, int arch);

}  // namespace pipec::cli
