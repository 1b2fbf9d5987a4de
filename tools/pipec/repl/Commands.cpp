#include "tools/pipec/repl/Commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "compiler/driver/Flags.h"
#include "compiler/syntax/Diagnostic.h"
#include "compiler/syntax/Parser.h"
#include "tools/data/Formats.h"
#include "tools/data/files/Refusal.h"
#include "tools/pipec/LibraryHelp.h"
#include "tools/pipec/Text.h"
#include "tools/pipec/repl/Overview.h"
#include "tools/pipec/repl/Plot.h"

namespace pipec::cli {
namespace {

using data::refuse;

/// Thrown by a command for its caller to show how it is used.
struct WrongUsage {};

bool isName(std::string_view word) {
  const Source source{.path = {}, .text = std::string(word)};
  try {
    return word == leadingName(word) && word != "_" &&
           std::holds_alternative<ast::Variable>(std::get<ast::Expr>(parse(source).at(0).node).node);
  } catch (const std::exception&) {
    return false;
  }
}

std::string_view unquoted(std::string_view path) {
  return path.size() > 1 && path.starts_with('"') && path.ends_with('"') ? path.substr(1, path.size() - 2) : path;
}

/// Removes a last `as TYPE`.
std::optional<rt::Type> takeType(std::string_view& operands) {
  constexpr std::string_view kAs = " as ";
  const size_t as = operands.rfind(kAs);
  if (as == std::string_view::npos || operands.ends_with('"')) return std::nullopt;
  const std::string_view spelled = trim(operands.substr(as + kAs.size()));
  std::optional<rt::Type> type = rt::parseType(spelled);
  if (!type) refuse("expected a type like `[f32]` or `[{{id: i32, name: str}}]` after `as`, found `{}`", spelled);
  operands = trim(operands.substr(0, as));
  return type;
}

void load(Workbench& bench, std::string_view operands) {
  const std::string name(takeWord(operands));
  if (operands.empty()) throw WrongUsage();
  if (!isName(name)) refuse("`{}` cannot be a name", name);
  const std::optional<rt::Type> type = takeType(operands);
  const std::string path = pathOf(unquoted(operands));
  const data::TypedValue loaded = type ? data::TypedValue{*type, data::readValue(*type, path, bench.formats())}
                                       : data::loadValue(path, bench.formats());
  bench.define(name, loaded);
  fmt::print("{}: {}", name, toString(loaded.type));
  if (loaded.type.kind == rt::Type::Kind::Array) {
    const Word length = std::get<Word>(loaded.value[0]);
    fmt::print(", {} item{}", length, length == 1 ? "" : "s");
  }
  fmt::print("\n");
}

void save(Workbench& bench, std::string_view operands) {
  const size_t split = operands.ends_with('"') ? operands.rfind(" \"", operands.size() - 3) : operands.rfind(' ');
  if (split == std::string_view::npos) throw WrongUsage();
  const auto [type, value] = bench.evaluate(operands.substr(0, split));
  const std::string path = pathOf(unquoted(operands.substr(split + 1)));
  const data::NamedValue unnamed[] = {{.type = type, .value = value}};
  checkWritable(path, unnamed);
  data::FileBatch batch;
  writeValues(batch, path, unnamed, bench.formats());
  batch.commit();
}

void showType(Workbench& bench, std::string_view code) { fmt::print("{}\n", bench.typeOf(code)); }

void showNames(Workbench& bench, std::string_view operands) {
  if (!operands.empty()) throw WrongUsage();
  fmt::print("{}", listNames(bench));
}

void showStatistics(Workbench& bench, std::string_view code) { fmt::print("{}", describeArray(bench, code)); }

void showTime(Workbench& bench, std::string_view code) {
  const Cost cost = bench.enter(code, Aim::FastestRun);
  fmt::print("# compiled in {:.1f} ms, ran in {:.3f} ms, {} launch{}\n", cost.compileMs, cost.runMs, cost.launches,
             cost.launches == 1 ? "" : "es");
}

template <Stage stage>
void showStage(Workbench& bench, std::string_view code) {
  fmt::print("{}", bench.emit(code, stage));
}

void plot(Workbench& bench, std::string_view operands) {
  std::string_view code = operands;
  const std::string_view style = takeWord(code);
  // Before an operator, the word is one of the user's names.
  const bool startsAnew = !leadingName(code).empty() || code.starts_with('(') || code.starts_with('[');
  if (startsAnew && style == "line") return fmt::print("{}", plotLine(bench, code));
  fmt::print("{}", plotHistogram(bench, startsAnew && style == "hist" ? code : operands));
}

void chooseDevice(Workbench& bench, std::string_view name) {
  if (!name.empty()) {
    const std::optional<driver::DeviceChoice> choice = driver::deviceNamed(name);
    if (!choice) throw WrongUsage();
    bench.moveTo(*choice);
  }
  fmt::print("{}\n", bench.describeDevice());
}

void help(Workbench& bench, std::string_view name);

struct ColonCommand {
  enum class Takes : uint8_t { Code, Words };

