// From a run's arguments to its inputs.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tools/data/ReadAhead.h"
#include "tools/data/Refusal.h"
#include "tools/data/ValueReader.h"
#include "tools/pipec/Program.h"

namespace pipec::cli {

/// An input that the caller gives. Its plan must outlive it.
struct Input {
  const rt::Input& declared;
  std::string argument;
  std::unique_ptr<data::ValueReader> reader;

  /// Runs something that reads it, and says which input and file any refusal is about.
  template <typename Action>
  auto reading(Action action) const {
    try {
      return action();
    } catch (const rt::Error& error) {
      throw rt::Error(error.kind(), fmt::format("input `{}`: {}: {}", declared.name, argument, error.what()));
    }
  }

  rt::DeviceValue uploadWhole(rt::Device& device, const data::ReadAhead& files) const;
};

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
