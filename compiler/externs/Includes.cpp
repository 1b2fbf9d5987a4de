#include "compiler/externs/Includes.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <system_error>

#include "compiler/syntax/Utf8.h"

namespace pipec::externs {
namespace {

using llvm::StringRef;

StringRef textOf(const Source& file) {
  StringRef text = file.text;
  text.consume_front(utf8::kByteOrderMark);
  return text;
}

/// What stands between the quotes of an `#include`.
std::optional<StringRef> includedBy(StringRef line) {
  for (const StringRef part : {"#", "include", "\""}) {
    line = line.ltrim();
    if (!line.consume_front(part)) return std::nullopt;
  }
  return line.split('"').first;
}

std::string resolve(const Source& includer, StringRef name) {
  return (std::filesystem::path(includer.path).parent_path() / name.str()).lexically_normal();
}

}  // namespace

std::vector<Source> withIncludes(const std::string& path, const std::function<Source(const std::string&)>& read) {
  std::vector<Source> files{read(path)};
  for (size_t i = 0; i < files.size(); ++i) {
    const Source includer = files[i];
    for (const StringRef line : llvm::split(textOf(includer), '\n')) {
      const std::optional<StringRef> name = includedBy(line);
      if (!name || std::ranges::count(files, resolve(includer, *name), &Source::path) > 0) continue;
      try {
        files.push_back(read(resolve(includer, *name)));
      } catch (const std::system_error&) {
        continue;
      }
    }
  }
  return files;
}

std::string headerName(size_t number) { return fmt::format("{}/file-{}", kNowhere, number); }

std::string asHeader(std::span<const Source> files, size_t number) {
  const Source& file = files[number];
  std::string text = fmt::format("#line 1 {:?}\n", file.path);
  for (const StringRef line : llvm::split(textOf(file), '\n')) {
    const std::optional<StringRef> name = includedBy(line);
    const auto found = name ? std::ranges::find(files, resolve(file, *name), &Source::path) : files.end();
    if (name && found != files.end()) {
      text.append(line.begin(), name->begin())
          .append(headerName(found - files.begin()))
          .append(name->end(), line.end());
    } else {
      text += line;
    }
    text += '\n';
  }
  return text;
}

}  // namespace pipec::externs
