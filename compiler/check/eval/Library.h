// The standard library's definitions. Each is parsed when it is first called, so a script pays only for what it uses.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/syntax/Ast.h"

namespace pipec::checker {

class LibraryFunction {
 public:
  LibraryFunction(Range text, size_t arity) : text_(text), arity_(arity) {}

  size_t arity() const { return arity_; }
  const ast::Function& syntax() const;

 private:
  Range text_;
  size_t arity_;
  mutable std::vector<ast::Stmt> parsed_;
};

/// In a library file, a definition runs from a line that starts with `fn` to the next empty line.
class Library {
 public:
  /// The process has one, which keeps what it has parsed. As for any parsing, one thread at a time may use it.
  static const Library& shared();

  /// Empty for an unknown name.
  std::span<const LibraryFunction> overloadsOf(std::string_view name) const;
  /// Those that scripts can see, sorted.
  std::vector<std::string_view> publicNames() const;

 private:
  Library();

  void index(const Source& source);

  std::deque<Source> sources_;
  std::map<std::string_view, std::vector<LibraryFunction>> functions_;
};

}  // namespace pipec::checker
