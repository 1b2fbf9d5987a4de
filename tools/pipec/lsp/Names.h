// What the name at a place means. This goes by syntax alone, so it also serves code that the checker never reaches.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/pipec/lsp/Files.h"

namespace pipec::lsp {

struct Definition {
  enum class Kind : uint8_t { Input, Output, Param, Let, Var, Parameter, Function, Type };

  Kind kind;
  Range name;
  std::string_view type = {};  ///< As the script writes it, if it does. Of a function, its result's.
  /// If it is known to be callable.
  std::optional<std::vector<std::string_view>> parameters = {};
};

/// A name in the text.
struct Mention {
  enum class Role : uint8_t { Value, Callee, Type, Field, Definition, Import };

  Role role;
  Range name;                            ///< Of an import, the imported file's start.
  std::optional<size_t> arguments = {};  ///< Of a callee.
  /// All that is in scope there, the latest last, so the library's come first. A `Definition` is itself the last.
  std::vector<Definition> scope = {};
  std::vector<FilePtr> imports = {};  ///< Which the definitions point into.

  /// The definitions that it may stand for, the likeliest first. Only a function's overloads are more than one.
  std::vector<Definition> meanings() const;
};

/// The name that touches the offset, if one does.
std::optional<Mention> mentionAt(const Files& files, const ParsedFile& file, uint32_t offset);

/// `take(xs: array, n: index)`
std::string signatureOf(const Definition& callable);

}  // namespace pipec::lsp
