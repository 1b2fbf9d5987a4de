// Where an entry ends, and how a later line carries it on.
#pragma once

#include <string>
#include <string_view>

namespace pipec::cli {

/// Whether it stops inside a bracket, or after something that needs more.
bool isUnfinished(std::string_view code);

/// Whether the line belongs to the statement above it.
bool continuesStatement(std::string_view line);

/// The code to put before a stage that is typed after this entry has run: `let x = x` after `let x = ...`, and an
/// expression after itself. Empty if no stage can follow.
std::string stemAfter(const std::string& code);

}  // namespace pipec::cli
