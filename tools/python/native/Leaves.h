// The leaves of a run's inputs, and the caller's columns for its outputs.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <variant>
#include <vector>

#include "runtime/api/Call.h"
#include "tools/python/native/Objects.h"

namespace pipec::python {

struct Leaves {
  static constexpr const char* kName = "pipec.Leaves";

  struct Column {
    rt::Column items;
    uint32_t flags;
    std::vector<rt::Axis> axes;
  };
  /// A scalar is a number, or the bytes of its word.
  using Leaf = std::variant<std::monostate, Column, PyObject*>;

  Leaves() = default;
  /// The list must outlive it.
  explicit Leaves(PyObject* list);

  void bindTo(pipec_call* call) const;

  llvm::SmallVector<Leaf, 8> leaves;
  /// Whatever else keeps their scalars and memory alive.
  llvm::SmallVector<Object, 48> owners;
};

}  // namespace pipec::python
