// The entries that start with a colon.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/pipec/repl/Workbench.h"

namespace pipec::cli {

bool isCommand(std::string_view entry);
bool isQuit(std::string_view entry);
/// What follows a command that takes only code, which may run over several lines; else nothing.
std::string_view codeOfCommand(std::string_view entry);
/// With their colons.
std::vector<std::string> commandNames();

void runCommand(Workbench& bench, std::string_view entry);

/// A path as typed, with `~/` standing for the home folder.
std::string pathOf(std::string_view typed);

}  // namespace pipec::cli
