#include "tests/api/MockCuda.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <utility>

#include "runtime/cuda/Driver.h"

using namespace pipec::rt::cuda;
using pipec::Word;
using pipec::rt::Address;

namespace pipec::rt::cuda {

struct OpaqueContext {
  int gpu;
};
struct OpaqueFunction {
  std::string name;
};
struct OpaqueModule {
  std::deque<OpaqueFunction> functions;
};

}  // namespace pipec::rt::cuda

namespace {

constexpr auto kOk = Status::Success;
constexpr Status kNoSuchGpu{101}, kNoContext{201}, kNotWhileCapturing{900}, kUnknown{999};

pipec::test::MockCuda mock;
std::recursive_mutex mutex;
std::array<OpaqueContext, 2> primaries{{{0}, {1}}};
thread_local std::vector<Context> contexts;
thread_local CaptureMode captureMode{};

/// For tests that run the mock in another process.
struct LastWords {
  ~LastWords() {
    if (!std::getenv("MOCK_CUDA_REPORT")) return;
    std::fprintf(stderr, "mock: %zu leaks, %zu misuses, %s\n", mock.blocks.size() + mock.handles, mock.misuses.size(),
                 mock.callsUntilFailure + mock.allocationsUntilFailure > 0 ? "no failure" : "one failure");
  }
} lastWords;

enum Needs : uint8_t { kNothing = 0, kContext = 1, kNoCapture = 2, kToSucceed = 4 };

Status misuse(const char* name, Status status) {
  mock.misuses.emplace_back(name);
  return status;
}

bool countDown(int& left) { return left > 0 && --left == 0; }

template <typename Body>
Status serve(const char* name, int needs, Body body) {
  const std::lock_guard lock(mutex);
  mock.calls.emplace_back(name);
  if (!(needs & kToSucceed) && countDown(mock.callsUntilFailure)) return kUnknown;
  if (needs & kContext && contexts.empty()) return misuse(name, kNoContext);
  if (needs & kNoCapture && mock.capturing && captureMode != CaptureMode::Relaxed) {
    return misuse(name, kNotWhileCapturing);
  }
  if constexpr (std::is_same_v<decltype(body()), Status>) {
    return body();
  } else {
    body();
    return kOk;
  }
}

bool isCapturing(Stream stream) { return mock.capturing && stream == mock.capturing; }

Status enqueue(const char* name, Stream stream, std::function<void()> work) {
  return serve(name, kContext, [&] {
    ++mock.workByStream[stream];
    isCapturing(stream) ? void(mock.graph.emplace_back(std::move(work))) : work();
  });
}

template <typename Handle>
Status create(const char* name, int needs, Handle** handle, size_t bytes = 1) {
  return serve(name, needs, [&] {
    ++mock.handles;
    *handle = static_cast<Handle*>(std::malloc(bytes));
  });
}

Status destroy(const char* name, int needs, void* handle) {
  return serve(name, needs | kToSucceed, [&] {
    --mock.handles;
    std::free(handle);
  });
}

bool isPinned(const void* memory, size_t bytes) {
  const auto after = mock.pinned.upper_bound(memory);
  if (after == mock.pinned.begin()) return false;
  const auto [start, size] = *std::prev(after);
  return static_cast<const char*>(memory) + bytes <= static_cast<const char*>(start) + size;
}

void countPageable(const void* host, size_t bytes) {
  const std::lock_guard lock(mutex);
  if (!isPinned(host, bytes)) mock.pageableBytes += bytes;
}

void* at(Address address) { return reinterpret_cast<void*>(address); }

int attribute(DeviceAttribute which) {
  switch (which) {
    case DeviceAttribute::ComputeMajor: return mock.arch / 10;
    case DeviceAttribute::ComputeMinor: return mock.arch % 10;
    case DeviceAttribute::MaxSharedBytes: return mock.sharedBytes;
    case DeviceAttribute::Multiprocessors: break;
  }
  return 8;
}

}  // namespace

