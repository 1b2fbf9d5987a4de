// Values together with what a file says of them.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/values/Value.h"

namespace pipec::data {

struct TypedValue {
  rt::Type type;
  rt::HostValue value;
};

using ChunkVisitor = std::function<void(const rt::HostValue& chunk)>;
/// Goes through a value's chunks in order, as often as it is called. Each array of the value is those of its chunks,
/// end to end.
using Chunks = std::function<void(const ChunkVisitor& visit)>;

struct NamedValue {
  std::string name;  ///< Empty where the format is to choose one.
  rt::Type type;
  rt::HostValue value;
  Chunks chunks;  ///< If set, in place of `value`.

  void forEachChunk(const ChunkVisitor& visit) const { chunks ? chunks(visit) : visit(value); }
};

inline rt::Type scalarType(Scalar scalar) { return {.scalar = scalar}; }
inline rt::Type textType() { return {.kind = rt::Type::Kind::Text, .parts = {scalarType(Scalar::U8)}}; }
inline rt::Type arrayType(rt::Type item) { return {.kind = rt::Type::Kind::Array, .parts = {std::move(item)}}; }

inline rt::Type recordType(std::vector<std::string> names, std::vector<rt::Type> fields) {
  return {.kind = rt::Type::Kind::Record, .parts = std::move(fields), .names = std::move(names)};
}

}  // namespace pipec::data
