#include "tools/python/native/DLPack.h"

#include <fmt/format.h>

#include <cstdint>
#include <string>

#include "runtime/values/Type.h"

namespace pipec::python {
namespace {

// The part of DLPack's ABI that we use. Debian's header is too old to have `bool` or versions.

enum class Code : uint8_t { Int = 0, UInt = 1, Float = 2, BFloat = 4, Bool = 6 };
constexpr int32_t kCudaDevice = 2;
constexpr uint32_t kMajorVersion = 1;
constexpr const char* kName = "dltensor";
constexpr const char* kVersionedName = "dltensor_versioned";

struct ItemType {
  Code code;
  uint8_t bits;
  uint16_t lanes;

  bool operator==(const ItemType&) const = default;
};

struct Tensor {
  void* data;
  int32_t deviceType;
  int32_t device;
  int32_t dimensions;
  ItemType type;
  int64_t* shape;
  int64_t* strides;
  uint64_t byteOffset;
};

struct Managed {
  Tensor tensor;
  void* context;
  void (*destroy)(Managed*);
};

struct Versioned {
  uint32_t major;
  uint32_t minor;
  void* context;
  void (*destroy)(Versioned*);
  uint64_t flags;
  Tensor tensor;
};

ItemType itemTypeOf(Scalar scalar) {
  Code code = isFloat(scalar) ? Code::Float : isSigned(scalar) ? Code::Int : Code::UInt;
  if (scalar == Scalar::Bool) code = Code::Bool;
  if (scalar == Scalar::BF16) code = Code::BFloat;
  return {code, static_cast<uint8_t>(8 * bytesOf(scalar)), 1};
}

std::string nameOf(ItemType type) {
  for (int number = PIPEC_BOOL; number <= PIPEC_F64; ++number) {
    if (const auto scalar = static_cast<Scalar>(number); itemTypeOf(scalar) == type) return std::string(nameOf(scalar));
  }
  return fmt::format("DLPack's type {} of {} bits", static_cast<int>(type.code), type.bits * type.lanes);
}

const Tensor& tensorIn(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kVersionedName)) {
    const auto* versioned = static_cast<const Versioned*>(PyCapsule_GetPointer(capsule, kVersionedName));
    if (versioned->major == kMajorVersion) return versioned->tensor;
    PyErr_Format(PyExc_BufferError, "DLPack's version %u is unknown", versioned->major);
    throw Raised();
  }
  const auto* managed = static_cast<const Managed*>(PyCapsule_GetPointer(capsule, kName));
  if (!managed) throw Raised();
  return managed->tensor;
}

Object tupleOf(const int64_t* numbers, int32_t count) {
  Object tuple = own(PyTuple_New(count));
  for (int32_t i = 0; i < count; ++i) PyTuple_SetItem(tuple.get(), i, own(PyLong_FromLongLong(numbers[i])).release());
  return tuple;
}

struct Exported : Managed {
  int64_t count = 0;
  int64_t stride = 1;
  Object owner;
};

/// The consumer calls this from any thread, and perhaps after Python has exited.
void destroyExported(Managed* managed) {
  if (Py_IsInitialized()) withGil([&] { delete static_cast<Exported*>(managed); });
}

/// A consumer renames the capsule when it takes the tensor over.
void destroyUnused(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kName)) destroyExported(static_cast<Managed*>(PyCapsule_GetPointer(capsule, kName)));
}

}  // namespace

Object readDLPack(PyObject* arguments) {
  PyObject* capsule = nullptr;
  unpack(arguments, "O", &capsule);
  const Tensor& tensor = tensorIn(capsule);
  const unsigned long long address = reinterpret_cast<uintptr_t>(tensor.data) + tensor.byteOffset;
  const Object shape = tupleOf(tensor.shape, tensor.dimensions);
  const Object strides = tensor.strides ? tupleOf(tensor.strides, tensor.dimensions) : share(Py_None);
  return build("KisOO", address, tensor.type.bits / 8, nameOf(tensor.type).c_str(), shape.get(), strides.get());
}

Object makeDLPack(PyObject* arguments) {
  PyObject* owner = nullptr;
  unsigned long long address = 0;
  long long count = 0;
  const char* scalar = nullptr;
  int gpu = 0;
  unpack(arguments, "OKLsi", &owner, &address, &count, &scalar, &gpu);
  auto exported = std::make_unique<Exported>();
  exported->count = count;
  exported->owner = share(owner);
  exported->destroy = destroyExported;
  // DLPack wants an empty tensor to have no address.
  exported->tensor = {.data = count > 0 ? reinterpret_cast<void*>(address) : nullptr,
                      .deviceType = kCudaDevice,
                      .device = gpu,
                      .dimensions = 1,
                      .type = itemTypeOf(scalarNamed(scalar).value()),
                      .shape = &exported->count,
                      .strides = &exported->stride};
  Object capsule = own(PyCapsule_New(static_cast<Managed*>(exported.get()), kName, destroyUnused));
  std::ignore = exported.release();
  return capsule;
}

}  // namespace pipec::python
