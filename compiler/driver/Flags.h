// The compiler's options as text, which the command line and the library spell alike.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compiler/driver/load/Program.h"

namespace CLI {
class App;
}

namespace pipec::driver {

std::optional<DeviceChoice> deviceNamed(std::string_view name);

void addParamFlag(CLI::App& command, CompileOptions& options);
/// Those that every use of the compiler takes.
void addCompilerFlags(CLI::App& command, CompileOptions& options);
void addDebugFlag(CLI::App& command, CompileOptions& options);
/// `--device` and `--gpu`
void addDeviceFlags(CLI::App& command, Options& options);
void addSeedFlag(CLI::App& command, CompileOptions& options);
void addCacheFlag(CLI::App& command, CompileOptions& options);
/// `--arch` and `--emit`
void addEmitFlags(CLI::App& command, CompileOptions& options, Stage& stage);

/// The options of `pipec_compile` and of `pipec_emit`. These throw `std::invalid_argument`.
Options parseCompileOptions(const std::string& text);
std::pair<CompileOptions, Stage> parseEmitOptions(const std::string& text);

}  // namespace pipec::driver
