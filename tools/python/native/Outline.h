// What Dask's client learns of a script and its parts, which takes neither a GPU nor machine code. Each function takes
// the tuple of arguments that _native.pyi declares. A plan passes through Python as bytes, so that it can be pickled.
#pragma once

#include "tools/python/native/Objects.h"

namespace pipec::python {

Object chooseSplit(PyObject* arguments);
Object outline(PyObject* arguments);
Object foresee(PyObject* arguments);
Object footprint(PyObject* arguments);

}  // namespace pipec::python
