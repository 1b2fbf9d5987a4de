// What `pipec` can be asked to do.
#pragma once

#include "tools/pipec/Failure.h"
#include "tools/pipec/Options.h"

namespace pipec::cli {

/// `pipec run` and `pipec eval`. A run that fails writes no file and prints no output.
void run(const Options& options);

/// `pipec compile` and `pipec explain`: they write what the compiler makes of a script.
void compile(const Options& options);

/// `pipec bench`: runs a script several times, and prints the median time of each kernel and of the whole.
void bench(const Options& options);

/// `pipec repl`. Answers entries from standard input until it ends; one that fails is reported, and the rest go on.
void repl(const Options& options);

/// `pipec fmt`. A file that fails is reported and left as it is, and the rest go on.
ExitStatus formatFiles(const Options& options);

/// `pipec lsp`. Answers an editor until it says to exit, which is a failure unless it has asked for a shutdown first.
ExitStatus serveEditor();

}  // namespace pipec::cli