  std::string_view name;
  std::string_view operands;
  std::string_view purpose;
  Takes takes;
  void (*run)(Workbench& bench, std::string_view operands);
};

using enum ColonCommand::Takes;

constexpr ColonCommand kCommands[] = {
    {":load", "NAME FILE [as TYPE]", "Read a .npy, .npz, .csv, .tsv, .json or other file", Words, load},
    {":save", "EXPR FILE", "Write a value, in the format of the file's extension", Words, save},
    {":vars", "", "List the names so far, with their types", Words, showNames},
    {":describe", "EXPR", "Show statistics of an array, or of each column of a table", Code, showStatistics},
    {":type", "EXPR", "Show a type, computing nothing", Code, showType},
    {":time", "ENTRY", "Run an entry, and say how long it took", Code, showTime},
    {":explain", "ENTRY", "Show what it would cost on a GPU", Code, showStage<Stage::Explanation>},
    {":ptx", "ENTRY", "Show its PTX", Code, showStage<Stage::Ptx>},
    {":plot", "[hist|line] EXPR", "Draw an array of numbers; a histogram by default", Code, plot},
    {":device", "[auto|gpu|cpu|sim]", "Show the device, or move everything to another", Words, chooseDevice},
    {":help", "[NAME]", "Describe a library function, or list these commands", Words, help},
    {":quit", "", "Leave, as Ctrl-D does", Words, [](Workbench&, std::string_view) { throw WrongUsage(); }},
};

const ColonCommand* findCommand(std::string_view name) {
  const auto* found = std::ranges::find(kCommands, name, &ColonCommand::name);
  return found == std::end(kCommands) ? nullptr : found;
}

std::string usageOf(const ColonCommand& command) {
  return std::string(trim(fmt::format("{} {}", command.name, command.operands)));
}

void describe(const ColonCommand& command) { fmt::print("{:28}{}\n", usageOf(command), command.purpose); }

void help(Workbench& bench, std::string_view name) {
  if (name.empty()) {
    fmt::print("Enter any statement, such as `let xs = random(1000, 1)` or `xs |> filter(x => x > 0.5) |> mean`.\n");
    fmt::print("Tab completes names and paths, and Ctrl-C stops an entry.\n\n");
    std::ranges::for_each(kCommands, describe);
    return;
  }
  const std::string text = helpOn(name);
  const ColonCommand* command = findCommand(name.starts_with(':') ? std::string(name) : fmt::format(":{}", name));
  if (!text.empty()) return fmt::print("{}", text);
  if (command) return describe(*command);
  if (!isName(name)) throw WrongUsage();
  fmt::print("{}: {}\n", name, bench.typeOf(name));
}

}  // namespace

bool isCommand(std::string_view entry) { return trim(entry).starts_with(':'); }

bool isQuit(std::string_view entry) { return trim(entry) == ":quit" || trim(entry) == ":q"; }

std::string_view codeOfCommand(std::string_view entry) {
  const ColonCommand* command = findCommand(takeWord(entry));
  return command && command->takes == Code ? entry : std::string_view();
}

std::vector<std::string> commandNames() {
  std::vector<std::string> names;
  for (const ColonCommand& command : kCommands) names.emplace_back(command.name);
  return names;
}

void runCommand(Workbench& bench, std::string_view entry) {
  const std::string_view name = takeWord(entry);
  const ColonCommand* command = findCommand(name);
  if (!command) refuse("there is no command `{}`; :help lists them", name);
  try {
    if (command->takes == Code && entry.empty()) throw WrongUsage();
    command->run(bench, entry);
  } catch (const WrongUsage&) {
    refuse("expected {}", usageOf(*command));
  }
}

std::string pathOf(std::string_view typed) {
  const char* home = std::getenv("HOME");
  return home && typed.starts_with("~/") ? home + std::string(typed.substr(1)) : std::string(typed);
}

}  // namespace pipec::cli
