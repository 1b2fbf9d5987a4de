// Names for the C and C++ that pipec writes.
#pragma once

#include <string>
#include <string_view>

namespace pipec::cli {

/// Runs of letters and digits, joined by single underscores.
std::string wordsOf(std::string_view text);

bool isReserved(const std::string& word);

/// A name of the script, which gets an underscore if it is reserved.
std::string identifierOf(const std::string& name);

}  // namespace pipec::cli
