// The IR's values. Tuples and records are gone by now, so a value is one scalar or one column of an array, and an
// array's length is a separate value.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <functional>
#include <string>

#include "runtime/values/Type.h"

namespace pipec::ir {

/// A scalar, a buffer (a column in memory), or a view (a column, or rows of them, computed where it is read).
struct Type {
  Scalar scalar = Scalar::Bool;
  uint8_t rank = 0;
  bool stored = false;

  static Type buffer(Scalar item) { return {item, 1, true}; }
  bool isScalar() const { return rank == 0; }
  bool isView() const { return rank > 0 && !stored; }
  auto operator<=>(const Type&) const = default;
};

std::string toString(Type type);

struct Value {
  uint32_t id = 0;

  explicit operator bool() const { return id != 0; }
  auto operator<=>(const Value&) const = default;
};

/// Most lists are short, and allocating them would take a third of the compiler's time.
using Values = llvm::SmallVector<Value, 4>;

Values join(Values first, const Values& second);

}  // namespace pipec::ir

template <>
struct std::hash<pipec::ir::Value> {
  size_t operator()(pipec::ir::Value value) const noexcept { return value.id; }
};
