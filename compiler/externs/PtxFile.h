// PTX, read just far enough to take a function or a kernel out of it.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace pipec::externs {

/// Its text says what is wrong with a file.
struct BadPtx : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A parameter or a result.
struct Formal {
  std::string name;
  std::string type;  ///< As `.f32`, or `.b8` for a struct.
  int64_t bytes = 0;
  int64_t alignment = 1;
  bool isRegister = false;
};

/// What stands outside any function.
struct Definition {
  enum class Kind : uint8_t { Variable, Function, Kernel };

  Kind kind = Kind::Variable;
  std::string name;
  std::string text;
  bool isExternal = false;
  // Of a function or a kernel:
  std::vector<Formal> results, parameters;
  std::string directives;  ///< Such as `.maxntid 256`.
  std::string body;        ///< Without its braces. Empty for a declaration.
};

struct PtxFile {
  /// Leaves out comments and debugging information. Throws `BadPtx`.
  explicit PtxFile(std::string_view text);

  /// The function or kernel that has a body and that name, as it stands or as C++ had it. Null if there is none.
  const Definition* find(std::string_view name) const;
  /// All that its body needs, at any depth, in the file's order.
  std::vector<const Definition*> neededBy(const Definition& user) const;

  std::string version;
  int arch = 0;
  std::vector<Definition> definitions;
};

/// The text, with the suffix after each of those names.
std::string renamed(std::string_view text, const std::vector<std::string>& names, std::string_view suffix);

/// Of a type such as `.u16`. Zero if it has no width.
int64_t bitsOfType(std::string_view type);

}  // namespace pipec::externs
