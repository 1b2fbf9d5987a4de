// Running programs. Each function takes the tuple of arguments that _native.pyi declares.
#pragma once

#include "tools/python/native/Objects.h"

namespace pipec::python {

/// Where the caller wants a leaf of an output.
enum class Place : char {
  Host,          ///< Copied there from a GPU.
  GpuUntilIdle,  ///< Its owner is dropped only once no stream uses it, so the call can use the memory again.
  Gpu,
  Bits,  ///< For a scalar: a float's would not all survive as a Python number.
};

/// For one thread at a time.
Object createCall(PyObject* arguments);

/// Runs to the end, and gives the leaves of the named outputs, for each of which there is a `Place`. A scalar or a
/// length is a number, or the bytes of its word, which an input takes too. A column is its owner, its address and its
/// count; or, on a GPU and if the call has an allocator, one of that allocator's blocks, an offset into it, and the
/// count. Only the main thread may ask that Ctrl-C stop the run.
Object run(PyObject* arguments);

/// Of the call's latest run.
Object stats(PyObject* arguments);

}  // namespace pipec::python
