// What an expression evaluates to at compile time: its structure is known, and its leaves may be IR values.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "compiler/check/Literal.h"
#include "compiler/check/Type.h"
#include "compiler/ir/Node.h"

namespace pipec::checker {

class Value;
struct Function;
using Values = std::vector<Value>;
using FunctionPtr = std::shared_ptr<const Function>;

/// A number or a `bool` with a type.
struct Typed {
  ir::Value value;
  Scalar type;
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
};

/// Only in the library: a fact about types. An `if` on one evaluates a single arm.
struct Static {
  bool holds;
};

/// Only in the library: a text literal, which never reaches the program as data.
struct Message {
  std::string_view text;
};

/// Immutable and cheap to copy. The default is what a statement gives: no value.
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
  const T* as() const {
    return std::get_if<T>(node_.get());
  }
  /// For callers that know what it is.
  template <class T>
  const T& get() const {
    return std::get<T>(*node_);
  }

  bool isNothing() const { return !node_; }
  bool isCopyOf(const Value& other) const { return node_ == other.node_; }
  Type type() const;

 private:
  using Node = std::variant<Literal, Typed, Fields, Array, FunctionPtr, Static, Message>;

  std::shared_ptr<const Node> node_;
};

/// The leaves of a value of a closed type, depth first. An array gives its length and then its columns.
ir::Values flatten(const Value& value);
Value unflatten(const Type& type, std::span<const ir::Value> leaves);
/// The IR types of the leaves of a closed type that holds no array.
std::vector<ir::Type> scalarLeaves(const Type& type);

}  // namespace pipec::checker
