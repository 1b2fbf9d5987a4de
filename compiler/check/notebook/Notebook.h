// Checks a script that arrives one entry at a time. All entries add to one module, from which each gets a program of
// its own. What an entry stores comes back from its run, and is an input of the later entries that read it.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/check/eval/Options.h"
#include "compiler/ir/Module.h"
#include "compiler/syntax/Ast.h"
#include "compiler/syntax/Source.h"

namespace pipec::checker {

/// Names a value that the caller holds between entries.
using ResultId = uint32_t;

/// The name of the latest value that was shown.
constexpr std::string_view kLastValue = "_";
/// Whether such a statement has one value to show. A block or an `if` prints those of its own statements.
bool bindsLastValue(const ast::Expr& statement);

struct Entry {
  ir::Module module;
  std::vector<ResultId> inputs;  ///< One for each of the module's.
  /// One for each of the module's last outputs, which are not for showing. An array among them has no true length.
  std::vector<ResultId> results;
};

/// Faults are thrown as `CompileError`. Nothing changes until `commit`.
class Notebook {
 public:
  explicit Notebook(Options options);
  ~Notebook();

  /// What the entry prints, and each `output`, is a preview.
  Entry check(const Source& source);
  /// The value of a last expression is a named output, whole. If there is a `summary`, the text of a function, the
  /// output is what that makes of the value. It is not for committing.
  Entry query(Source source, std::string_view summary = {});
  /// Binds a name to a value that the caller has.
  ResultId declare(const std::string& name, const rt::Type& type);
  /// Accepts the latest `check` or `declare`, and gives the results that are still needed.
  std::set<ResultId> commit();

  /// Of the last expression, as a script would spell it.
  std::string typeOf(Source source);
  std::vector<std::string> names() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace pipec::checker
