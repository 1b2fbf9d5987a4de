#include "tools/pipec/CommandLine.h"

int main(int argc, char** argv) { return pipec::cli::runCommandLine(argc, argv); }
