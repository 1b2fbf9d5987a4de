#include "tools/pipec/Options.h"

#include <CLI/CLI.hpp>

#include "compiler/limits/Size.h"
#include "tools/data/files/Refusal.h"

namespace pipec::cli {
namespace {

using data::refuse;

void bind(std::vector<Binding>& bindings, const std::string& argument) {
  size_t equals = argument.find('=');
  if (equals == 0 || equals == std::string::npos) refuse("expected name=value, found `{}`", argument);
  Binding binding{argument.substr(0, equals), argument.substr(equals + 1)};
  bindings.push_back(std::move(binding));
}

std::function<void(const std::vector<std::string>&)> bindAll(std::vector<Binding>& bindings) {
  return [&bindings](const std::vector<std::string>& arguments) {
    for (const std::string& argument : arguments) bind(bindings, argument);
  };
}

/// Adds an option whose value is one of some words.
template <typename Value>
void addChoice(CLI::App& command, const char* name, Value& target,
               const std::vector<std::pair<std::string, std::type_identity_t<Value>>>& choices, const char* help) {
  const auto choose = [&target, choices](const std::string& word) {
    target = std::ranges::find(choices, word, &std::pair<std::string, Value>::first)->second;
  };
  std::vector<std::string> words;
  for (const auto& [word, _] : choices) words.push_back(word);
  command.add_option_function<std::string>(name, choose, help)->check(CLI::IsMember(words));
}

void addFormatFlags(CLI::App& command, data::FormatOptions& formats) {
  using enum data::CsvGuard;
  using enum data::DateOrder;
  command.add_option("--encoding", formats.encoding, "Of text files that are not UTF-8, such as windows-1252")
      ->type_name("NAME");
  addChoice(command, "--csv-header", formats.hasHeader, {{"yes", true}, {"no", false}},
            "Whether a table has a row of names");
  addChoice(command, "--csv-quotes", formats.hasQuotes, {{"yes", true}, {"no", false}},
            "Whether quotes enclose a table's cells");
  addChoice(command, "--csv-separator", formats.separator,
            {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"space", ' '}, {"none", '\n'}},
            "What parts a table's cells");
  addChoice(command, "--csv-decimal", formats.decimalMark, {{"point", '.'}, {"comma", ','}}, "A table's decimal mark");
  addChoice(command, "--csv-dates", formats.dateOrder, {{"day-first", DayFirst}, {"month-first", MonthFirst}},
            "How to read 01/02/2024 in a table");
  addChoice(command, "--csv-blank-rows", formats.keepsBlankRows, {{"keep", true}, {"skip", false}},
            "Whether a table's blank rows are missing values");
  addChoice(command, "--csv-guard", formats.guard, {{"formulas", Formulas}, {"all", All}},
            "Which text in a table has an apostrophe before it");
}

void addRunningFlags(CLI::App& command, Options& options) {
  addFormatFlags(command, options.formats);
  driver::addDeviceFlags(command, options);
  driver::addCompilerFlags(command, options.compile);
  driver::addDebugFlag(command, options.compile);
}

void addInputFlags(CLI::App& command, Options& options) {
  command.add_option_function("inputs", bindAll(options.inputs), "Each as JSON, or as files")->type_name("NAME=VALUE");
  addRunningFlags(command, options);
  driver::addCacheFlag(command, options.compile);
}

void addRunFlags(CLI::App& command, Options& options) {
  addInputFlags(command, options);
  command.add_option_function("-o,--output", bindAll(options.outputs), "Write an output to a file")
      ->type_name("NAME=PATH")
      ->allow_extra_args(false);
  command.add_flag("--json", options.json, "Print the outputs as one JSON object");
  command.add_option("--stats", options.statsPath, "Write launches, storage and times as JSON")->type_name("PATH");
  const auto limit = [&](const std::string& size) {
    options.memoryLimit = parseSize(size, 1);
    if (!options.memoryLimit) refuse("--memory-limit: expected a size like 4096, 64M or 1.5G, found `{}`", size);
  };
  command.add_option_function<std::string>("--memory-limit", limit, "Read inputs in chunks if the run would need more")
      ->type_name("SIZE");
  driver::addSeedFlag(command, options.compile);
}

void addExplainFlags(CLI::App& command, Options& options) {
  command.preparse_callback([&](size_t) { options.stage = Stage::Explanation; });
  command.add_flag_callback("--dot", [&] { options.stage = Stage::Dot; }, "Draw it, in the language of Graphviz");
  driver::addCompilerFlags(command, options.compile);
}

void addCompileFlags(CLI::App& command, Options& options) {
  command.add_option("-o,--output", options.compiledPath, "Write to a file, not to standard output")->type_name("PATH");
  command.add_option("--header", options.headerPath, "Also write a typed header for C and C++")->type_name("PATH");
  command
      .add_option("--device-header", options.deviceHeaderPath,
                  "Write the script's `export` functions, for CUDA kernels")
      ->type_name("PATH");
  command
      .add_option("--depfile", options.depfilePath, "Also write a Make rule that lists the files that the script reads")
      ->type_name("PATH")
      ->needs("--output");
  driver::addEmitFlags(command, options.compile, options.stage);
  driver::addCompilerFlags(command, options.compile);
  driver::addDebugFlag(command, options.compile);
}

void addCommands(CLI::App& app, Options& options) {
  auto addBare = [&](Command command, const char* name, const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&options, command] { options.command = command; });
  };
  auto add = [&](Command command, const char* name, const char* help, const char* operand) -> CLI::App& {
    CLI::App& parser = addBare(command, name, help);
    parser.add_option(operand, options.script)->required()->type_name("");
    return parser;
  };
  addRunningFlags(addBare(Command::Repl, "repl", "Enter statements at a prompt; the default"), options);
  addRunFlags(add(Command::Run, "run", "Run a script, or a compiled .ptx file", "file"), options);
  addRunFlags(add(Command::Eval, "eval", "Run a script given on the command line", "source"), options);
  addCompileFlags(add(Command::Compile, "compile", "Compile a script to PTX, with no need of a GPU", "file"), options);
  driver::addParamFlag(add(Command::Check, "check", "Look for errors in a script", "file"), options.compile);
  addExplainFlags(add(Command::Explain, "explain", "Show what a script costs on a GPU", "file"), options);
  addInputFlags(add(Command::Bench, "bench", "Time a script, kernel by kernel", "file"), options);
  CLI::App& format = addBare(Command::Format, "fmt", "Lay scripts out in the one style");
  format.add_option("files", options.files, "Rewritten in place; without any, standard input is printed")
      ->type_name("");
  format.add_flag("--check", options.onlyChecks, "Change nothing, and fail if a script is not formatted");
  addBare(Command::Lsp, "lsp", "Serve an editor, by the Language Server Protocol")
      .add_flag("--stdio")
      ->description("Changes nothing; some editors pass it");
}

}  // namespace

std::optional<Options> parseOptions(int argc, char** argv) {
  Options options;
  CLI::App app("Compiles pipelines over arrays, and runs them on a GPU or the CPU.", "pipec");
  app.set_version_flag("--version", "pipec " PIPEC_VERSION);
  app.require_subcommand(0, 1);
  addCommands(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty()) refuse("expected a command; see pipec --help");
    refuse("{}; see pipec {} --help", error.what(), app.get_subcommands()[0]->get_name());
  }
  return options;
}

}  // namespace pipec::cli
