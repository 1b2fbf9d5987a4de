#include "compiler/backend/Wrapping.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>

#include <optional>

namespace pipec::backend {
namespace {

std::optional<std::string> replacementFor(llvm::StringRef line) {
  auto [opcode, rest] = llvm::getToken(line);
  if (!opcode.starts_with("abs.s") && !opcode.ends_with(".s16")) return std::nullopt;
  llvm::SmallVector<llvm::StringRef, 3> words;
  llvm::SplitString(rest, words, " \t,;");
  const auto operand = [&](size_t i) { return std::string_view(words[i]); };

  // The assembler takes the result of `abs` to be positive. The usual cure, a `neg` and a `max`, is miscompiled for
  // sm_100.
  if (int bits = 0; opcode.consume_front("abs.s") && !opcode.getAsInteger(10, bits)) {
    return fmt::format("\t{{ .reg .b{0} s, t; shr.s{0} s, {2}, {3}; xor.b{0} t, {2}, s; sub.s{0} {1}, t, s; }}", bits,
                       operand(0), operand(1), bits - 1);
  }
  // It negates 16 bits in 32, and does not narrow the result. It does the same for a difference from what it finds to
  // be zero.
  if (opcode == "neg.s16") return fmt::format("\tmul.lo.s16 \t{}, {}, -1;", operand(0), operand(1));
  if (opcode == "sub.s16") return fmt::format("\tmad.lo.s16 \t{}, {}, -1, {};", operand(0), operand(2), operand(1));
  return std::nullopt;
}

}  // namespace

std::string withWrappingIntegers(std::string_view ptx) {
  std::string result;
  result.reserve(ptx.size());
  for (const llvm::StringRef line : llvm::split(ptx, '\n')) {
    const std::optional<std::string> replacement = replacementFor(line);
    result += replacement ? std::string_view(*replacement) : std::string_view(line);
    result += '\n';
  }
  result.pop_back();
  return result;
}

}  // namespace pipec::backend
