#include "tools/pipec/repl/Completion.h"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "compiler/syntax/Token.h"
#include "compiler/syntax/Utf8.h"
#include "tools/pipec/LibraryHelp.h"
#include "tools/pipec/Text.h"
#include "tools/pipec/repl/Commands.h"

namespace pipec::cli {
namespace {

namespace fs = std::filesystem;

Completion choose(std::string_view start, std::vector<std::string> words) {
  std::erase_if(words, [&](const std::string& word) { return !word.starts_with(start); });
  std::ranges::sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());
  if (words.empty()) return {};
  const std::string& first = words.front();
  size_t common = std::ranges::mismatch(first, words.back()).in1 - first.begin();
  while (common > start.size() && utf8::continues(first[common])) --common;
  std::string addition = first.substr(start.size(), common - start.size());
  return {std::move(words), std::move(addition)};
}

Completion completePath(std::string_view typed) {
  const std::string_view folder = typed.substr(0, typed.rfind('/') + 1);
  const std::string_view start = typed.substr(folder.size());
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : pathOf(folder), error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    const std::string name = entry->path().filename();
    std::error_code unreadable;
    if (!name.starts_with('.') || !start.empty()) names.push_back(entry->is_directory(unreadable) ? name + '/' : name);
  }
  return choose(start, std::move(names));
}

/// The path that the line ends in, if one is due there.
std::optional<std::string_view> pathAtEnd(std::string_view line) {
  std::string_view rest = line;
  const std::string_view first = takeWord(rest);
  const bool takesFile = first == ":load" || first == ":save";
  if (std::ranges::count(line, '"') % 2 == 1 && (takesFile || first == "import"))
    return line.substr(line.rfind('"') + 1);
  if (!takesFile || takeWord(rest).empty() || (rest.empty() && !line.ends_with(' '))) return std::nullopt;
  return line.substr(line.rfind(' ') + 1);
}

}  // namespace

Completion complete(std::string_view line, std::vector<std::string> defined) {
  if (line.starts_with(':') && line.find(' ') == std::string_view::npos) return choose(line, commandNames());
  if (const std::optional<std::string_view> path = pathAtEnd(line)) return completePath(*path);
  if (line.starts_with(":device ")) return choose(trailingName(line), {"auto", "cpu", "gpu", "sim"});

  std::vector<std::string> words = std::move(defined);
  words.insert(words.end(), builtInWords().begin(), builtInWords().end());
  for (const std::string_view type : builtInTypes()) words.emplace_back(type);
  for (const LibraryEntry& entry : libraryEntries()) {
    if (const std::string_view name = syntax::textOf(entry.name); !name.starts_with('_')) words.emplace_back(name);
  }
  return choose(trailingName(line), std::move(words));
}

}  // namespace pipec::cli
