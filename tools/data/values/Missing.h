// What to tell someone whose file lacks a value that the script needs.
#pragma once

#include <string>

#include "runtime/values/Type.h"

namespace pipec::data {

/// Such as "to name a value for missing ones, declare `qty: i64 = -1`". `field` is empty for a part that is no record's
/// field.
inline std::string howToAllowMissing(const std::string& field, const rt::Type& type) {
  std::string example = isFloat(type.scalar) ? "nan" : isSigned(type.scalar) ? "-1" : "0";
  if (type.scalar == Scalar::Bool) example = "false";
  if (type.isTime()) example = toString(type) + "(0)";
  if (type.isArray()) example = type.kind == rt::Type::Kind::Text ? "\"\"" : "[]";
  const std::string spelling = (field.empty() ? "x" : field) + ": " + toString(type) + " = " + example;
  return field.empty() ? "a record's field can name a value for missing ones, as in `{" + spelling + "}`"
                       : "to name a value for missing ones, declare `" + spelling + '`';
}

inline std::string explainMissing(const std::string& field, const rt::Type& type) {
  return "expected `" + toString(type) + "`, found a missing value: " + howToAllowMissing(field, type);
}

}  // namespace pipec::data
