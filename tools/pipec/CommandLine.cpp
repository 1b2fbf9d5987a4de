#include "tools/pipec/CommandLine.h"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <system_error>

#include "compiler/backend/Failures.h"
#include "compiler/backend/Libdevice.h"
#include "compiler/driver/load/LargeStack.h"
#include "compiler/driver/run/Job.h"
#include "compiler/syntax/Diagnostic.h"
#include "tools/data/files/MappedFile.h"
#include "tools/data/files/Refusal.h"
#include "tools/pipec/Bench.h"
#include "tools/pipec/Compile.h"
#include "tools/pipec/Program.h"
#include "tools/pipec/Run.h"
#include "tools/pipec/repl/Repl.h"

namespace pipec::cli {
namespace {

enum ExitStatus : int { kSuccess = 0, kScriptError = 1, kWrongCall = 2, kRunError = 3, kInternalError = 70 };

void execute(const Options& options) {
  switch (options.command) {
    case Command::Repl: repl(options, options.formats); break;
    case Command::Run:
    case Command::Eval: run(options); break;
    case Command::Explain:
    case Command::Compile: compile(options); break;
    case Command::Bench: bench(options); break;
    case Command::Check: check(readScript(options)); break;
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout)) data::refuse("cannot print: {}", std::strerror(errno));
}

ExitStatus report(ExitStatus status, const char* prefix, const char* message) {
  std::fprintf(stderr, "%s%s\n", prefix, message);
  return status;
}

ExitStatus report(ExitStatus status, const char* message) { return report(status, "pipec: error: ", message); }

ExitStatus report(const rt::Error& error) {
  switch (error.kind()) {
    case rt::Error::Kind::Call:
    case rt::Error::Kind::File: return report(kWrongCall, error.what());
    case rt::Error::Kind::Device:
    case rt::Error::Kind::Memory: return report(kRunError, error.what());
    case rt::Error::Kind::Run: break;
  }
  return report(kRunError, "", error.what());
}

ExitStatus parseAndExecute(int argc, char** argv) {
  try {
    if (std::optional<Options> options = parseOptions(argc, argv)) execute(*options);
    return kSuccess;
  } catch (const CompileError& error) {
    return report(kScriptError, "", error.what());
  } catch (const driver::NoGpu& reason) {
    return report(kWrongCall, "pipec: error: cannot run on the gpu: ", reason.what());
  } catch (const driver::CannotSplit& excerpt) {
    return report(kRunError, "", excerpt.what());
  } catch (const rt::Error& error) {
    return report(error);
  } catch (const backend::MissingLibdevice& error) {
    return report(kWrongCall, error.what());
  } catch (const std::invalid_argument& wrongOption) {
    return report(kWrongCall, wrongOption.what());
  } catch (const std::system_error& error) {
    return report(kWrongCall, error.what());
  } catch (const std::bad_alloc&) {
    return report(kRunError, "out of memory");
  } catch (const std::exception& error) {
    return report(kInternalError, "pipec: internal error: ", error.what());
  }
}

}  // namespace

int runCommandLine(int argc, char** argv) {
  // A write past `ulimit -f` then fails as one to a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  data::MappedFile::exitOnLostPage(kWrongCall);
  backend::throwOnFailures();
  int status = 0;
  onLargeStack([&] { status = parseAndExecute(argc, argv); });
  return status;
}

}  // namespace pipec::cli
