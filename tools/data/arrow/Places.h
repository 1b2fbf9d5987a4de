// Choosing items of one of Arrow's arrays.
#pragma once

#include <arrow/c/abi.h>

#include <cstring>

#include "runtime/values/Type.h"

namespace pipec::data::arrow {

/// Positions in an array's buffers: a run of them, or a list in which a negative one stands for a null.
struct Places {
  int64_t first = 0;
  int64_t count = 0;
  const int64_t* listed = nullptr;

  int64_t operator[](int64_t index) const { return listed ? listed[index] : first + index; }
};

/// At any alignment.
template <typename Item>
Item load(const void* buffer, int64_t at) {
  Item item;
  std::memcpy(&item, static_cast<const std::byte*>(buffer) + at * sizeof(Item), sizeof(Item));
  return item;
}

inline bool loadBit(const void* buffer, int64_t at) { return (load<uint8_t>(buffer, at / 8) >> (at % 8) & 1) != 0; }

inline Word loadWord(const void* buffer, Scalar type, int64_t at) {
  switch (type) {
    case Scalar::Bool: return loadBit(buffer, at);
    case Scalar::I8: return int64_t{load<int8_t>(buffer, at)};
    case Scalar::I16: return load<int16_t>(buffer, at);
    case Scalar::I32: return load<int32_t>(buffer, at);
    case Scalar::U8: return load<uint8_t>(buffer, at);
    case Scalar::U16:
    case Scalar::F16:
    case Scalar::BF16: return load<uint16_t>(buffer, at);
    case Scalar::U32:
    case Scalar::F32: return load<uint32_t>(buffer, at);
    case Scalar::I64:
    case Scalar::U64:
    case Scalar::F64: break;
  }
  return load<Word>(buffer, at);
}

}  // namespace pipec::data::arrow
