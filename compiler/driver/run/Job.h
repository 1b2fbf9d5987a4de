// One run of a program, whole or in chunks.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "compiler/driver/run/Ports.h"
#include "runtime/api/Program.h"
#include "runtime/machine/Stopper.h"

namespace pipec::driver {

struct Job {
  std::shared_ptr<const rt::Program> program;
  std::shared_ptr<rt::Device> device;
  /// Without those that are left to their defaults.
  std::span<const std::unique_ptr<InputSource>> inputs;
  OutputSink& outputs;
  std::optional<size_t> memoryLimit;
  std::string_view limitName;  ///< What messages call it.
  rt::Stopper* stopper = nullptr;
};

struct Statistics {
  /// In chunks, the counts are summed over the runs of all the parts, and the storage is the most that any took.
  pipec_run_stats counts{};
  double prepareMs = 0;  ///< To compile the parts, start threads and pin buffers.
  double runMs = 0;
};

/// A script that does not fit whole, and that a stage keeps from being split. The message is that stage's excerpt.
struct CannotSplit : rt::Error {
  explicit CannotSplit(const std::string& excerpt) : Error(Kind::Memory, excerpt) {}
};

/// Runs in chunks if the whole run would need more than the limit, or than the device has free.
Statistics run(const Job& job);

/// The same, for a caller that has its own way to run whole, and to cap each array of that run at `cap` bytes.
Statistics run(const Job& job, const std::function<Statistics(size_t cap)>& runWhole);

}  // namespace pipec::driver
