#include "runtime/cuda/Driver.h"

#include <dlfcn.h>

#include <string>

#include "runtime/values/Error.h"

namespace pipec::rt::cuda {
namespace {

std::string describe(const Driver& driver, Status status) {
  const char* text = nullptr;
  driver.cuGetErrorString(status, &text);
  return std::string(text ? text : "unknown error") + " (CUDA error " + std::to_string(static_cast<int>(status)) + ')';
}

template <typename Pointer>
void resolve(void* library, const char* symbol, Pointer& function) {
  function = reinterpret_cast<Pointer>(dlsym(library, symbol));
  if (!function) throw Error(Error::Kind::Device, std::string("the NVIDIA driver is too old: it lacks ") + symbol);
}

Driver open() {
  // Never closed: the driver's threads outlive any use that we make of it.
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) throw Error(Error::Kind::Device, std::string("there is no NVIDIA driver (") + dlerror() + ')');

  Driver driver{};
#define PIPEC_RESOLVE(name, suffix, ...) resolve(library, #name suffix, driver.name);
  PIPEC_CUDA_FUNCTIONS(PIPEC_RESOLVE)
#undef PIPEC_RESOLVE

  constexpr int kFirstToCaptureEarlyStarts = 12030;
  if (int version = 0; driver.cuDriverGetVersion(&version) == Status::Success && version >= kFirstToCaptureEarlyStarts)
    resolve(library, "cuLaunchKernelEx", driver.cuLaunchKernelEx);

  Status status = driver.cuInit(0);
  if (status == Status::NoDevice) throw Error(Error::Kind::Device, "the NVIDIA driver sees no GPU");
  if (status != Status::Success) {
    throw Error(Error::Kind::Device, "the NVIDIA driver does not start: " + describe(driver, status));
  }
  return driver;
}

}  // namespace

const Driver& driver() {
  static const Driver opened = open();
  return opened;
}

void check(Status status, std::string_view action) {
  if (status == Status::Success) return;
  throw Error(status == Status::OutOfMemory ? Error::Kind::Memory : Error::Kind::Device,
              "cannot " + std::string(action) + ": " + describe(driver(), status));
}

}  // namespace pipec::rt::cuda
