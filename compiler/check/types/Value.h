// What an expression evaluates to at compile time: its structure is known, and its leaves may be IR values.
#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>
#include <llvm/ADT/SmallVector.h>

#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "compiler/check/types/Literal.h"
#include "compiler/check/types/Type.h"
#include "compiler/ir/Value.h"

namespace pipec::checker {

struct Array;
struct Fields;
struct Function;
struct Message;
struct Static;
struct Typed;
using FunctionPtr = std::shared_ptr<const Function>;

/// Immutable and cheap to copy, by one thread at a time. The default is what a statement gives: no value.
class Value {
 public:
  Value() = default;
  Value(Literal literal);
  Value(Typed typed);
  Value(Fields fields);
  Value(Array array);
  Value(FunctionPtr function);
  Value(Static fact);
  Value(Message message);

  template <class T>
  const T* as() const;
  /// For callers that know what it is.
  template <class T>
  const T& get() const;

  bool isNothing() const { return !node_; }
  bool isCopyOf(const Value& other) const { return node_ == other.node_; }
  Type type() const;

 private:
  struct Node;

  llvm::IntrusiveRefCntPtr<const Node> node_;
};

using Values = llvm::SmallVector<Value, 4>;

/// A number or a `bool` with a type.
struct Typed {
  ir::Value value;
  Scalar type;
  Time time = Time::None;
};

/// A record, or without names, a tuple.
struct Fields {
  Values values;
  std::vector<std::string> names;
};

/// Has a column for each leaf of its item. So a row's length is a column, and its own columns have one rank more.
struct Array {
  Type type;
  ir::Value length;
  ir::Values columns;
  const std::string* spelling = nullptr;  ///< Of a text literal.
  bool isList = false;                    ///< Whether the script spells out its items.
  bool spellsFloats = false;              ///< Whether it is a list of literals that became `f64` for want of a type.
};

/// Only in the library: a fact about types. An `if` on one evaluates a single arm.
struct Static {
  bool holds;
};

/// Only in the library: a text literal, which never reaches the program as data.
struct Message {
  std::string_view text;
};

struct Value::Node : llvm::RefCountedBase<Node> {
  template <class T>
  explicit Node(T thing) : content(std::move(thing)) {}

  std::variant<Literal, Typed, Fields, Array, FunctionPtr, Static, Message> content;
};

template <class T>
const T* Value::as() const {
  return node_ ? std::get_if<T>(&node_->content) : nullptr;
}

template <class T>
const T& Value::get() const {
  return std::get<T>(node_->content);
}

/// The leaves of a value of a closed type, depth first. An array gives its length and then its columns.
ir::Values flatten(const Value& value);
Value unflatten(const Type& type, std::span<const ir::Value> leaves);
/// The IR types of the leaves of a closed type that holds no array.
std::vector<ir::Type> scalarLeaves(const Type& type);

}  // namespace pipec::checker
