// Functions, which exist only at compile time.
#pragma once

#include <string_view>
#include <variant>

#include "compiler/check/eval/Library.h"
#include "compiler/check/eval/Scope.h"
#include "compiler/syntax/Ast.h"

namespace pipec::checker {

struct Context;

struct Closure {
  const ast::Function* syntax;
  Scope captured;
};

/// A function that cannot be written in the language.
struct Intrinsic {
  std::string_view name;
  size_t arity;
  Value (*run)(Context& context, const Values& arguments);
  bool variadic = false;  ///< Whether it also takes more arguments.
};

struct Function {
  std::string_view name;  ///< Empty for a lambda.
  /// A type's name casts to it or builds one.
  std::variant<Closure, const LibraryFunction*, const Intrinsic*, ast::BinaryOp, Type> body;
  FunctionPtr earlier;   ///< The next overload to try.
  bool isStage = false;  ///< Whether the script took it from the library, so that messages should name it.
};

inline FunctionPtr share(Function function) { return std::make_shared<const Function>(std::move(function)); }

}  // namespace pipec::checker
