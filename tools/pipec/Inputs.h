// From a run's arguments to its inputs.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tools/data/files/ReadAhead.h"
#include "tools/data/files/Refusal.h"
#include "tools/data/values/ValueReader.h"
#include "tools/pipec/Program.h"

namespace pipec::cli {

/// An input that the caller gives. Its plan must outlive it.
struct Input {
  const rt::Input& declared;
  std::string argument;
  std::unique_ptr<data::ValueReader> reader;
  data::FileBytes file;         ///< Empty unless it is mapped.
  mutable bool copied = false;  ///< Whether the run has all that it needs of the file, which may then change.

  /// Runs something that reads it, and says which input and file any refusal is about.
  template <typename Action>
  auto reading(Action action) const {
    std::atomic_ref<bool>{copied} = false;
    try {
      return whileUnchanged(file.mapped, action);
    } catch (const rt::Error& error) {
      throw rt::Error(error.kind(), fmt::format("input `{}`: {}: {}", declared.name, argument, error.what()));
    }
  }

  rt::DeviceValue uploadWhole(rt::Device& device, const data::ReadAhead& files) const;
};

/// Throws if a file has changed under the run. Comes before any result is shown, and before any failure is reported.
void requireUnchanged(std::span<const Input> inputs);

/// Of the files that the arguments name. Under a memory limit it reads nothing.
data::ReadAhead startReading(const Options& options);

/// In the plan's order, without those that are left to their defaults.
std::vector<Input> openInputs(const rt::Plan& plan, const Options& options, const data::ReadAhead& files);

/// Each of the plan's inputs on the device, or nothing where its default serves.
std::vector<std::optional<rt::DeviceValue>> uploadInputs(const Program& program, std::span<const Input> inputs,
                                                         const data::ReadAhead& files);
/// The same, straight from the arguments.
std::vector<std::optional<rt::DeviceValue>> loadInputs(const Program& program, const Options& options);

}  // namespace pipec::cli
