// Python's objects, errors and lock, in the terms of C++.
#pragma once

#include <Python.h>
#include <pipec/runtime.h>

#include <exception>
#include <memory>
#include <string_view>
#include <tuple>

#include "runtime/values/Error.h"
#include "tools/python/native/Gil.h"

namespace pipec::python {

/// Python's error indicator is set.
struct Raised : std::exception {};

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};

using Object = std::unique_ptr<PyObject, Release>;

/// Takes over a new reference, which is null after an error.
inline Object own(PyObject* object) {
  if (!object) throw Raised();
  return Object(object);
}

inline Object share(PyObject* object) { return Object(Py_NewRef(object)); }

inline void throwIfRaised() {
  if (PyErr_Occurred()) throw Raised();
}

template <typename... Values>
Object build(const char* format, Values... values) {
  return own(Py_BuildValue(format, values...));
}

template <typename... Targets>
void unpack(PyObject* tuple, const char* format, Targets*... targets) {
  if (!PyArg_ParseTuple(tuple, format, targets...)) throw Raised();
}

/// For an argument of format `S`. A module that used `y#` and was built with Python 3.13 would fail on earlier ones.
inline std::string_view bytesIn(PyObject* bytes) {
  return {PyBytes_AsString(bytes), static_cast<size_t>(PyBytes_Size(bytes))};
}

inline void append(const Object& list, const Object& item) {
  if (PyList_Append(list.get(), item.get()) != 0) throw Raised();
}

/// Needs no GIL.
inline void check(pipec_status status) {
  if (status != PIPEC_OK) throw rt::Error(static_cast<rt::Error::Kind>(status), pipec_last_error());
}

/// Sets Python's error indicator from the exception that is being handled, unless a callback has set it already.
void raiseCurrentException() noexcept;

/// Lets other threads run Python meanwhile.
template <typename Work>
void withoutGil(Work work) {
  PyThreadState* state = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  pipecRestoreThread(state);
  if (failure) std::rethrow_exception(failure);
}

/// For a callback. What it raises stays with the thread, for the function that Python called to pass on.
template <typename Work>
void withGil(Work work) noexcept {
  const PyGILState_STATE state = pipecEnsureGil();
  try {
    work();
  } catch (...) {
    raiseCurrentException();
  }
  PyGILState_Release(state);
}

/// A capsule that owns a C++ object, and that only `unbox` of the same type opens.
template <typename T>
Object box(std::unique_ptr<T> value) {
  const auto destroy = [](PyObject* capsule) { delete static_cast<T*>(PyCapsule_GetPointer(capsule, T::kName)); };
  Object capsule = own(PyCapsule_New(value.get(), T::kName, destroy));
  std::ignore = value.release();
  return capsule;
}

template <typename T>
T& unbox(PyObject* capsule) {
  auto* value = static_cast<T*>(PyCapsule_GetPointer(capsule, T::kName));
  if (!value) throw Raised();
  return *value;
}

}  // namespace pipec::python
