// Faults in a script: how one is declared, raised and shown.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "compiler/syntax/Source.h"

namespace pipec {

/// An entry of a catalog. `format` is a fmt format string over `Args`.
template <class... Args>
struct Diagnostic {
  std::string_view id;
  std::string_view format;
  std::string_view fix = {};  ///< Another such string, for what should stand in place of the blamed text.
};

/// An error or a note as plain data, for an editor.
struct Remark {
  std::string path;  ///< Empty for a note that has no place.
  Position position;
  std::string message;
  bool isNote = false;  ///< On the last error before it.
  std::string fix = {};
};

/// Its text is rendered at once, because the sources may be gone by the time it is caught.
class CompileError : public std::exception {
 public:
  CompileError(Range range, std::string_view id, std::string message, std::string fix = {});
  /// For a place whose source is gone.
  CompileError(std::string_view path, const Position& at, std::string_view id, std::string message);

  /// Meaningful only while its source lives.
  Range range() const { return range_; }
  std::string_view id() const { return id_; }
  const std::string& message() const { return remarks_.front().message; }
  std::span<const Remark> remarks() const { return remarks_; }

  /// Shows another place below the error and any earlier notes.
  void addNote(Range range, const std::string& message);
  void addNote(std::string_view path, const Position& at, const std::string& message);
  /// Shows a further error of the same run below this one.
  void append(const CompileError& later);

  /// The error and its notes, each with its source line and a caret. It has no final newline.
  const char* what() const noexcept override { return rendered_.c_str(); }

 private:
  void add(Remark remark);

  Range range_;
  std::string id_;
  std::vector<Remark> remarks_;
  std::string rendered_;
};

/// For an error that gets notes before it is thrown.
template <class... Args>
CompileError makeError(Range range, const Diagnostic<Args...>& diagnostic, const std::type_identity_t<Args>&... args) {
  return {range, diagnostic.id, fmt::vformat(diagnostic.format, fmt::make_format_args(args...)),
          fmt::vformat(diagnostic.fix, fmt::make_format_args(args...))};
}

template <class... Args>
[[noreturn]] void fail(Range range, const Diagnostic<Args...>& diagnostic, const std::type_identity_t<Args>&... args) {
  throw makeError(range, diagnostic, args...);
}

}  // namespace pipec
