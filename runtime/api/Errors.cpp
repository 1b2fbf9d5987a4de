#include "runtime/api/Errors.h"

#include <new>

#include "runtime/values/Error.h"

namespace pipec::rt {
namespace {

constexpr const char* kOutOfMemory = "out of memory on the host";

thread_local std::string lastMessage;
thread_local const char* lastError = "";

static_assert(static_cast<int>(Error::Kind::Script) == PIPEC_ERROR_SCRIPT &&
              static_cast<int>(Error::Kind::Internal) == PIPEC_ERROR_INTERNAL);

}  // namespace

pipec_status report(pipec_status status, std::string_view message) noexcept {
  try {
    lastError = lastMessage.assign(message).c_str();
  } catch (const std::bad_alloc&) {
    lastError = kOutOfMemory;
  }
  return status;
}

pipec_status reportCurrentException() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(static_cast<pipec_status>(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return report(PIPEC_ERROR_MEMORY, kOutOfMemory);
  } catch (const std::exception& error) {
    return report(PIPEC_ERROR_INTERNAL, error.what());
  } catch (...) {
    return report(PIPEC_ERROR_INTERNAL, "an exception of an unknown type");
  }
}

}  // namespace pipec::rt

const char* pipec_last_error() { return pipec::rt::lastError; }
