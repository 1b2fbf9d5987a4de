#include "runtime/cuda/Queue.h"

namespace pipec::rt::cuda {

Queue::Queue(int ordinal) {
  check(driver().cuDeviceGet(&device_, ordinal), "find the GPU");
  Context context = nullptr;
  check(driver().cuDevicePrimaryCtxRetain(&context, device_), "open the GPU");
  context_.reset(context, [device = device_](Context) { driver().cuDevicePrimaryCtxRelease(device); });

  ContextScope scope = enter();
  Stream stream = nullptr;
  check(driver().cuStreamCreate(&stream, kStreamNonBlocking), "create a stream");
  stream_.reset(stream, [context](Stream owned) {
    ContextScope scope(context);
    driver().cuStreamDestroy(owned);
  });
}

int Queue::attribute(DeviceAttribute attribute) const {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, attribute, device_), "query the GPU");
  return value;
}

}  // namespace pipec::rt::cuda
