#include "compiler/externs/PtxFile.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <set>

#include "compiler/syntax/Utf8.h"

namespace pipec::externs {
namespace {

using llvm::StringRef;

bool isInName(char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || c == '%'; }

/// The words that are neither directives nor opcodes, which have dots beside them, nor numbers.
std::vector<StringRef> namesIn(StringRef text) {
  std::vector<StringRef> names;
  for (StringRef rest = text.drop_until(isInName); !rest.empty(); rest = rest.drop_until(isInName)) {
    const StringRef word = rest.take_while(isInName);
    rest = rest.drop_front(word.size());
    const bool followsDot = word.begin() != text.begin() && word.begin()[-1] == '.';
    if (!followsDot && !rest.starts_with('.') && !llvm::isDigit(word.front())) names.push_back(word);
  }
  return names;
}

std::string withoutComments(StringRef text) {
  std::string kept;
  while (!text.empty()) {
    if (text.starts_with("//")) {
      text = text.drop_until([](char c) { return c == '\n'; });
    } else if (text.consume_front("/*")) {
      text = text.split("*/").second;
      kept += ' ';
    } else {
      const StringRef piece = text.take_front(text.starts_with('"') ? text.find('"', 1) + 1 : 1);
      if (piece.empty()) throw BadPtx("a quote is never closed");
      kept += piece == "\r" ? "" : piece;
      text = text.drop_front(piece.size());
    }
  }
  return kept;
}

/// Removes a bracket from the text's start, and gives what is inside it.
StringRef takeBracketed(StringRef& text, char open, char close) {
  size_t depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    depth += (text[i] == open) - (text[i] == close);
    if (depth == 0) return std::exchange(text, text.drop_front(i + 1).ltrim()).slice(1, i);
  }
  throw BadPtx(std::string("a `") + open + "` is never closed");
}

Formal formalOf(StringRef text) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(text, words, " \t\n[]");
  Formal formal{.isRegister = llvm::is_contained(words, ".reg")};
  int64_t count = 1;
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == ".align" && i + 1 < words.size()) {
      words[++i].getAsInteger(10, formal.alignment);
    } else if (words[i].starts_with('.')) {
      if (bitsOfType(words[i]) > 0) formal.type = words[i];
    } else if (words[i].getAsInteger(10, count)) {
      formal.name = words[i];
    }
  }
  formal.bytes = count * bitsOfType(formal.type) / 8;
  return formal;
}

std::vector<Formal> takeFormals(StringRef& text) {
  std::vector<Formal> formals;
  const StringRef list = text.starts_with('(') ? takeBracketed(text, '(', ')').trim() : "";
  for (const StringRef each : llvm::split(list, ',')) {
    if (!each.empty()) formals.push_back(formalOf(each));
  }
  return formals;
}

/// Removes the first from the text.
Definition takeDefinition(StringRef& text) {
  const StringRef head = text.take_front(text.find_first_of(";{="));
  const size_t keyword = std::min(head.find(".func"), head.find(".entry"));
  Definition definition{.isExternal = head.contains(".extern")};
  StringRef rest = text.drop_front(head.size());
  if (rest.starts_with('{')) {
    definition.body = takeBracketed(rest, '{', '}').str() + '\n';
  } else {
    rest = rest.split(';').second;
  }
  definition.text = text.drop_back(rest.size()).rtrim();
  text = rest.ltrim();
  if (keyword == StringRef::npos) {
    const std::vector<StringRef> names = namesIn(head);
    if (!names.empty()) definition.name = names.back();
    return definition;
  }
  StringRef signature = head.drop_front(keyword + 1);
  definition.kind = signature.starts_with("func") ? Definition::Kind::Function : Definition::Kind::Kernel;
  signature = signature.drop_while(isInName).ltrim();
  definition.results = takeFormals(signature);
  definition.name = signature.take_while(isInName);
  signature = signature.drop_while(isInName).ltrim();
  definition.parameters = takeFormals(signature);
  definition.directives = signature;
  return definition;
}

/// Whether C++ called it so, perhaps with a template's arguments.
bool isMangled(std::string_view symbol, std::string_view name) {
  const std::string signature = llvm::demangle(symbol);
  const StringRef function = StringRef(signature).split('(').first;
  return function == StringRef(name) || function.ends_with(' ' + std::string(name));
}

}  // namespace

PtxFile::PtxFile(std::string_view text) {
  if (text.starts_with(utf8::kByteOrderMark)) text.remove_prefix(utf8::kByteOrderMark.size());
  const std::string plain = withoutComments(text);
  std::string code;
  for (const StringRef line : llvm::split(plain, '\n')) {
    auto [directive, rest] = llvm::getToken(line);
    if (directive == ".version") version = rest.trim();
    if (directive == ".target") rest.drop_until(llvm::isDigit).take_while(llvm::isDigit).getAsInteger(10, arch);
    if (!llvm::is_contained({".version", ".target", ".address_size", ".file", ".loc", ""}, directive))
      code.append(line).push_back('\n');
  }
  if (version.empty()) throw BadPtx("it has no `.version`, so it is not PTX");
  if (!llvm::isASCII(code)) throw BadPtx("it is not ASCII, outside its comments");
  for (StringRef rest = StringRef(code).ltrim(); !rest.empty();) definitions.push_back(takeDefinition(rest));
}

const Definition* PtxFile::find(std::string_view name) const {
  std::vector<const Definition*> found;
  for (const Definition& each : definitions) {
    if (each.kind == Definition::Kind::Variable || each.body.empty()) continue;
    if (each.name == name) return &each;
    if (isMangled(each.name, name)) found.push_back(&each);
  }
  if (found.size() > 1)
    throw BadPtx("several of its functions have that name; give the one meant, as " + found[0]->name);
  return found.empty() ? nullptr : found.front();
}

std::vector<const Definition*> PtxFile::neededBy(const Definition& user) const {
  std::set<StringRef> names;
  for (std::vector<StringRef> unread = namesIn(user.body); !unread.empty();) {
    const StringRef name = unread.back();
    unread.pop_back();
    if (!names.insert(name).second) continue;
    for (const Definition& each : definitions) {
      if (each.name == name) llvm::append_range(unread, namesIn(each.text));
    }
  }
  std::vector<const Definition*> needed;
  for (const Definition& each : definitions) {
    if (names.contains(each.name)) needed.push_back(&each);
  }
  return needed;
}

std::string renamed(std::string_view text, const std::vector<std::string>& names, std::string_view suffix) {
  std::string result;
  const char* copied = text.data();
  for (const StringRef name : namesIn(text)) {
    if (llvm::is_contained(names, name)) result.append(std::exchange(copied, name.end()), name.end()).append(suffix);
  }
  return result.append(copied, text.data() + text.size());
}

int64_t bitsOfType(std::string_view type) {
  auto [single, pair] = StringRef(type).drop_until(llvm::isDigit).split('x');
  int64_t bits = 0;
  return single.getAsInteger(10, bits) ? 0 : bits * (pair.empty() ? 1 : 2);
}

}  // namespace pipec::externs
