#include "tools/pipec/CommandLine.h"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "compiler/backend/Failures.h"
#include "compiler/driver/load/LargeStack.h"
#include "tools/data/files/MappedFile.h"
#include "tools/data/files/Refusal.h"
#include "tools/pipec/Failure.h"
#include "tools/pipec/Program.h"
#include "tools/pipec/Subcommands.h"

namespace pipec::cli {
namespace {

ExitStatus execute(const Options& options) {
  ExitStatus status = kSuccess;
  switch (options.command) {
    case Command::Repl: repl(options); break;
    case Command::Run:
    case Command::Eval: run(options); break;
    case Command::Explain:
    case Command::Compile: compile(options); break;
    case Command::Bench: bench(options); break;
    case Command::Check: check(readScript(options), options.compile); break;
    case Command::Format: status = formatFiles(options); break;
    case Command::Lsp: status = serveEditor(); break;
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout)) data::refuse("cannot print: {}", std::strerror(errno));
  return status;
}

}  // namespace

int runCommandLine(int argc, char** argv) {
  // A write past `ulimit -f` then fails as one to a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  data::MappedFile::exitOnLostPage(kWrongCall);
  backend::throwOnFailures();
  try {
    ExitStatus status = kSuccess;
    onLargeStack([&] {
      if (std::optional<Options> options = parseOptions(argc, argv)) status = execute(*options);
    });
    return status;
  } catch (const std::exception&) {
    return reportFailure("pipec: ");
  }
}

}  // namespace pipec::cli
