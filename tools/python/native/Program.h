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

/// A script and its options, which are the first three arguments.
struct Request {
  explicit Request(PyObject* arguments) {
    PyObject* bytes = nullptr;
    PyObject* more = nullptr;
    unpack(arguments, "Sys|O", &bytes, &path, &options, &more);
    source = bytesIn(bytes);
  }

  std::string_view source;
  const char* path = nullptr;
  const char* options = nullptr;
};

Object compile(PyObject* arguments);
Object emit(PyObject* arguments);
Object load(PyObject* arguments);
Object describe(PyObject* arguments);
/// 0 unless it is a size.
Object parseSize(PyObject* arguments);

}  // namespace pipec::python
