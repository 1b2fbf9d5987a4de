// How the command and the REPL tell of what went wrong.
#pragma once

namespace pipec::cli {

enum ExitStatus : int { kSuccess = 0, kScriptError = 1, kWrongCall = 2, kRunError = 3, kInternalError = 70 };

/// Prints the exception that is being handled. `speaker` goes before any message that does not start with a place in
/// the script.
ExitStatus reportFailure(const char* speaker);

}  // namespace pipec::cli
