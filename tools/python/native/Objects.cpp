#include "tools/python/native/Objects.h"

#include <new>

namespace pipec::python {
namespace {

void raise(pipec_status status, const char* message) {
  const Object errors(PyImport_ImportModule("pipec._errors"));
  const Object error(errors ? PyObject_CallMethod(errors.get(), "from_status", "iy", status, message) : nullptr);
  if (error) PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(error.get())), error.get());
}

}  // namespace

void raiseCurrentException() noexcept {
  if (PyErr_Occurred()) return;
  try {
    throw;
  } catch (const Failure& failure) {
    raise(failure.status, pipec_last_error());
  } catch (const std::bad_alloc&) {
    raise(PIPEC_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    raise(PIPEC_ERROR_INTERNAL, error.what());
  }
}

}  // namespace pipec::python
