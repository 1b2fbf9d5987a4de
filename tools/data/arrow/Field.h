// Arrow's types, as its C interface spells them.
#pragma once

#include <arrow/c/abi.h>

#include <string>
#include <vector>

#include "runtime/values/Type.h"

namespace pipec::data::arrow {

struct Field {
  enum class Kind : uint8_t { Null, Number, Decimal, Moment, Text, TextView, List, Struct, Dictionary, Other };

  explicit Field(const ArrowSchema& schema);

  bool holdsText() const { return kind == Kind::Text || kind == Kind::TextView; }
  /// The position of the child that serves a field. Refuses unless there is exactly one.
  size_t find(const std::string& field) const;
  /// For a message, such as `text` or "`f32`".
  std::string describe() const;

  std::string name;
  Kind kind = Kind::Other;
  /// Of a number, a time's ticks, a dictionary's indices, or the offsets of texts and lists.
  Scalar scalar = Scalar::Bool;
  /// The bytes of a decimal, or the length of all texts or lists if they have no offsets.
  std::optional<int64_t> width;
  int scale = 0;                ///< A decimal's digits after the point.
  Time time = Time::None;       ///< What a time is.
  int64_t tickNanoseconds = 0;  ///< What it is counted in.
  std::vector<Field> children;  ///< A struct's, a list's item, or a dictionary's value.
};

/// The spelling of a scalar other than `bf16`, which Arrow lacks.
std::string formatOf(Scalar type, Time time);

}  // namespace pipec::data::arrow
