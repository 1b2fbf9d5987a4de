// Syntax trees as s-expressions, so that a test can state a tree in one line.
#pragma once

#include <string>
#include <vector>

#include "compiler/syntax/Ast.h"

namespace pipec::ast {

/// Statements are parted by `; `, and a part that is left out shows as `-`.
std::string sketch(const std::vector<Stmt>& statements);

}  // namespace pipec::ast
