#include "tools/python/native/Leaves.h"

#include <stdexcept>

#include "runtime/values/Type.h"

namespace pipec::python {
namespace {

Word wordOf(Scalar type, PyObject* number) {
  if (PyBytes_Check(number)) {
    Word bits = 0;
    bytesIn(number).copy(reinterpret_cast<char*>(&bits), sizeof bits);
    return bits;
  }
  const Word word = isFloat(type) ? encodeFloat(type, PyFloat_AsDouble(number)) : PyLong_AsUnsignedLongLongMask(number);
  throwIfRaised();
  return word;
}

Leaves::Column columnIn(PyObject* tuple) {
  unsigned long long address = 0;
  long long count = 0;
  long long stride = 0;
  unsigned flags = 0;
  PyObject* axes = nullptr;
  unpack(tuple, "KLLI|O!", &address, &count, &stride, &flags, &PyTuple_Type, &axes);
  Leaves::Column column{{address, count, stride}, flags, {}};
  for (Py_ssize_t i = 0; axes && i < PyTuple_Size(axes); ++i) {
    unpack(PyTuple_GetItem(axes, i), "LL", &count, &stride);
    column.axes.push_back({count, stride});
  }
  return column;
}

}  // namespace

Leaves::Leaves(PyObject* list) : leaves(PyList_Size(list)) {
  for (Py_ssize_t i = 0; i < std::ssize(leaves); ++i) {
    PyObject* value = PyList_GetItem(list, i);
    if (value != Py_None) leaves[i] = PyTuple_Check(value) ? Leaf(columnIn(value)) : Leaf(value);
  }
}

void Leaves::bindTo(pipec_call* call) const {
  const rt::Interface& interface = call->program().interface();
  if (leaves.size() > interface.leaves().size()) throw std::logic_error("there are more leaves than the program has");
  rt::Bindings& bindings = call->bindings();
  bindings.reset();
  for (int32_t leaf = 0; leaf < std::ssize(leaves); ++leaf) {
    if (const auto* number = std::get_if<PyObject*>(&leaves[leaf])) {
      const Word word = wordOf(static_cast<Scalar>(interface.leaves()[leaf].type), *number);
      bindings.setScalar(leaf, &word);
    } else if (const auto* column = std::get_if<Column>(&leaves[leaf]); !column) {
      continue;
    } else if (leaf >= interface.firstOutputLeaf()) {
      bindings.setOutput(leaf, column->items, column->flags);
    } else if (column->axes.empty()) {
      bindings.setInput(leaf, column->items, column->flags);
    } else {
      bindings.setInput(leaf, column->items.address, column->axes, column->flags);
    }
  }
}

}  // namespace pipec::python
