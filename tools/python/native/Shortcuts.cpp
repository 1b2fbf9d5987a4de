// The outlines of earlier calls, as a tree of questions that leads to the leaves of any call that is like one of them.
#include <list>
#include <memory>
#include <optional>

#include "tools/python/native/Functions.h"
#include "tools/python/native/Leaves.h"

namespace pipec::python {
namespace {

/// A leaf that takes one of the values. A column starts `offset` bytes after that address.
struct Patch {
  int leaf = 0;
  int value = 0;
  long long offset = 0;
};

struct End {
  Object lane;
  Object list;
  Leaves leaves;
  std::vector<Patch> patches;
};

/// A question lets other threads run, so a node only ever gains branches.
struct Node {
  static constexpr const char* kName = "pipec.Shortcuts";

  /// Null unless there is one for the answer.
  Node* branchFor(PyObject* given) {
    for (Node& branch : branches) {
      if (!branch.answer || PyObject_RichCompareBool(branch.answer.get(), given, Py_EQ) > 0) return &branch;
      if (PyErr_Occurred()) break;
    }
    return nullptr;
  }

  Object answer;  ///< That leads here, or null if any does.
  Object question;
  int subject = -1;
  std::list<Node> branches;
  std::unique_ptr<End> end;
};

std::unique_ptr<End> makeEnd(PyObject* lane, PyObject* leaves, PyObject* patches) {
  auto end = std::make_unique<End>(share(lane), share(leaves), Leaves(leaves));
  for (Py_ssize_t i = 0; i < PyList_Size(patches); ++i) {
    Patch& patch = end->patches.emplace_back();
    unpack(PyList_GetItem(patches, i), "iiL", &patch.leaf, &patch.value, &patch.offset);
  }
  return end;
}

}  // namespace

Object createShortcuts(PyObject* /*arguments*/) { return box(std::make_unique<Node>()); }

Object addShortcut(PyObject* arguments) {
  PyObject* tree = nullptr;
  PyObject* steps = nullptr;
  PyObject* lane = nullptr;
  PyObject* leaves = nullptr;
  PyObject* patches = nullptr;
  unpack(arguments, "OO!OO!O!", &tree, &PyList_Type, &steps, &lane, &PyList_Type, &leaves, &PyList_Type, &patches);
  Node* node = &unbox<Node>(tree);
  for (Py_ssize_t i = 0; i < PyList_Size(steps); ++i) {
    PyObject* question = nullptr;
    PyObject* answer = nullptr;
    int subject = 0;
    int mustMatch = 0;
    unpack(PyList_GetItem(steps, i), "OipO", &question, &subject, &mustMatch, &answer);
    if (!node->question) std::tie(node->question, node->subject) = std::pair(share(question), subject);
    Node* branch = node->branchFor(answer);
    throwIfRaised();
    node = branch ? branch : &node->branches.emplace_front(mustMatch ? share(answer) : nullptr);
  }
  if (!node->end) node->end = makeEnd(lane, leaves, patches);
  return share(Py_None);
}

Object followShortcuts(PyObject* arguments) {
  auto found = std::make_unique_for_overwrite<Leaves>();
  auto& values = found->owners;
  Node* node = &unbox<Node>(PyTuple_GetItem(arguments, 0));
  for (Py_ssize_t i = 1; i < PyTuple_Size(arguments); ++i) values.push_back(share(PyTuple_GetItem(arguments, i)));
  while (node && node->question) {
    PyObject* question = node->question.get();
    values.emplace_back(node->subject < 0
                            ? PyObject_CallNoArgs(question)
                            : PyObject_CallFunctionObjArgs(question, values[node->subject].get(), nullptr));
    node = values.back() ? node->branchFor(values.back().get()) : nullptr;
  }
  if (!node || !node->end) {
    // Binding will say what is wrong.
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) throw Raised();
    PyErr_Clear();
    return share(Py_None);
  }
  const End& end = *node->end;
  found->leaves = end.leaves.leaves;
  for (const auto [leaf, value, offset] : end.patches) {
    if (auto* column = std::get_if<Leaves::Column>(&found->leaves[leaf])) {
      column->items.address = PyLong_AsUnsignedLongLongMask(values[value].get()) + offset;
    } else {
      found->leaves[leaf] = values[value].get();
    }
  }
  values.push_back(share(end.list.get()));
  return own(PyTuple_Pack(3, end.lane.get(), box(std::move(found)).get(), Py_None));
}

}  // namespace pipec::python
