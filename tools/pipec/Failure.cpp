#include "tools/pipec/Failure.h"

#include <cstdio>
#include <system_error>

#include "compiler/driver/load/Processor.h"
#include "compiler/driver/run/Job.h"
#include "compiler/syntax/Diagnostic.h"

namespace pipec::cli {

ExitStatus reportFailure(const char* speaker) {
  const auto report = [&](ExitStatus status, const char* heading, const char* message) {
    std::fflush(stdout);
    std::fprintf(stderr, "%s%s%s\n", *heading ? speaker : "", heading, message);
    return status;
  };
  try {
    throw;
  } catch (const CompileError& excerpt) {
    return report(kScriptError, "", excerpt.what());
  } catch (const driver::CannotSplit& excerpt) {
    return report(kRunError, "", excerpt.what());
  } catch (const driver::NoGpu& reason) {
    return report(kWrongCall, "error: cannot run on the gpu: ", reason.what());
  } catch (const rt::Error& error) {
    using enum rt::Error::Kind;
    return report(error.kind() == Call || error.kind() == File ? kWrongCall : kRunError,
                  error.kind() == Run ? "" : "error: ", error.what());
  } catch (const std::invalid_argument& wrongOption) {
    return report(kWrongCall, "error: ", wrongOption.what());
  } catch (const std::system_error& error) {
    return report(kWrongCall, "error: ", error.what());
  } catch (const std::bad_alloc&) {
    return report(kRunError, "error: ", "out of memory");
  } catch (const std::exception& error) {
    return report(kInternalError, "internal error: ", error.what());
  }
}

}  // namespace pipec::cli
