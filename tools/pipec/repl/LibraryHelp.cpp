#include "tools/pipec/repl/LibraryHelp.h"

#include <fmt/format.h>

#include "compiler/check/eval/Embedded.h"
#include "tools/pipec/repl/Text.h"

namespace pipec::cli {
namespace {

constexpr std::string_view kDefinition = "fn ";

/// It takes any number of arguments, so it has no definition in the library.
const LibraryEntry kZip{
    "zip", "zip(a, b, ...)", {"Tuples of the arrays' items at each position. Their lengths must be equal."}};

std::string_view signatureOf(std::string_view definition) {
  size_t end = definition.find('(') + 1;
  for (int depth = 1; depth > 0 && end < definition.size(); ++end) {
    depth += (definition[end] == '(') - (definition[end] == ')');
  }
  return definition.substr(0, end);
}

void addEntries(std::string_view text, std::vector<LibraryEntry>& entries) {
  std::vector<std::string_view> comment;
  while (!text.empty()) {
    std::string_view line = takeLine(text);
    if (line.starts_with('#')) {
      comment.push_back(trim(line.substr(1)));
      continue;
    }
    if (line.starts_with(kDefinition)) {
      line.remove_prefix(kDefinition.size());
      if (!line.starts_with('_')) entries.push_back({leadingName(line), signatureOf(line), comment});
    }
    comment.clear();
  }
}

}  // namespace

std::vector<LibraryEntry> libraryEntries() {
  std::vector<LibraryEntry> entries{kZip};
  for (const EmbeddedFile& file : embeddedLibrary()) addEntries(file.text, entries);
  return entries;
}

std::string helpOn(std::string_view name) {
  std::string help;
  for (const LibraryEntry& entry : libraryEntries()) {
    if (entry.name != name) continue;
    help += fmt::format("{}\n", entry.signature);
    for (const std::string_view line : entry.comment) help += fmt::format("    {}\n", line);
  }
  return help;
}

}  // namespace pipec::cli
