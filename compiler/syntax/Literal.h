// The values of literals. Each function takes the range of one token of its kind.
#pragma once

#include "compiler/syntax/Ast.h"
#include "compiler/syntax/Source.h"

namespace pipec::syntax {

ast::Integer readInteger(Range token);
ast::Float readFloat(Range token);
ast::Integer readCharacter(Range token);
ast::Text readText(Range token);

}  // namespace pipec::syntax
