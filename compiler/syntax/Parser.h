// From script text to its syntax tree. Both functions throw `CompileError` at the first fault.
#pragma once

#include <vector>

#include "compiler/syntax/Ast.h"
#include "compiler/syntax/Source.h"

namespace pipec {

std::vector<ast::Stmt> parse(const Source& source);

/// Parses only a part of a source that holds whole statements. Ranges still count from the source's start.
std::vector<ast::Stmt> parse(Range part);

}  // namespace pipec
