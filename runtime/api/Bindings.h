// The inputs and outputs that a caller has set, and the rules that they must keep.
#pragma once

#include <vector>

#include "runtime/api/Interface.h"
#include "runtime/machine/Device.h"

namespace pipec::rt {

struct Binding {
  bool isSet = false;
  Word word = 0;  ///< Of an input's scalar or length.
  Column column;  ///< Of an input's column, or the room for an output.
  int64_t itemBytes = 0;
  uint32_t flags = 0;
  bool isExact = false;        ///< Whether the column may not have more items than its array.
  bool overlapsInput = false;  ///< Of an output, which is then written only once the run has read all that it needs.
  Owner owner;                 ///< Of an input's column, if it came as part of a value.
};

/// Every function throws `Error::Kind::Call` for what breaks a rule, and then changes nothing.
class Bindings {
 public:
  explicit Bindings(const Interface& interface);

  void reset();
  void setScalar(int32_t leaf, const void* value);
  void setInput(int32_t leaf, const Column& column, uint32_t flags);
  /// The column's items are those of an array with these dimensions, row by row.
  void setInput(int32_t leaf, Address data, std::span<const Axis> axes, uint32_t flags);
  /// The same, and sets the length and the widths around it. With no strides, the array is dense.
  void setArray(int32_t leaf, Address data, std::span<const int64_t> shape, const int64_t* strides, uint32_t flags);
  /// All the leaves of an input. Its offsets are trusted.
  void setValue(uint32_t input, const DeviceValue& value);
  void setOutput(int32_t leaf, const Column& room, uint32_t flags);

  /// Checks that the inputs are whole, and works out their `extent`s and which outputs overlap them. One that
  /// lies just where an input does counts as apart from it, if that is among the `updates`.
  void resolve(std::span<const UpdatedLeaf> updates = {});
  /// Whether any does.
  bool updatesInPlace() const { return updatesInPlace_; }
  /// Checks that the inputs have memory, that no two outputs overlap, and that nothing overlaps the temporary block.
  void checkMemory(Address temp, size_t tempBytes) const;

  const Binding& operator[](int32_t leaf) const { return bindings_[leaf]; }
  /// Of an input's column that no one stride walks, and that must be packed. Otherwise there are none.
  std::span<const Axis> axesOf(int32_t leaf) const { return axes_[leaf]; }
  bool isSupplied(const pipec_port_info& input) const;
  /// Of an input's length or width, its value. Of its offsets, the most that one may be.
  int64_t extent(int32_t leaf) const { return extents_[leaf]; }

  /// Checks that there is such a leaf among the outputs, or else among the inputs.
  const pipec_leaf_info& infoOf(int32_t leaf, bool output) const;

 private:
  void resolve(const pipec_port_info& input);
  /// A list of no rows cannot show their width, so it takes any that another input gives to the same name.
  void guessWidth(int32_t leaf);
  void findOverlaps(std::span<const UpdatedLeaf> updates);
  void addColumn(int32_t leaf);
  void set(int32_t leaf, const Column& column, int64_t itemBytes, uint32_t flags);
  [[noreturn]] void refuse(int32_t leaf, const std::string& complaint) const;

  const Interface& interface_;
  std::vector<Binding> bindings_;
  std::vector<int64_t> extents_;
  /// These keep their memory, so that a warm call allocates none.
  std::vector<std::vector<Axis>> axes_;
  std::vector<Axis> given_;
  bool updatesInPlace_ = false;
};

}  // namespace pipec::rt
