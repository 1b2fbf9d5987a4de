#include "runtime/cuda/GpuContext.h"

#include <algorithm>
#include <string>

namespace pipec::rt::cuda {
namespace {

Context currentContext() {
  Context context = nullptr;
  check(driver().cuCtxGetCurrent(&context), "find the thread's CUDA context");
  return context;
}

}  // namespace

ContextScope::ContextScope(Context context) {
  if (currentContext() == context) return;
  check(driver().cuCtxPushCurrent(context), "enter the CUDA context");
  pushed_ = true;
}

ContextScope::~ContextScope() {
  Context popped = nullptr;
  if (pushed_) driver().cuCtxPopCurrent(&popped);
}

int findGpu(int number) {
  int gpu = 0;
  if (number < 0 && currentContext()) {
    check(driver().cuCtxGetDevice(&gpu), "find the current GPU");
  } else {
    number = std::max(number, 0);
    check(driver().cuDeviceGet(&gpu, number), "find GPU " + std::to_string(number));
  }
  return gpu;
}

int attributeOf(int gpu, DeviceAttribute attribute) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, attribute, gpu), "query the GPU");
  return value;
}

int archOf(int gpu) {
  return 10 * attributeOf(gpu, DeviceAttribute::ComputeMajor) + attributeOf(gpu, DeviceAttribute::ComputeMinor);
}

GpuContext::GpuContext(int number) : gpu_(findGpu(number)) {
  Context context = number < 0 ? currentContext() : nullptr;
  if (context) {
    context_.reset(context, [](Context) {});
    return;
  }
  check(driver().cuDevicePrimaryCtxRetain(&context, gpu_), "open the GPU");
  context_.reset(context, [gpu = gpu_](Context) { driver().cuDevicePrimaryCtxRelease(gpu); });
}

std::shared_ptr<OpaqueStream> GpuContext::makeStream() const {
  Stream stream = nullptr;
  check(driver().cuStreamCreate(&stream, kStreamNonBlocking), "create a stream");
  return own(stream, driver().cuStreamDestroy);
}

std::shared_ptr<OpaqueEvent> GpuContext::makeEvent(bool keepsTime) const {
  Event event = nullptr;
  check(driver().cuEventCreate(&event, keepsTime ? 0 : kEventWithoutTiming), "create an event");
  return own(event, driver().cuEventDestroy);
}

std::shared_ptr<std::byte> GpuContext::pin(size_t bytes) const {
  void* memory = nullptr;
  check(driver().cuMemHostAlloc(&memory, bytes, 0), "allocate pinned memory");
  return std::static_pointer_cast<std::byte>(own(memory, driver().cuMemFreeHost));
}

}  // namespace pipec::rt::cuda
