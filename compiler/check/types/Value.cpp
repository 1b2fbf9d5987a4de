#include "compiler/check/types/Value.h"

#include "runtime/values/Overloaded.h"

namespace pipec::checker {
namespace {

using Kind = Type::Kind;

void appendLeaves(const Value& value, ir::Values& leaves) {
  limits::spend(limits::cost::kWord);
  if (const auto* typed = value.as<Typed>()) {
    leaves.push_back(typed->value);
  } else if (const auto* array = value.as<Array>()) {
    leaves.push_back(array->length);
    leaves.insert(leaves.end(), array->columns.begin(), array->columns.end());
  } else if (const auto* fields = value.as<Fields>()) {
    for (const Value& field : fields->values) appendLeaves(field, leaves);
  }
}

Type typeOfFields(const Fields& fields) {
  Type type{.kind = fields.names.empty() ? Kind::Tuple : Kind::Record, .names = fields.names};
  limits::spend(limits::cost::kObject, 2 + fields.values.size());
  for (const std::string& name : fields.names) limits::spend(limits::cost::kWord, name.size() / sizeof(Word));
  type.parts.reserve(fields.values.size());
  for (const Value& field : fields.values) type.parts.push_back(field.type());
  return type;
}

}  // namespace

Value::Value(Literal literal) : node_(llvm::makeIntrusiveRefCnt<Node>(std::move(literal))) {}
Value::Value(Typed typed) : node_(llvm::makeIntrusiveRefCnt<Node>(typed)) {}
Value::Value(Fields fields) : node_(llvm::makeIntrusiveRefCnt<Node>(std::move(fields))) {}
Value::Value(Array array) : node_(llvm::makeIntrusiveRefCnt<Node>(std::move(array))) {}
Value::Value(FunctionPtr function) : node_(llvm::makeIntrusiveRefCnt<Node>(std::move(function))) {}
Value::Value(Static fact) : node_(llvm::makeIntrusiveRefCnt<Node>(fact)) {}
Value::Value(Message message) : node_(llvm::makeIntrusiveRefCnt<Node>(message)) {}

Type Value::type() const {
  if (!node_) return {Kind::Nothing};
  return std::visit(
      rt::Overloaded{
          [](const Literal& literal) { return Type{literal.integer() ? Kind::Integer : Kind::Real}; },
          [](const Typed& typed) { return Type{.kind = Kind::Scalar, .scalar = typed.type, .time = typed.time}; },
          [](const Fields& fields) { return typeOfFields(fields); },
          [](const Array& array) { return array.type; },
          [](const FunctionPtr&) { return Type{Kind::Function}; },
          [](const Static&) { return Type{Kind::Nothing}; },
          [](const Message&) { return Type{Kind::Nothing}; },
      },
      node_->content);
}

ir::Values flatten(const Value& value) {
  ir::Values leaves;
  appendLeaves(value, leaves);
  return leaves;
}

Value unflatten(const Type& type, std::span<const ir::Value> leaves) {
  limits::spend(2 * limits::cost::kObject);
  if (type.kind == Kind::Nothing) return {};
  if (type.kind == Kind::Scalar) return Typed{leaves[0], type.scalar, type.time};
  if (type.isArray()) {
    const auto columns = leaves.subspan(1, leafCount(type.item()));
    return Array{type, leaves[0], {columns.begin(), columns.end()}};
  }
  Fields fields{.names = type.names};
  for (const Type& part : type.parts) {
    fields.values.push_back(unflatten(part, leaves));
    leaves = leaves.subspan(leafCount(part));
  }
  return fields;
}

std::vector<ir::Type> scalarLeaves(const Type& type) {
  std::vector<ir::Type> types;
  for (const rt::Leaf leaf : rt::leavesOf(toRuntime(type))) types.push_back({leaf.scalar});
  return types;
}

}  // namespace pipec::checker
