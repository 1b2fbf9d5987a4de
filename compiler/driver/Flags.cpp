#include "compiler/driver/Flags.h"

#include <fmt/format.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace pipec::driver {
namespace {

template <typename Enum>
using Choices = std::vector<std::pair<std::string, Enum>>;

const Choices<DeviceChoice> kDevices{
    {"auto", DeviceChoice::Auto}, {"gpu", DeviceChoice::Gpu}, {"cpu", DeviceChoice::Cpu}, {"sim", DeviceChoice::Sim}};

const Choices<Stage> kStages{{"ir", Stage::Ir},     {"fused", Stage::Fused}, {"plan", Stage::Plan},
                             {"llvm", Stage::Llvm}, {"ptx", Stage::Ptx},     {"explain", Stage::Explanation},
                             {"dot", Stage::Dot}};

const Choices<Part> kParts{{"chunk", Part::Chunk}, {"combine", Part::Combine}, {"finish", Part::Finish}};

template <typename Enum>
CLI::Option* addChoice(CLI::App& command, const std::string& flag, Enum& chosen, const Choices<Enum>& choices,
                       const std::string& help) {
  auto choose = [&](const std::string& name) {
    chosen = std::ranges::find(choices, name, &std::pair<std::string, Enum>::first)->second;
  };
  return command.add_option_function<std::string>(flag, choose, help)->check(CLI::IsMember(choices));
}

int parseArch(const std::string& name) {
  constexpr std::string_view kPrefix = "sm_";
  int arch = 0;
  if (name.starts_with(kPrefix)) std::from_chars(name.data() + kPrefix.size(), name.data() + name.size(), arch);
  if (name != fmt::format("{}{}", kPrefix, arch)) {
    throw std::invalid_argument(fmt::format("--arch: expected a name like sm_90, found `{}`", name));
  }
  return arch;
}

void addSplitFlags(CLI::App& command, CompileOptions& options) {
  CLI::Option* part = addChoice(command, "--part", options.part, kParts, "The part of a split script to compile");
  part->needs(command.add_option("--split", options.split, "Take this input in chunks")
                  ->type_name("INPUT")
                  ->allow_extra_args(false)
                  ->needs(part));
}

void parse(CLI::App& command, CompileOptions& options, const std::string& text) {
  command.set_help_flag();
  addCompilerFlags(command, options);
  addDebugFlag(command, options);
  addCacheFlag(command, options);
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words{"pipec"};
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  try {
    command.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(error.what());
  }
}

}  // namespace

std::optional<DeviceChoice> deviceNamed(std::string_view name) {
  const auto found = std::ranges::find(kDevices, name, &std::pair<std::string, DeviceChoice>::first);
  return found == kDevices.end() ? std::nullopt : std::optional(found->second);
}

void addParamFlag(CLI::App& command, CompileOptions& options) {
  command
      .add_option_function<std::string>(
          "-D", [&](const std::string& given) { options.params.push_back(given); }, "Replace the value of a param")
      ->type_name("NAME=VALUE")
      ->trigger_on_parse();
}

void addCompilerFlags(CLI::App& command, CompileOptions& options) {
  addParamFlag(command, options);
  command.add_option("--even", options.layouts.evenInputs, "Take it that this input's rows have one length")
      ->type_name("INPUT")
      ->allow_extra_args(false);
  command.add_flag("--even-outputs", options.layouts.evenOutputs,
                   "Give no offsets for rows that provably have one length");
  command.add_flag_callback("--no-fuse", [&] { options.fuse = false; }, "Give each stage a pass of its own");
  command.add_flag("--fast-math", options.fastMath, "Allow float results that differ from run to run");
  command.add_option("--tune", options.tuning, "Override an entry of the tuning table")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void addDebugFlag(CLI::App& command, CompileOptions& options) {
  command.add_flag("--debug", options.debug, "Test operators and comparators, and log and wait for each launch");
}

void addDeviceFlags(CLI::App& command, Options& options) {
  addChoice(command, "--device", options.device, kDevices, "Where to run; auto is the GPU if there is one");
  command.add_option("--gpu", options.gpu, "The number of the GPU to use (default 0)")
      ->type_name("N")
      ->check(CLI::Range(int32_t{PIPEC_CURRENT_GPU}, INT32_MAX).description(""));
}

void addSeedFlag(CLI::App& command, CompileOptions& options) {
  command.add_option("--seed", options.seed, "Choose the order of the simulator's threads");
}

void addCacheFlag(CLI::App& command, CompileOptions& options) {
  command.add_flag_callback("--no-cache", [&] { options.cache = false; }, "Compile anew, and keep nothing");
}

void addEmitFlags(CLI::App& command, CompileOptions& options, Stage& stage) {
  command
      .add_option_function<std::string>(
          "--arch", [&](const std::string& name) { options.arch = parseArch(name); },
          fmt::format("The oldest GPU to run on (default sm_{})", options.arch))
      ->type_name("sm_NN");
  addChoice(command, "--emit", stage, kStages, "The stage to stop at (default ptx)");
  addSplitFlags(command, options);
}

Options parseCompileOptions(const std::string& text) {
  Options options;
  CLI::App command;
  addDeviceFlags(command, options);
  addSeedFlag(command, options.compile);
  command.add_option("--strided", options.compile.layouts.stridedInputs)->allow_extra_args(false);
  command.add_option("--coded", options.compile.layouts.codedInputs)->allow_extra_args(false);
  addSplitFlags(command, options.compile);
  parse(command, options.compile, text);
  return options;
}

std::pair<CompileOptions, Stage> parseEmitOptions(const std::string& text) {
  CompileOptions options;
  Stage stage = Stage::Ptx;
  CLI::App command;
  addEmitFlags(command, options, stage);
  parse(command, options, text);
  return {options, stage};
}

}  // namespace pipec::driver
