// The CUDA driver, opened at run time so that nothing needs it, or a toolkit, to build or to run elsewhere.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "runtime/machine/Device.h"

namespace pipec::rt::cuda {

// The part of cuda.h that we use. The driver's ABI never changes: a function that does gets a new symbol.

enum class Status : int { Success = 0, OutOfMemory = 2, NoDevice = 100, UnsupportedPtxVersion = 222 };
enum class DeviceAttribute : int { Multiprocessors = 16, ComputeMajor = 75, ComputeMinor = 76, MaxSharedBytes = 97 };
enum class FunctionAttribute : int { MaxDynamicSharedBytes = 8 };
enum class PointerAttribute : int { MemoryType = 2 };
enum class CaptureMode : int { Relaxed = 2 };
enum class CaptureStatus : int { None = 0 };
enum class JitOption : int { ErrorLog = 5, ErrorLogBytes = 6 };

constexpr unsigned kStreamNonBlocking = 1, kEventWithoutTiming = 2;
constexpr uintptr_t kLaunchEnd = 0, kLaunchBuffer = 1, kLaunchBufferBytes = 2;

using Context = struct OpaqueContext*;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;

/// `CUlaunchAttribute` and `CUlaunchConfig`.
struct LaunchAttribute {
  static constexpr int kMayStartEarly = 6;

  int id;
  alignas(8) std::array<int, 16> value;
};
struct LaunchConfig {
  std::array<unsigned, 3> blocks, threads;
  unsigned sharedBytes;
  Stream stream;
  const LaunchAttribute* attributes;
  unsigned attributeCount;
};

// Each row is a name, the suffix of its symbol, and its parameters.
#define PIPEC_CUDA_FUNCTIONS(X)                                                                                 \
  X(cuInit, "", unsigned)                                                                                       \
  X(cuGetErrorString, "", Status, const char**)                                                                 \
  X(cuDriverGetVersion, "", int*)                                                                               \
  X(cuDeviceGet, "", int*, int)                                                                                 \
  X(cuDeviceGetName, "", char*, int, int)                                                                       \
  X(cuDeviceGetAttribute, "", int*, DeviceAttribute, int)                                                       \
  X(cuDevicePrimaryCtxRetain, "", Context*, int)                                                                \
  X(cuDevicePrimaryCtxRelease, "_v2", int)                                                                      \
  X(cuCtxGetCurrent, "", Context*)                                                                              \
  X(cuCtxGetDevice, "", int*)                                                                                   \
  X(cuCtxPushCurrent, "_v2", Context)                                                                           \
  X(cuCtxPopCurrent, "_v2", Context*)                                                                           \
  X(cuStreamCreate, "", Stream*, unsigned)                                                                      \
  X(cuStreamDestroy, "_v2", Stream)                                                                             \
  X(cuStreamSynchronize, "", Stream)                                                                            \
  X(cuStreamIsCapturing, "", Stream, CaptureStatus*)                                                            \
  X(cuThreadExchangeStreamCaptureMode, "", CaptureMode*)                                                        \
  X(cuEventCreate, "", Event*, unsigned)                                                                        \
  X(cuEventDestroy, "_v2", Event)                                                                               \
  X(cuEventRecord, "", Event, Stream)                                                                           \
  X(cuEventSynchronize, "", Event)                                                                              \
  X(cuEventElapsedTime, "", float*, Event, Event)                                                               \
  X(cuMemGetInfo, "_v2", size_t*, size_t*)                                                                      \
  X(cuMemAlloc, "_v2", Address*, size_t)                                                                        \
  X(cuMemFree, "_v2", Address)                                                                                  \
  X(cuMemHostAlloc, "", void**, size_t, unsigned)                                                               \
  X(cuPointerGetAttributes, "", unsigned, PointerAttribute*, void**, Address)                                   \
  X(cuMemFreeHost, "", void*)                                                                                   \
  X(cuMemsetD8Async, "", Address, unsigned char, size_t, Stream)                                                \
  X(cuMemcpyDtoDAsync, "_v2", Address, Address, size_t, Stream)                                                 \
  X(cuMemcpyHtoDAsync, "_v2", Address, const void*, size_t, Stream)                                             \
  X(cuMemcpyDtoHAsync, "_v2", void*, Address, size_t, Stream)                                                   \
  X(cuModuleLoadDataEx, "", Module*, const void*, unsigned, JitOption*, void**)                                 \
  X(cuModuleUnload, "", Module)                                                                                 \
  X(cuModuleGetFunction, "", Function*, Module, const char*)                                                    \
  X(cuFuncSetAttribute, "", Function, FunctionAttribute, int)                                                   \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, "", int*, Function, int, size_t)                               \
  X(cuLaunchKernel, "", Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, \
    void**, void**)

struct Driver {
#define PIPEC_DECLARE(name, suffix, ...) Status (*name)(__VA_ARGS__);
  PIPEC_CUDA_FUNCTIONS(PIPEC_DECLARE)
#undef PIPEC_DECLARE
  /// Null in a driver that cannot both start a kernel early and capture that in a graph.
  Status (*cuLaunchKernelEx)(const LaunchConfig*, Function, void**, void**);
};

/// Opens and starts the driver on first use. Throws `Error::Kind::Device`, saying why there is no GPU.
const Driver& driver();

/// Throws `Error::Kind::Device`, or `Memory`, unless the call succeeded. `action` completes "cannot ...".
void check(Status status, std::string_view action);

}  // namespace pipec::rt::cuda
