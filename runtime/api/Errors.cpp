#include "runtime/api/Errors.h"

#include <new>

#include "runtime/api/Call.h"

namespace pipec::rt {
namespace {

constexpr const char* kOutOfMemory = "out of memory on the host";

thread_local std::string lastMessage;
thread_local const char* lastError = "";

pipec_status statusOf(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::Call: return PIPEC_ERROR_CALL;
    case Error::Kind::File: return PIPEC_ERROR_FILE;
    case Error::Kind::Device: return PIPEC_ERROR_DEVICE;
    case Error::Kind::Memory: return PIPEC_ERROR_MEMORY;
    case Error::Kind::Run: break;
  }
  return PIPEC_ERROR_RUN;
}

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
  } catch (const OutputTooSmall& error) {
    return report(PIPEC_ERROR_TOO_SMALL, error.what());
  } catch (const Error& error) {
    return report(statusOf(error.kind()), error.what());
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
