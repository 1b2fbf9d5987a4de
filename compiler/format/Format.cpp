#include "compiler/format/Format.h"

#include <algorithm>
#include <stdexcept>

#include "compiler/format/Lines.h"
#include "compiler/format/Words.h"
#include "compiler/syntax/Recovery.h"

namespace pipec::format {
namespace {

void requireSyntax(const Source& script) {
  std::vector<CompileError> errors;
  for (const ParsedStatement& statement : parseWithRecovery(script)) {
    if (const auto* broken = std::get_if<BrokenStatement>(&statement))
      errors.insert(errors.end(), broken->errors.begin(), broken->errors.end());
  }
  raiseAll(errors);
}

bool meanTheSame(const Word& a, const Word& b) {
  return a.text == b.text && a.type == b.type && a.followsStatement == b.followsStatement;
}

}  // namespace

std::string formatted(const Source& script) {
  requireSyntax(script);
  const std::vector<Word> words = wordsOf(script);
  Source result{.path = script.path + ", as formatted", .text = layOut(words)};
  // The result takes the place of someone's work, so a fault here must not reach the disk.
  if (result.text != script.text && !std::ranges::equal(words, wordsOf(result), meanTheSame))
    throw std::logic_error("formatting would change the meaning of " + script.path);
  return std::move(result.text);
}

}  // namespace pipec::format
