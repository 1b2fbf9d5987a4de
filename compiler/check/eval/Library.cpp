#include "compiler/check/eval/Library.h"

#include <algorithm>

#include "compiler/check/eval/Embedded.h"
#include "compiler/syntax/Parser.h"

namespace pipec::checker {
namespace {

constexpr std::string_view kDefinition = "\nfn ";

/// `text` starts just inside the parentheses.
size_t countParameters(std::string_view text) {
  size_t count = text.starts_with(')') ? 0 : 1;
  for (size_t depth = 1; depth > 0; text.remove_prefix(1)) {
    if (text.front() == '(') ++depth;
    if (text.front() == ')') --depth;
    if (text.front() == ',' && depth == 1) ++count;
  }
  return count;
}

}  // namespace

const ast::Function& LibraryFunction::syntax() const {
  if (parsed_.empty()) parsed_ = parse(text_);
  return std::get<ast::Define>(parsed_.front().node).function;
}

const Library& Library::shared() {
  // Never destroyed, since another thread may still be checking when the process ends.
  static const Library* const library = new Library;
  return *library;
}

Library::Library() {
  for (const EmbeddedFile& file : embeddedLibrary()) {
    index(sources_.emplace_back(Source{std::string(file.path), std::string(file.text), true}));
  }
}

void Library::index(const Source& source) {
  const std::string_view text = source.text;
  for (size_t begin = text.find(kDefinition); begin < text.size();) {
    const size_t name = begin + kDefinition.size();
    const size_t open = text.find('(', name);
    const size_t end = std::min(text.find("\n\n", name), text.size());
    const Range range{&source, static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
    functions_[text.substr(name, open - name)].emplace_back(range, countParameters(text.substr(open + 1)));
    begin = text.find(kDefinition, name);
  }
}

std::span<const LibraryFunction> Library::overloadsOf(std::string_view name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? std::span<const LibraryFunction>() : found->second;
}

std::vector<std::string_view> Library::publicNames() const {
  std::vector<std::string_view> names;
  for (const auto& [name, overloads] : functions_) {
    if (!name.starts_with('_')) names.push_back(name);
  }
  return names;
}

}  // namespace pipec::checker
