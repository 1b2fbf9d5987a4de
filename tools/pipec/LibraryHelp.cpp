#include "tools/pipec/LibraryHelp.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

#include "compiler/check/eval/Embedded.h"
#include "compiler/syntax/Token.h"
#include "compiler/syntax/Utf8.h"
#include "runtime/values/Type.h"
#include "tools/pipec/Text.h"

namespace pipec::cli {
namespace {

constexpr std::string_view kDefinition = "\nfn ";

/// It takes any number of arguments, so it has no definition in the library.
constexpr std::string_view kZip =
    "# Tuples of the arrays' items at each position. Their lengths must be equal.\nfn zip(a, b, ...)";

/// `text` starts just inside the parentheses.
std::vector<std::string_view> parametersOf(std::string_view text) {
  std::vector<std::string_view> parameters;
  size_t start = 0;
  for (size_t i = 0, depth = 1; depth > 0; ++i) {
    depth += (text[i] == '(') - (text[i] == ')');
    if (i > start && (depth == 0 || (depth == 1 && text[i] == ','))) {
      parameters.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  return parameters;
}

void addEntries(const Source& source, std::vector<LibraryEntry>& entries) {
  const std::string_view text = source.text;
  for (size_t at = text.find(kDefinition); at < text.size(); at = text.find(kDefinition, at + 1)) {
    const auto open = static_cast<uint32_t>(text.find('(', at));
    entries.push_back(
        {{&source, static_cast<uint32_t>(at + kDefinition.size()), open}, parametersOf(text.substr(open + 1))});
  }
}

}  // namespace

std::span<const LibraryEntry> libraryEntries() {
  static std::deque<Source> sources;
  static const std::vector<LibraryEntry> entries = [] {
    sources.push_back({"", std::string(kZip), true});
    for (const auto& [path, text] : embeddedLibrary()) sources.push_back({std::string(path), std::string(text), true});
    std::vector<LibraryEntry> all;
    for (const Source& source : sources) addEntries(source, all);
    return all;
  }();
  return entries;
}

std::vector<std::string_view> builtInTypes() {
  std::vector<std::string_view> names{"str", "date", "timestamp"};
  for (auto type = 0; type <= static_cast<int>(Scalar::F64); ++type) names.push_back(nameOf(static_cast<Scalar>(type)));
  return names;
}

std::span<const std::string_view> builtInWords() {
  static constexpr std::string_view kWords[] = {
      "and",   "break", "continue", "else", "export", "extern", "false", "fn", "for",  "if",   "import", "in",   "inf",
      "input", "let",   "nan",      "not",  "or",     "output", "param", "pi", "true", "type", "var",    "while"};
  return kWords;
}

std::vector<std::string_view> commentAbove(Range place) {
  std::string_view above = std::string_view(place.source->text).substr(0, place.begin);
  if (above.starts_with(utf8::kByteOrderMark)) above.remove_prefix(utf8::kByteOrderMark.size());
  std::vector<std::string_view> lines;
  for (size_t end = above.rfind('\n'); end != std::string_view::npos; end = above.rfind('\n')) {
    above = above.substr(0, end);
    const std::string_view line = trim(above.substr(above.rfind('\n') + 1));
    if (!line.starts_with('#')) break;
    lines.push_back(trim(line.substr(1)));
  }
  std::ranges::reverse(lines);
  return lines;
}

std::string helpOn(std::string_view name) {
  std::string help;
  for (const LibraryEntry& entry : libraryEntries()) {
    if (syntax::textOf(entry.name) != name || name.starts_with('_')) continue;
    help += fmt::format("{}({})\n", name, fmt::join(entry.parameters, ", "));
    for (const std::string_view line : commentAbove(entry.name)) help += fmt::format("    {}\n", line);
  }
  return help;
}

}  // namespace pipec::cli
