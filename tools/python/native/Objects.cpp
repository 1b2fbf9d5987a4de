#include "tools/python/native/Objects.h"

#include "runtime/api/Errors.h"

namespace pipec::python {

void raiseCurrentException() noexcept {
  if (PyErr_Occurred()) return;
  const pipec_status status = rt::reportCurrentException();
  const Object errors(PyImport_ImportModule("pipec._errors"));
  const Object error(errors ? PyObject_CallMethod(errors.get(), "from_status", "iy", status, pipec_last_error())
                            : nullptr);
  if (error) PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(error.get())), error.get());
}

}  // namespace pipec::python
