// Gives passes their input as text, and prints what they make of it.
//
//   pipe-opt FILE.ir [PASS...]        Verifies the IR, runs those passes of Pipeline.cpp, and prints the result.
//   pipe-opt --round-trip SCRIPT...   Checks that each script's IR reads back as it was printed, at every stage.
#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <stdexcept>

#include "compiler/check/Check.h"
#include "compiler/debug/Rehearsal.h"
#include "compiler/driver/load/LargeStack.h"
#include "compiler/externs/Bind.h"
#include "compiler/ir/text/Text.h"
#include "compiler/passes/pipeline/Pipeline.h"
#include "compiler/syntax/Diagnostic.h"

namespace pipec {
namespace {

using Arguments = std::span<char* const>;

void runPasses(const std::string& path, Arguments names) {
  ir::Module module = ir::parseModule(readSource(path));
  ir::verify(module, ir::Form::Checked, "parse");
  const std::span steps = passes::steps();
  for (const std::string_view name : names) {
    const auto step = std::ranges::find(steps, name, &passes::Step::name);
    if (step == steps.end()) throw std::invalid_argument(fmt::format("no pass is called `{}`", name));
    ir::verify(module, step == steps.begin() ? ir::Form::Plain : step[-1].leaves, "parse");
    passes::run(*step, module);
  }
  fmt::print("{}", ir::toString(module));
}

void requireRoundTrip(const ir::Module& module, ir::Form form, const std::string& name) {
  const Source text{name, ir::toString(module)};
  const ir::Module again = ir::parseModule(text);
  ir::verify(again, form, name);
  if (ir::toString(again) != text.text) throw std::logic_error(name + " reads back as other IR");
}

/// Gives false for a script that the checker refuses, as some cases are meant to be.
bool roundTrip(const Source& script) {
  ir::Module module;
  try {
    module = checker::checkScript(script, {.debug = true});
  } catch (const CompileError&) {
    return false;
  }
  requireRoundTrip(module, ir::Form::Checked, script.path + " as checked");

  checker::Options split;
  for (const ir::Module::Port& port : module.inputs) {
    if (port.type.kind == rt::Type::Kind::Array) split.largeInputs.push_back(port.name);
  }
  if (!split.largeInputs.empty()) {
    requireRoundTrip(checker::checkScript(script, split), ir::Form::Checked, script.path + " with large inputs");
  }

  externs::bindExterns(module, std::nullopt);
  debug::separateRehearsal(module);
  for (const passes::Step& step : passes::steps()) {
    passes::run(step, module);
    requireRoundTrip(module, step.leaves, fmt::format("{} after {}", script.path, step.name));
  }
  return true;
}

void run(Arguments arguments) {
  if (arguments.empty()) throw std::invalid_argument("usage: pipe-opt FILE [PASS...], or --round-trip SCRIPT...");
  const Arguments rest = arguments.subspan(1);
  if (std::string_view(arguments[0]) != "--round-trip") return runPasses(arguments[0], rest);
  const auto done = std::ranges::count_if(rest, [](const char* path) { return roundTrip(readSource(path)); });
  fmt::print("{} scripts read back\n", done);
}

}  // namespace
}  // namespace pipec

int main(int count, char** arguments) {
  try {
    pipec::onLargeStack([&] { pipec::run({arguments + 1, arguments + count}); });
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
