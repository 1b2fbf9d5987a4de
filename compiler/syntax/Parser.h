// From script text to its syntax tree. These functions throw `CompileError` at the first fault.
#pragma once

#include <vector>

#include "compiler/syntax/Ast.h"
#include "compiler/syntax/Source.h"
#include "compiler/syntax/Token.h"

namespace pipec {

std::vector<ast::Stmt> parse(const Source& source);

/// Parses only a part of a source that holds whole statements. Ranges still count from the source's start.
std::vector<ast::Stmt> parse(Range part);
/// The same, given the part's tokens.
std::vector<ast::Stmt> parse(Range part, std::vector<syntax::Token> tokens);

/// All of the source, or as much as shows it to be too long.
Range wholeOf(const Source& source);

}  // namespace pipec
