// Turns a function of PTX into inline assembly, since NVIDIA's assembler inlines no calls by itself.
//
// The function's parameters and results become 32-bit words in registers, which are the assembly's operands.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "compiler/externs/PtxFile.h"

namespace pipec::externs {

/// The number of the first word of each formal, and then the number of them all. Each starts a word.
std::vector<int64_t> wordStartsOf(std::span<const Formal> formals);

/// Its operands are the results' words, and then the parameters'. Each is `sign` and a number, and `sign` is doubled
/// where it means itself. `declarations` come before the function's own. Throws `BadPtx`.
std::string inlined(const Definition& function, char sign, const std::string& declarations = "");

/// Whether it does nothing but compute, with no loop, and so may run on any values.
bool onlyComputes(const Definition& function);

}  // namespace pipec::externs
