#pragma once

#include <fmt/core.h>

#include <utility>

#include "runtime/values/Error.h"

namespace pipec::data {

/// Ends a wrong call.
template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw rt::Error(rt::Error::Kind::Call, fmt::format(format, std::forward<Args>(args)...));
}

/// Runs `action`, and puts `context` before the message of any `rt::Error` that it throws.
template <typename Action>
auto withContext(std::string_view context, Action action) {
  try {
    return action();
  } catch (const rt::Error& error) {
    throw rt::Error(error.kind(), fmt::format("{}: {}", context, error.what()));
  }
}

}  // namespace pipec::data
