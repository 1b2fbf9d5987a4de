// The state of one run of the checker, and how it reports faults at compile time and at run time.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/SaveAndRestore.h>

#include <array>
#include <map>
#include <set>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "compiler/check/eval/Library.h"
#include "compiler/check/eval/Options.h"
#include "compiler/check/eval/Survey.h"
#include "compiler/check/types/Diagnostics.h"
#include "compiler/check/types/Place.h"
#include "compiler/check/types/Value.h"
#include "compiler/ir/Builder.h"
#include "compiler/limits/Budget.h"
#include "runtime/values/Error.h"

namespace pipec::checker {

struct Frame;
struct Intrinsic;

struct Context {
  using FindIntrinsic = const Intrinsic* (*)(std::string_view name);
  using Preview = Value (*)(Context& cx, const Value& value);

  /// What a column of an input's texts is made from.
  struct Coded {
    ir::Value codes;
    Value dictionary;
  };

  Context(FindIntrinsic findIntrinsic, Options options, Preview preview = nullptr)
      : findIntrinsic(findIntrinsic), options(std::move(options)), preview(preview) {}

  /// Null for an unknown name. It comes from outside, because intrinsics are written over the evaluator.
  FindIntrinsic findIntrinsic;
  Options options;
  Preview preview;  ///< Only in the REPL: the part of a value that is printed.

  ir::Module module;
  ir::Builder builder{module, [this] { return origin(); }};
  const Library& library = Library::shared();
  /// What the names that no scope binds have been found to mean: in the library, and in scripts.
  mutable std::array<llvm::StringMap<FunctionPtr>, 2> provided;

  Place place;
  size_t topLevelDepth = 0;             ///< Inside a map or a callback: the builder's depth outside all of them.
  std::vector<std::string_view> calls;  ///< The script's named functions that are being inlined.
  const Frame* frame = nullptr;         ///< The innermost, for guessing what a misspelt name means.
  bool guessing = false;                ///< In code that is run only for its type, where literals need not fit.
  bool inChunkedStage = false;          ///< In code that works on one chunk, where no array is large.
  bool keepsGroups = false;             ///< In an entry of the REPL whose groups later entries may use in any way.
  bool boundsLoops = false;  ///< Whether the library vouches that the loops here soon end, but not those inside them.
  TextRead textRead;
  std::set<std::pair<std::string_view, std::string_view>> portNames;  ///< Each after `input` or `output`.
  std::set<ir::Value> declaredLengths;                                ///< Those that the script's types have given.
  std::set<std::string> lengthNames;                                  ///< For scopes to point into.
  std::map<ir::Values, ir::Values> storedRows;  ///< From the leaves of a variable's rows to those in memory.
  std::map<ir::Values, Coded> codedTexts;       ///< By the texts' columns.
  std::set<ir::Value> keyTables;                ///< Those that this script, or this entry of the REPL, has claimed.
  std::set<std::pair<const void*, size_t>> changingLengths;  ///< A loop, and a leaf of its state.
  std::map<const ast::ExternDeclaration*, ir::ExternPtr> externs;
  std::map<std::string, Source> externFiles;  ///< By their paths.

  /// Blames that range for as long as the result lives, unless it lies in the library.
  [[nodiscard]] llvm::SaveAndRestore<Place> at(Range range);
  [[nodiscard]] llvm::SaveAndRestore<Nesting> inside(Construct construct);
  /// Counts one more level of the checker's own recursion for as long as the result lives.
  [[nodiscard]] llvm::SaveAndRestore<size_t> deeper();
  /// For one script, or one entry of the REPL.
  [[nodiscard]] limits::Budget budget() const;

  template <class... Args>
  [[noreturn]] void fail(const Diagnostic<Args...>& diagnostic, const std::type_identity_t<Args>&... args) const {
    raise(makeError({}, diagnostic, args...));
  }
  /// Emits a run-time error for where the condition is false. Each `{}` of the message stands for a value.
  void check(ir::Value condition, std::string_view message, ir::Values values = {}, rt::Fault fault = rt::Fault::Run);
  /// The place and the message of such an error.
  uint32_t site(std::string_view message, const ir::Values& values = {}, rt::Fault fault = rt::Fault::Run);

  /// Drops those that were made for code that is no part of the module.
  void forgetSitesFrom(size_t first);

  /// Tells the survey, if there is one.
  void note(Range name, const Value& value) const {
    if (options.survey) options.survey->note(name, value);
  }

  Value typed(ir::Value value) const { return Typed{value, module.scalarOf(value)}; }

 private:
  ir::Origin origin();
  [[noreturn]] void raise(const CompileError& placeless) const;
  std::string withStage(std::string_view message) const;

  struct Line {
    uint32_t start;
    ir::Origin origin;  ///< None until a statement needs it.
  };

  /// The lines of the blamed source, and which of them is blamed.
  std::pair<std::span<Line>, uint32_t> blamedLine();

  size_t depth_ = 0;
  std::map<const Source*, std::vector<Line>> lines_;
  /// By where a check stands, its message and the types of its values.
  std::map<std::tuple<const Source*, uint32_t, uint32_t, std::string, std::vector<Scalar>>, uint32_t> sites_;
  /// A script that is being split has an origin for each place and stage, and not for each line.
  std::map<std::tuple<const Source*, size_t, size_t, std::string_view>, ir::Origin> origins_;
};

}  // namespace pipec::checker
