// The compiler's options as text, which the command line and the library spell alike.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compiler/driver/DeviceChoice.h"
#include "compiler/stages/Compiler.h"

namespace CLI {
class App;
}

namespace pipec {

std::optional<DeviceChoice> deviceNamed(std::string_view name);

/// Those that every use of the compiler takes.
void addCompilerFlags(CLI::App& command, CompileOptions& options);
void addDebugFlag(CLI::App& command, CompileOptions& options);
void addDeviceFlag(CLI::App& command, DeviceChoice& device);
void addSeedFlag(CLI::App& command, CompileOptions& options);
void addCacheFlag(CLI::App& command, CompileOptions& options);
/// `--arch` and `--emit`
void addEmitFlags(CLI::App& command, CompileOptions& options, Stage& stage);

/// The options of `pipec_compile` or `pipec_emit`. Their parsers throw `std::invalid_argument`.
struct LibraryOptions {
  CompileOptions compile;
  DeviceChoice device = DeviceChoice::Auto;
  int gpu = -1;
  Stage stage = Stage::Ptx;
};

LibraryOptions parseCompileOptions(const std::string& text);
LibraryOptions parseEmitOptions(const std::string& text);

}  // namespace pipec
