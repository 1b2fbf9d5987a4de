#include <arrow/c/dlpack_abi.h>
#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/values/Type.h"
#include "tools/python/native/Functions.h"

namespace pipec::python {
namespace {

constexpr const char* kName = "dltensor";
constexpr const char* kVersionedName = "dltensor_versioned";

DLDataType itemTypeOf(Scalar scalar) {
  uint8_t code = isFloat(scalar) ? kDLFloat : isSigned(scalar) ? kDLInt : kDLUInt;
  if (scalar == Scalar::Bool) code = kDLBool;
  if (scalar == Scalar::BF16) code = kDLBfloat;
  return {code, static_cast<uint8_t>(8 * bytesOf(scalar)), 1};
}

std::string nameOf(DLDataType type) {
  for (int number = PIPEC_BOOL; number <= PIPEC_F64; ++number) {
    const auto scalar = static_cast<Scalar>(number);
    const DLDataType own = itemTypeOf(scalar);
    if (own.code == type.code && own.bits == type.bits && type.lanes == 1) return std::string(nameOf(scalar));
  }
  return fmt::format("DLPack's type {} of {} bits", type.code, type.bits * type.lanes);
}

const DLTensor& tensorIn(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kVersionedName)) {
    const auto* versioned = static_cast<const DLManagedTensorVersioned*>(PyCapsule_GetPointer(capsule, kVersionedName));
    if (versioned->version.major == DLPACK_MAJOR_VERSION) return versioned->dl_tensor;
    PyErr_Format(PyExc_BufferError, "DLPack's version %u is unknown", versioned->version.major);
    throw Raised();
  }
  const auto* managed = static_cast<const DLManagedTensor*>(PyCapsule_GetPointer(capsule, kName));
  if (!managed) throw Raised();
  return managed->dl_tensor;
}

Object tupleOf(const int64_t* numbers, int32_t count) {
  Object tuple = own(PyTuple_New(count));
  for (int32_t i = 0; i < count; ++i) PyTuple_SetItem(tuple.get(), i, own(PyLong_FromLongLong(numbers[i])).release());
  return tuple;
}

struct Exported : DLManagedTensor {
  std::vector<int64_t> shape, strides;
  Object owner;
};

/// The consumer calls this from any thread, and perhaps after Python has exited.
void destroyExported(DLManagedTensor* managed) {
  if (Py_IsInitialized()) withGil([&] { delete static_cast<Exported*>(managed); });
}

/// A consumer renames the capsule when it takes the tensor over.
void destroyUnused(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kName))
    destroyExported(static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, kName)));
}

}  // namespace

Object readDLPack(PyObject* arguments) {
  PyObject* capsule = nullptr;
  unpack(arguments, "O", &capsule);
  const DLTensor& tensor = tensorIn(capsule);
  const unsigned long long address = reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset;
  const Object shape = tupleOf(tensor.shape, tensor.ndim);
  const Object strides = tensor.strides ? tupleOf(tensor.strides, tensor.ndim) : share(Py_None);
  return build("KisOO", address, tensor.dtype.bits / 8, nameOf(tensor.dtype).c_str(), shape.get(), strides.get());
}

Object makeDLPack(PyObject* arguments) {
  PyObject* owner = nullptr;
  unsigned long long address = 0;
  PyObject* shape = nullptr;
  const char* scalar = nullptr;
  int gpu = 0;
  unpack(arguments, "OKO!si", &owner, &address, &PyTuple_Type, &shape, &scalar, &gpu);
  auto exported = std::make_unique<Exported>();
  const Py_ssize_t rank = PyTuple_Size(shape);
  exported->shape = exported->strides = std::vector<int64_t>(rank);
  int64_t count = 1;
  for (Py_ssize_t i = rank; i-- > 0; count *= exported->shape[i]) {
    exported->shape[i] = PyLong_AsLongLong(PyTuple_GetItem(shape, i));
    exported->strides[i] = count;
  }
  throwIfRaised();
  exported->owner = share(owner);
  exported->deleter = destroyExported;
  // DLPack wants an empty tensor to have no address.
  exported->dl_tensor = {.data = count > 0 ? reinterpret_cast<void*>(address) : nullptr,
                         .device = {kDLCUDA, gpu},
                         .ndim = static_cast<int32_t>(rank),
                         .dtype = itemTypeOf(scalarNamed(scalar).value()),
                         .shape = exported->shape.data(),
                         .strides = exported->strides.data()};
  Object capsule = own(PyCapsule_New(static_cast<DLManagedTensor*>(exported.get()), kName, destroyUnused));
  std::ignore = exported.release();
  return capsule;
}

}  // namespace pipec::python
