// Making and describing programs. Each function takes the tuple of arguments that _native.pyi declares.
#pragma once

#include "tools/python/native/Objects.h"

namespace pipec::python {

struct Program {
  static constexpr const char* kName = "pipec.Program";

  Program() = default;
  Program(const Program&) = delete;
  ~Program() { pipec_program_destroy(handle); }

  pipec_program* handle = nullptr;
};

Object compile(PyObject* arguments);
Object emit(PyObject* arguments);
Object load(PyObject* arguments);
Object describe(PyObject* arguments);
Object footprint(PyObject* arguments);

}  // namespace pipec::python
