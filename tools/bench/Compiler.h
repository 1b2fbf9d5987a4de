// Turns a job's script into PTX and machine code, for the type of item that a variant has.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "tools/bench/Options.h"
#include "tools/bench/Schedule.h"

namespace pipec::bench {

/// Its files are kept in a folder, where they outlast a process that dies. Several threads may use it at once.
class Compiler {
 public:
  Compiler(const Options& options, std::filesystem::path folder) : options_(options), folder_(std::move(folder)) {}

  /// Throws with the compiler's message. Without `arch`, it takes the compiler's default.
  void compile(const Program& program, std::optional<int> arch) const;
  /// Does the driver's work ahead of it, because the driver assembles only one module at a time.
  void assemble(const Program& program, int arch) const;

  /// These throw if the steps above did.
  std::string ptxOf(const Program& program) const;
  /// What to give the driver.
  std::string codeOf(const Program& program) const;

 private:
  void execute(const Program& program, const std::string& command) const;
  std::filesystem::path scriptOf(const Program& program) const;
  std::filesystem::path fileOf(const Program& program, std::string_view extension) const;

  const Options& options_;
  std::filesystem::path folder_;
};

}  // namespace pipec::bench
