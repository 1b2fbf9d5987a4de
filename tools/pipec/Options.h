// The command line, parsed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/driver/Flags.h"
#include "tools/data/values/FormatOptions.h"

namespace pipec::cli {

enum class Command : uint8_t { Repl, Run, Eval, Compile, Check, Explain, Bench, Format, Lsp };

/// `name=value`
struct Binding {
  std::string name;
  std::string value;
};

struct Options : driver::Options {
  Command command = Command::Repl;
  std::string script;  ///< A path, or for `eval` the text itself.

  std::vector<Binding> inputs;
  std::vector<Binding> outputs;
  data::FormatOptions formats;
  bool json = false;
  std::string statsPath;
  std::optional<size_t> memoryLimit;

  Stage stage = Stage::Ptx;
  std::string compiledPath;
  std::string headerPath;
  std::string deviceHeaderPath;
  std::string depfilePath;

  std::vector<std::string> files;  ///< For `fmt`, as is the next.
  bool onlyChecks = false;
};

/// Gives nothing once it has answered `--help` or `--version`. Throws `rt::Error::Kind::Call` for a wrong call.
std::optional<Options> parseOptions(int argc, char** argv);

}  // namespace pipec::cli
