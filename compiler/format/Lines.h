// Puts words on lines.
#pragma once

#include <string>
#include <vector>

#include "compiler/format/Words.h"

namespace pipec::format {

/// Keeps the author's line breaks, and adds those that brackets and long lines call for.
std::string layOut(std::vector<Word> words);

}  // namespace pipec::format