extern "C" {

pipec::test::MockCuda* mockCuda() { return &mock; }

Status cuInit(unsigned) {
  // For tests that run the mock in another process.
  if (const char* version = std::getenv("MOCK_CUDA_NEWEST_PTX")) mock.newestPtx = std::strtod(version, nullptr);
  if (const char* nth = std::getenv("MOCK_CUDA_FAILING_CALL")) mock.callsUntilFailure = std::stoi(nth);
  if (const char* nth = std::getenv("MOCK_CUDA_FAILING_ALLOCATION")) mock.allocationsUntilFailure = std::stoi(nth);
  return kOk;
}

Status cuGetErrorString(Status, const char** text) {
  *text = "the mock says no";
  return kOk;
}

Status cuDriverGetVersion(int* version) {
  return serve(__func__, kNothing, [&] { *version = 11040; });
}

Status cuDeviceGet(int* gpu, int number) {
  return serve(__func__, kNothing, [&] { return (*gpu = number) < std::ssize(primaries) ? kOk : kNoSuchGpu; });
}

Status cuDeviceGetName(char* name, int bytes, int) {
  return serve(__func__, kNothing, [&] { std::strncpy(name, "Mock", bytes); });
}

Status cuDeviceGetAttribute(int* value, DeviceAttribute which, int) {
  return serve(__func__, kNothing, [&] { *value = attribute(which); });
}

Status cuDevicePrimaryCtxRetain(Context* context, int gpu) {
  return serve(__func__, kNothing, [&] {
    ++mock.handles;
    *context = &primaries.at(gpu);
  });
}

Status cuDevicePrimaryCtxRelease_v2(int) { return destroy(__func__, kNothing, nullptr); }

Status cuCtxGetCurrent(Context* context) {
  return serve(__func__, kToSucceed, [&] { *context = contexts.empty() ? nullptr : contexts.back(); });
}

Status cuCtxGetDevice(int* gpu) {
  return serve(__func__, kContext, [&] { *gpu = contexts.back()->gpu; });
}

Status cuCtxPushCurrent_v2(Context context) {
  return serve(__func__, kNothing, [&] { contexts.push_back(context); });
}

Status cuCtxPopCurrent_v2(Context* context) {
  return serve(__func__, kContext | kToSucceed, [&] {
    *context = contexts.back();
    contexts.pop_back();
  });
}

Status cuStreamCreate(Stream* stream, unsigned) { return create(__func__, kContext, stream); }
Status cuStreamDestroy_v2(Stream stream) { return destroy(__func__, kNothing, stream); }

Status cuStreamSynchronize(Stream stream) {
  const char* name = __func__;
  return serve(name, kContext | kNoCapture,
               [&] { return isCapturing(stream) ? misuse(name, kNotWhileCapturing) : kOk; });
}

Status cuStreamIsCapturing(Stream stream, CaptureStatus* status) {
  return serve(__func__, kContext, [&] { *status = CaptureStatus{isCapturing(stream)}; });
}

Status cuThreadExchangeStreamCaptureMode(CaptureMode* mode) {
  return serve(__func__, kToSucceed, [&] { std::swap(*mode, captureMode); });
}

Status cuEventCreate(Event* event, unsigned) { return create(__func__, kContext, event); }
Status cuEventDestroy_v2(Event event) { return destroy(__func__, kNothing, event); }

Status cuEventRecord(Event, Stream stream) {
  return enqueue(__func__, stream, [] {});
}

Status cuEventSynchronize(Event) {
  return serve(__func__, kNothing, [] {});
}

Status cuEventElapsedTime(float* milliseconds, Event, Event) {
  return serve(__func__, kNothing, [&] { *milliseconds = 1; });
}

Status cuMemGetInfo_v2(size_t* free, size_t* total) {
  const char* bytes = std::getenv("MOCK_CUDA_FREE_BYTES");
  return serve(__func__, kContext, [&] { *free = *total = bytes ? std::strtoull(bytes, nullptr, 10) : SIZE_MAX; });
}

Status cuMemAlloc_v2(Address* block, size_t bytes) {
  return serve(__func__, kContext | kNoCapture, [&] {
    void* memory = nullptr;
    if (countDown(mock.allocationsUntilFailure) || posix_memalign(&memory, 256, bytes) != 0) return Status::OutOfMemory;
    *block = reinterpret_cast<Address>(std::memset(memory, 0xcd, bytes));
    mock.blocks[*block] = bytes;
    return kOk;
  });
}

Status cuMemFree_v2(Address block) {
  const char* name = __func__;
  return serve(name, kNoCapture | kToSucceed, [&] {
    if (mock.blocks.erase(block) == 0) return misuse(name, kUnknown);
    std::free(at(block));
    return kOk;
  });
}

Status cuMemHostAlloc(void** memory, size_t bytes, unsigned) {
  const std::lock_guard lock(mutex);
  const Status status = create(__func__, kContext | kNoCapture, memory, bytes);
  if (status == kOk) mock.pinned[*memory] = bytes;
  return status;
}

Status cuPointerGetAttributes(unsigned, PointerAttribute*, void** answers, Address memory) {
  return serve(__func__, kContext, [&] {
    *static_cast<unsigned*>(answers[0]) = isPinned(reinterpret_cast<const void*>(memory), 1);
    return kOk;
  });
}

Status cuMemFreeHost(void* memory) {
  const std::lock_guard lock(mutex);
  mock.pinned.erase(memory);
  return destroy(__func__, kNoCapture, memory);
}

Status cuMemsetD8Async(Address to, unsigned char value, size_t bytes, Stream stream) {
  return enqueue(__func__, stream, [=] { std::memset(at(to), value, bytes); });
}

Status cuMemcpyDtoDAsync_v2(Address to, Address from, size_t bytes, Stream stream) {
  return enqueue(__func__, stream, [=] { std::memcpy(at(to), at(from), bytes); });
}

Status cuMemcpyHtoDAsync_v2(Address to, const void* from, size_t bytes, Stream stream) {
  countPageable(from, bytes);
  return enqueue(__func__, stream, [=] { std::memcpy(at(to), from, bytes); });
}

Status cuMemcpyDtoHAsync_v2(void* to, Address from, size_t bytes, Stream stream) {
  countPageable(to, bytes);
  return enqueue(__func__, stream, [=] { std::memcpy(to, at(from), bytes); });
}

Status cuModuleLoadDataEx(Module* module, const void* ptx, unsigned, JitOption*, void**) {
  return serve(__func__, kContext, [&] {
    const char* version = std::strstr(static_cast<const char*>(ptx), "\n.version ");
    if (std::strtod(std::strchr(version, ' '), nullptr) > mock.newestPtx) return Status::UnsupportedPtxVersion;
    ++mock.handles;
    *module = new OpaqueModule;
    return kOk;
  });
}

Status cuModuleUnload(Module module) {
  delete module;
  return destroy(__func__, kNothing, nullptr);
}

Status cuModuleGetFunction(Function* function, Module module, const char* name) {
  return serve(__func__, kContext, [&] { *function = &module->functions.emplace_back(OpaqueFunction{name}); });
}

Status cuFuncSetAttribute(Function, FunctionAttribute, int) {
  return serve(__func__, kContext, [] {});
}

Status cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Function, int, size_t) {
  return serve(__func__, kContext, [&] { *blocks = 8; });
}

Status cuLaunchKernel(Function function, unsigned x, unsigned y, unsigned z, unsigned, unsigned, unsigned, unsigned,
                      Stream stream, void**, void** extra) {
  const int64_t blocks = int64_t{x} * y * z;
  const auto* words = static_cast<const Word*>(extra[1]);
  std::vector arguments(words, words + *static_cast<const size_t*>(extra[3]) / sizeof(Word));
  return enqueue(__func__, stream, [name = function->name, blocks, arguments = std::move(arguments)] {
    if (mock.kernel) mock.kernel(name, blocks, arguments);
  });
}

Status cuLaunchKernelEx(const LaunchConfig* config, Function function, void** parameters, void** extra) {
  return cuLaunchKernel(function, config->blocks[0], config->blocks[1], config->blocks[2], config->threads[0], 1, 1,
                        config->sharedBytes, config->stream, parameters, extra);
}
}
