// From a script or a compiled file to a program on a device. These functions need little stack.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "compiler/driver/load/Processor.h"

namespace pipec::driver {

struct Options {
  CompileOptions compile;
  DeviceChoice device = DeviceChoice::Auto;
  int32_t gpu = PIPEC_CURRENT_GPU;
};

/// A program that knows where it came from, and so can be compiled again: in parts, or for other layouts.
class Program final : public rt::Program {
 public:
  Program(const Processor& processor, const Executable& executable, const CompileOptions& options,
          std::optional<Source> script = std::nullopt);

  const Processor& processor() const { return processor_; }
  const CompileOptions& options() const { return options_; }
  /// Unless it is from a compiled file, or from IR.
  const std::optional<Source>& script() const { return script_; }

  /// Of the script, with those inputs in chunks. Any thread may ask, and each part is compiled once.
  std::shared_ptr<const Program> part(Part part, const std::vector<std::string>& large) const;
  /// The same script on the same device, for a caller who holds its arrays in that way. Any thread may ask.
  std::shared_ptr<const Program> variant(checker::Layouts layouts) const;

 private:
  Processor processor_;
  CompileOptions options_;
  std::optional<Source> script_;
  mutable std::mutex compiling_;
  mutable std::map<std::pair<Part, std::vector<std::string>>, std::shared_ptr<const Program>> parts_;
};

/// Goes through the cache. `Auto` takes the CPU if there is no GPU, or the script cannot be compiled for it or loaded.
std::shared_ptr<const Program> compile(const Source& script, const Options& options);

/// For a compiled file, whose plan has been read. Throws `NoGpu` whatever the choice of device.
std::shared_ptr<const Program> load(Executable file, const Options& options);

}  // namespace pipec::driver
