// Values together with what a file says of them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "runtime/Value.h"

namespace pipec::data {

struct TypedValue {
  rt::Type type;
  rt::HostValue value;
};

struct NamedValue {
  std::string name;  ///< Empty where the format is to choose one.
  rt::Type type;
  rt::HostValue value;
};

inline rt::Type scalarType(Scalar scalar) { return {.scalar = scalar}; }
inline rt::Type textType() { return {.kind = rt::Type::Kind::Text, .parts = {scalarType(Scalar::U8)}}; }
inline rt::Type arrayType(rt::Type item) { return {.kind = rt::Type::Kind::Array, .parts = {std::move(item)}}; }

inline rt::Type recordType(std::vector<std::string> names, std::vector<rt::Type> fields) {
  return {.kind = rt::Type::Kind::Record, .parts = std::move(fields), .names = std::move(names)};
}

}  // namespace pipec::data
