// From a script to IR: the checker evaluates what is known at compile time and emits the rest.
#pragma once

#include <vector>

#include "compiler/check/eval/Options.h"
#include "compiler/ir/Export.h"
#include "compiler/syntax/Ast.h"
#include "compiler/syntax/Source.h"

namespace pipec::checker {

/// Throws `CompileError` with the script's faults, up to one for each top-level statement. The other files that it
/// reads are listed in `imports`. Throws `std::invalid_argument` if a large input is no array of the script's.
ir::Module checkScript(const Source& script, Options options, std::vector<Source>* imports = nullptr,
                       std::vector<ir::Export>* exports = nullptr);

/// Its syntax alone, which any thread may ask for.
std::vector<ast::Stmt> parseScript(const Source& script);

}  // namespace pipec::checker
