// The header of NumPy's .npy format, versions 1.0 to 3.0.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/values/Type.h"

namespace pipec::data {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
/// NumPy's own limit.
constexpr size_t kMaxNpyDimensions = 64;

/// An array in a .npy file: the whole, or one field of each item of a structured array.
struct NpyArray {
  /// The letter of the items' code, as the `f` of `<f4`.
  char kind() const { return code.empty() ? 'V' : code[code.find_first_not_of("<>|=")]; }
  bool holdsText() const { return kind() == 'U' || kind() == 'S'; }
  bool isBigEndian() const { return code.starts_with('>'); }

  std::string name;
  int64_t offset = 0;  ///< In bytes, from the start of the file or of the item.
  std::vector<int64_t> shape;
  bool fortranOrder = false;

  int64_t itemBytes = 0;
  std::string code;              ///< Of items that are not structured, as in `<f4`.
  std::optional<Scalar> scalar;  ///< If Pipe has the type that `code` stands for.
  std::string unit;              ///< Of `datetime64` items, as in `D` or `ns`.
  std::vector<NpyArray> fields;  ///< Without padding.
};

/// Throws `rt::Error::Kind::Call` unless the header is sound and the file holds all the items that it promises.
NpyArray readNpyHeader(std::string_view file);

/// The code of a little-endian scalar other than `bf16`, which NumPy lacks. A date takes 64 bits there.
std::string npyCodeOf(const rt::Type& scalar);

}  // namespace pipec::data
