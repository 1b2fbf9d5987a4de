#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "compiler/devices/host/Interrupt.h"
#include "tools/pipec/Failure.h"
#include "tools/pipec/Subcommands.h"
#include "tools/pipec/Text.h"
#include "tools/pipec/repl/Commands.h"
#include "tools/pipec/repl/Completion.h"
#include "tools/pipec/repl/Continuation.h"
#include "tools/pipec/repl/EntryReader.h"

namespace pipec::cli {
namespace {

template <typename Action>
void attempt(Action action) {
  try {
    action();
  } catch (const rt::Interrupted& interrupt) {
    std::fflush(stdout);
    // A terminal has just echoed ^C.
    fmt::print(stderr, "{}{}\n", isatty(STDERR_FILENO) ? "\r" : "", interrupt.what());
  } catch (const std::exception&) {
    reportFailure("");
  }
}

void greet(const Workbench& bench, const driver::Options& options, bool onTerminal) {
  if (onTerminal) {
    fmt::print("Pipe {}, on the {}.\nType :help for help, and Ctrl-D to leave.\n", PIPEC_VERSION,
               bench.describeDevice());
  } else if (options.device == driver::DeviceChoice::Auto) {
    fmt::print(stderr, "pipec: running on the {}\n", bench.describeDevice());
  }
}

}  // namespace

void repl(const Options& options) {
  const bool onTerminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
  Workbench bench(options, options.formats);
  EntryReader reader(onTerminal, [&](std::string_view line) { return complete(line, bench.names()); });
  const host::InterruptCatcher catcher;
  greet(bench, options, onTerminal);

  std::string stem;
  while (std::optional<std::string> entry = reader.next()) {
    if (isQuit(*entry)) return;
    if (isCommand(*entry)) {
      attempt([&] { runCommand(bench, *entry); });
    } else {
      if (!trim(*entry).starts_with("|>")) stem.clear();
      const std::string code = stem.empty() ? *entry : stem + '\n' + *entry;
      attempt([&] {
        bench.enter(code);
        stem = stemAfter(code);
      });
    }
  }
}

}  // namespace pipec::cli
