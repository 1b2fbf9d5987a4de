// The module's functions. Each takes the tuple of arguments that _native.pyi declares.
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
  explicit Request(PyObject* arguments);

  std::string_view source;
  const char* path = nullptr;
  const char* options = nullptr;
  PyObject* more = nullptr;
};

Object compile(PyObject* arguments);
/// The same script on the same device, with the layouts that some options give.
Object variant(PyObject* arguments);
Object emit(PyObject* arguments);
Object load(PyObject* arguments);
Object describe(PyObject* arguments);
/// For each leaf of the outputs: the leaf of an input that it surely equals, or its constant value, or neither.
Object extents(PyObject* arguments);
/// From a script's syntax alone: each top-level statement's kind, the name of an input or an output, and its first
/// byte.
Object statements(PyObject* arguments);
/// 0 unless it is a size.
Object parseSize(PyObject* arguments);

/// For one thread at a time.
Object createCall(PyObject* arguments);
/// After the leaves of the inputs may come those of the outputs, with the columns that are to take them. Unless told
/// not to wait, it runs to the end. It gives what `build` makes of the leaves of the named outputs, for each of which
/// there is a `Place`. A scalar or a length is a number, or the bytes of its word, which an input takes too. A width
/// comes after the number of its rows. A column is its owner, its address and its count; or, on a GPU and if the call
/// has an allocator, one of that allocator's blocks, an offset into it, and the count. Only the main thread may ask
/// that Ctrl-C stop the run.
Object run(PyObject* arguments);
/// Takes the owner of a column on a GPU. Any stream may now use it, so the call will not use its memory again.
Object noteShared(PyObject* arguments);
/// Raises the first failure of the runs that did not wait. It leaves their stream alone, so they must be over.
Object finish(PyObject* arguments);
/// Whether the call's latest run was captured in a graph.
Object isRecorded(PyObject* arguments);
/// Of the call's latest run.
Object stats(PyObject* arguments);

Object createShortcuts(PyObject* arguments);
/// Takes an outline's steps, and what they lead to: a lane, its leaves, and the patches that fit those to another call.
Object addShortcut(PyObject* arguments);
/// The lane and the leaves for a call's values, or `None`.
Object followShortcuts(PyObject* arguments);

/// What Dask's client learns of a script and its parts, which takes neither a GPU nor machine code. A plan passes
/// through Python as bytes, so that it can be pickled.
Object chooseSplit(PyObject* arguments);
Object outline(PyObject* arguments);
Object foresee(PyObject* arguments);
Object footprint(PyObject* arguments);

/// Gives the address, the item's size and type, the shape, and the strides in items. The capsule still owns the tensor.
Object readDLPack(PyObject* arguments);
/// A dense array on a GPU, which keeps its owner alive.
Object makeDLPack(PyObject* arguments);

/// A list of strings, from the addresses of their bytes and of their offsets.
Object decodeTexts(PyObject* arguments);
/// The bytes and the 64-bit offsets of a list of strings, or nothing if some item has no UTF-8.
Object encodeTexts(PyObject* arguments);
/// The capsules of Arrow's C device interface for such texts, which keep their owner alive.
Object exportTexts(PyObject* arguments);

/// The leaves of an array whose items have the type of a record's only field, from the capsules of Arrow's C interface,
/// or from the addresses of a bitmap and of some numbers. A column is its owner, its address and its count.
Object importArrow(PyObject* arguments);
Object importItems(PyObject* arguments);
/// Nothing unless the text is ISO 8601.
Object parseTime(PyObject* arguments);
/// The message for a missing value of a type that has none.
Object explainMissing(PyObject* arguments);

}  // namespace pipec::python
