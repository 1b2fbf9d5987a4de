// Words in the runtime's own messages.
#pragma once

#include "runtime/values/Type.h"

namespace pipec {

/// `formatWord` without the C++ library's tables for floats, which would make the shipped runtime half as large again.
std::string formatWordSlowly(Scalar type, Word word);
/// Its inverse.
std::optional<Word> parseWord(Scalar type, std::string_view text);

}  // namespace pipec
