// One call of an `extern` kernel: its arguments, its outputs and its grid.
#pragma once

#include <vector>

#include "compiler/check/eval/Context.h"
#include "compiler/check/eval/Scope.h"

namespace pipec::checker {

class KernelCall {
 public:
  /// Gives all the parameters their values in the scope, which has those that the caller passes.
  KernelCall(Context& cx, Scope& scope, const ast::ExternDeclaration& syntax);

  std::vector<ir::Extern::Parameter> parameters() const;
  /// Its only output, or a record of them all.
  Type resultType() const;
  Value emit(const ir::ExternPtr& callee) const;

 private:
  struct Argument {
    const ast::ExternParameter* syntax = nullptr;
    Type type;    ///< With the values of all its lengths.
    Value value;  ///< A new output has none.

    ir::Extern::Role role() const;
  };

  Argument argumentFor(const ast::ExternParameter& parameter);
  Value narrowed(const Value& value, const Type& type, std::string_view name);
  void readLaunch(const ast::Record& launch);
  ir::Values extentsOf(const Value& value, std::string_view name, std::span<const int64_t> most);
  ir::Value sizeOf(const Value& value, std::string_view name, int64_t most);
  ir::Value operandOf(const Argument& argument) const;

  Context& cx_;
  Scope& scope_;
  std::vector<Argument> arguments_;
  ir::Launch launch_;
};

}  // namespace pipec::checker
