#include "tools/pipec/repl/Repl.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "compiler/devices/host/Interrupt.h"
#include "compiler/syntax/Diagnostic.h"
#include "runtime/values/Error.h"
#include "tools/pipec/repl/Commands.h"
#include "tools/pipec/repl/Completion.h"
#include "tools/pipec/repl/Continuation.h"
#include "tools/pipec/repl/EntryReader.h"
#include "tools/pipec/repl/Text.h"

namespace pipec::cli {
namespace {

void report(std::string_view prefix, std::string_view message) {
  std::fflush(stdout);
  fmt::print(stderr, "{}{}\n", prefix, message);
}

template <typename Action>
void attempt(Action action) {
  try {
    action();
  } catch (const rt::Interrupted& interrupt) {
    // A terminal has just echoed ^C.
    report(isatty(STDERR_FILENO) ? "\r" : "", interrupt.what());
  } catch (const CompileError& error) {
    report("", error.what());
  } catch (const driver::NoGpu& reason) {
    report("error: cannot run on the gpu: ", reason.what());
  } catch (const rt::Error& error) {
    report(error.kind() == rt::Error::Kind::Run ? "" : "error: ", error.what());
  } catch (const std::bad_alloc&) {
    report("error: ", "out of memory");
  } catch (const std::invalid_argument& wrongOption) {
    report("error: ", wrongOption.what());
  } catch (const std::runtime_error& error) {
    report("error: ", error.what());
  } catch (const std::exception& error) {
    report("internal error: ", error.what());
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

void repl(const driver::Options& options, const data::FormatOptions& formats) {
  const bool onTerminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
  Workbench bench(options, formats);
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
