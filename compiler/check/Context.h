// The state of one run of the checker, and how it reports faults at compile time and at run time.
#pragma once

#include <llvm/Support/SaveAndRestore.h>

#include <deque>
#include <map>
#include <string_view>
#include <vector>

#include "compiler/check/Diagnostics.h"
#include "compiler/check/Library.h"
#include "compiler/check/Options.h"
#include "compiler/check/Splitting.h"
#include "compiler/check/Value.h"
#include "compiler/ir/Builder.h"

namespace pipec::checker {

struct Frame;

struct Context {
  ir::Module module;
  ir::Builder builder{module, [this] { return origin(); }};
  Library library;
  Options options;
  bool printsPreviews = false;
  Splitting splitting;

  Place place;
  std::deque<Place> unstoredFilters;    ///< What `Type::unstored` points into.
  std::vector<std::string_view> calls;  ///< The script's named functions that are being inlined.
  const Frame* frame = nullptr;         ///< The innermost, for guessing what a misspelt name means.
  bool guessing = false;                ///< In code that is run only for its type, where literals need not fit.
  size_t depth = 0;                     ///< Of the expression being evaluated, through all calls.
  size_t steps = 0;                     ///< Expressions evaluated so far.

  /// Blames that range for as long as the result lives, unless it lies in the library.
  [[nodiscard]] llvm::SaveAndRestore<Place> at(Range range);
  [[nodiscard]] llvm::SaveAndRestore<Nesting> inside(Construct construct);

  template <class... Args>
  [[noreturn]] void fail(const Diagnostic<Args...>& diagnostic, const std::type_identity_t<Args>&... args) const {
    raise(diagnostic.id, fmt::vformat(diagnostic.format, fmt::make_format_args(args...)));
  }
  /// Emits a run-time error for where the condition is false. Each `{}` of the message stands for a value.
  void check(ir::Value condition, std::string_view message, ir::Values values = {});

  Value typed(ir::Value value) const { return Typed{value, module.scalarOf(value)}; }

 private:
  ir::Origin origin();
  [[noreturn]] void raise(std::string_view id, std::string_view message) const;
  std::string withStage(std::string_view message) const;

  /// By source, and by where the line starts in it. A script that is being split has one for each place and stage.
  std::map<std::tuple<const Source*, size_t, size_t, std::string_view>, ir::Origin> origins_;
};

}  // namespace pipec::checker
