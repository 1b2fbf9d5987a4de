// The whole of the `pipec` command, for its program and for the Python package's.
#pragma once

namespace pipec::cli {

/// Gives the exit status.
int runCommandLine(int argc, char** argv);

}  // namespace pipec::cli
