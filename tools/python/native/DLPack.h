// Reading and making DLPack's capsules. Each function takes the tuple of arguments that _native.pyi declares.
#pragma once

#include "tools/python/native/Objects.h"

namespace pipec::python {

/// Gives the address, the item's size and type, the shape, and the strides in items. The capsule still owns the tensor.
Object readDLPack(PyObject* arguments);
/// A dense column on a GPU, which keeps its owner alive.
Object makeDLPack(PyObject* arguments);

}  // namespace pipec::python
