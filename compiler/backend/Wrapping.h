// Keeps integers wrapping in the hands of NVIDIA's assembler.
#pragma once

#include <string>
#include <string_view>

namespace pipec::backend {

/// The same PTX, with others in place of the instructions that do not wrap at the lowest integer. This works on the
/// text because LLVM finds these instructions again in any IR that means the same.
std::string withWrappingIntegers(std::string_view ptx);

}  // namespace pipec::backend
