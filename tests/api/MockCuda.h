// A stand-in for libcuda.so.1 that keeps the driver's rules. Its device memory is the host's, and work is done at once
// unless it is being captured.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "runtime/machine/Device.h"

namespace pipec::test {

struct MockCuda {
  // ---- What it pretends to be ----
  int arch = 90;
  int sharedBytes = 227 << 10;
  double newestPtx = 9.0;
  /// Stands in for every kernel.
  std::function<void(const std::string& name, int64_t blocks, std::span<const Word> arguments)> kernel;

  /// Counted down by each call, or by each allocation; the one that reaches zero fails. Calls that free or undo are not
  /// counted, since a caller could do nothing about their failure.
  int callsUntilFailure = 0;
  int allocationsUntilFailure = 0;

  /// Work on this stream goes to `graph`.
  void* capturing = nullptr;
  std::vector<std::function<void()>> graph;

  // ---- What it has seen ----
  std::vector<std::string> calls;
  std::map<void*, int> workByStream;
  std::map<rt::Address, size_t> blocks;
  std::map<const void*, size_t> pinned;
  /// Copied to or from the host's memory that is not pinned.
  size_t pageableBytes = 0;
  /// Modules, streams, events, pinned blocks and holds on primary contexts.
  int handles = 0;
  /// The calls that broke a rule of the driver.
  std::vector<std::string> misuses;
};

}  // namespace pipec::test

extern "C" pipec::test::MockCuda* mockCuda();
