// What tells this build of the compiler from every other.
#pragma once

#include <string_view>

namespace pipec::cache {

/// The linker's hash of the program or shared library that holds the compiler, with its LLVM and its standard library.
/// Empty if it was linked without one.
std::string_view buildId();

}  // namespace pipec::cache
