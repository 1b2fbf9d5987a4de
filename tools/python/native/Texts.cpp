// Many texts at once, between bytes with offsets and the forms that Python and Arrow have for them.
#include <arrow/c/abi.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "tools/python/native/Functions.h"

namespace pipec::python {
namespace {

Object bytesOf(const void* data, size_t size) {
  return own(PyBytes_FromStringAndSize(static_cast<const char*>(data), static_cast<Py_ssize_t>(size)));
}

/// What an exported array points to.
struct Exported {
  Object owner;
  std::array<const void*, 3> buffers;
};

/// The consumer calls this from any thread, and perhaps after Python has exited.
void releaseArray(ArrowArray* array) {
  if (Py_IsInitialized()) withGil([&] { delete static_cast<Exported*>(array->private_data); });
  array->release = nullptr;
}

ArrowSchema& releasableIn(ArrowSchema& schema) { return schema; }
ArrowArray& releasableIn(ArrowDeviceArray& array) { return array.array; }

/// A consumer that takes the contents over clears their `release`.
template <typename Struct>
Object capsuleOf(const Struct& contents, const char* name) {
  const auto destroy = [](PyObject* capsule) {
    const std::unique_ptr<Struct> held(static_cast<Struct*>(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule))));
    if (auto& part = releasableIn(*held); part.release) part.release(&part);
  };
  auto held = std::make_unique<Struct>(contents);
  Object capsule = own(PyCapsule_New(held.get(), name, destroy));
  std::ignore = held.release();
  return capsule;
}

}  // namespace

Object decodeTexts(PyObject* arguments) {
  unsigned long long bytesAt = 0;
  unsigned long long offsetsAt = 0;
  Py_ssize_t count = 0;
  unpack(arguments, "KKn", &bytesAt, &offsetsAt, &count);
  const auto* bytes = reinterpret_cast<const char*>(bytesAt);
  const auto* offsets = reinterpret_cast<const int64_t*>(offsetsAt);
  Object list = own(PyList_New(count));
  for (Py_ssize_t i = 0; i < count; ++i) {
    Object text = own(PyUnicode_DecodeUTF8(bytes + offsets[i], offsets[i + 1] - offsets[i], "surrogateescape"));
    PyList_SetItem(list.get(), i, text.release());
  }
  return list;
}

Object encodeTexts(PyObject* arguments) {
  PyObject* list = nullptr;
  unpack(arguments, "O!", &PyList_Type, &list);
  std::string bytes;
  std::vector<int64_t> offsets{0};
  offsets.reserve(PyList_Size(list) + 1);
  for (Py_ssize_t i = 0; i < PyList_Size(list); ++i) {
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(PyList_GetItem(list, i), &size);
    if (!text) {
      PyErr_Clear();
      return share(Py_None);
    }
    offsets.push_back(std::ssize(bytes.append(text, size)));
  }
  return build("OO", bytesOf(bytes.data(), bytes.size()).get(),
               bytesOf(offsets.data(), offsets.size() * sizeof(int64_t)).get());
}

Object exportTexts(PyObject* arguments) {
  PyObject* owner = nullptr;
  unsigned long long bytes = 0;
  unsigned long long offsets = 0;
  long long count = 0;
  int gpu = 0;
  unpack(arguments, "OKKLi", &owner, &bytes, &offsets, &count, &gpu);
  const auto releaseSchema = [](ArrowSchema* schema) { schema->release = nullptr; };
  const Object schema = capsuleOf(ArrowSchema{.format = "U", .name = "", .release = releaseSchema}, "arrow_schema");
  auto exported = std::make_unique<Exported>(
      Exported{share(owner), {nullptr, reinterpret_cast<const void*>(offsets), reinterpret_cast<const void*>(bytes)}});
  const ArrowArray array{.length = count,
                         .n_buffers = std::ssize(exported->buffers),
                         .buffers = exported->buffers.data(),
                         .release = releaseArray,
                         .private_data = exported.get()};
  const ArrowDeviceType device = gpu < 0 ? ARROW_DEVICE_CPU : ARROW_DEVICE_CUDA;
  const Object capsule =
      capsuleOf(ArrowDeviceArray{.array = array, .device_id = gpu, .device_type = device}, "arrow_device_array");
  std::ignore = exported.release();
  return build("OO", schema.get(), capsule.get());
}

}  // namespace pipec::python
