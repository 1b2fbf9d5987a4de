#include "runtime/api/Bindings.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "runtime/values/Error.h"
#include "runtime/values/Value.h"

namespace pipec::rt {
namespace {

constexpr int64_t kUnknown = INT64_MAX;
// Beyond any address space, and far enough from overflow that no sum of sizes needs a check.
constexpr int64_t kMaxBytes = int64_t{1} << 56;

bool fits(int64_t count, int64_t stride) {
  int64_t bytes = 0;
  return count >= 0 && count <= kMaxBytes && !__builtin_mul_overflow(count, stride, &bytes) && bytes <= kMaxBytes &&
         bytes >= -kMaxBytes;
}

/// Items `step` bytes apart, from `low` up to `high`.
struct Footprint {
  Footprint(const Column& column, int64_t itemBytes)
      : itemBytes(itemBytes), step(column.count > 1 ? std::abs(column.stride) : 0) {
    const Address span = step * (column.count - 1);
    low = column.stride < 0 ? column.address - span : column.address;
    high = column.count > 0 ? low + span + itemBytes : low;
  }

  /// With `axes`, all the bytes from its first item to its last.
  Footprint(const Binding& binding, std::span<const Axis> axes) : Footprint(binding.column, binding.itemBytes) {
    if (axes.empty()) return;
    high = low + itemBytes;
    for (const auto [extent, stride] : axes) (stride < 0 ? low : high) += (extent - 1) * stride;
    itemBytes = high - low;
    step = 0;
  }

  /// Fields of one array of structs do not overlap, though their ranges do.
  bool overlaps(const Footprint& other) const {
    if (std::max(low, other.low) >= std::min(high, other.high)) return false;
    const Address period = std::gcd(step, other.step);
    if (period == 0) return true;
    const Address gap = (other.low % period + period - low % period) % period;
    return gap < itemBytes || gap + other.itemBytes > period;
  }

  Address itemBytes;
  Address step;
  Address low;
  Address high;
};

}  // namespace

Bindings::Bindings(const Interface& interface)
    : interface_(interface),
      bindings_(interface.leaves().size()),
      extents_(bindings_.size()),
      axes_(bindings_.size()) {}

void Bindings::reset() {
  std::ranges::fill(bindings_, Binding{});
  for (std::vector<Axis>& axes : axes_) axes.clear();
}

const pipec_leaf_info& Bindings::infoOf(int32_t leaf, bool output) const {
  if (leaf < 0 || leaf >= std::ssize(bindings_)) {
    throw Error(Error::Kind::Call, "the program has no leaf " + std::to_string(leaf));
  }
  if (output != (leaf >= interface_.firstOutputLeaf())) refuse(leaf, output ? "is not an output" : "is not an input");
  return interface_.leaves()[leaf];
}

void Bindings::setScalar(int32_t leaf, const void* value) {
  const pipec_leaf_info& info = infoOf(leaf, false);
  if (isColumn(info)) refuse(leaf, "is a column: set it with pipec_set_input");
  if (!value) refuse(leaf, "is given a null pointer");
  const Word word = HostColumn{static_cast<const std::byte*>(value)}.at(0, static_cast<Scalar>(info.type));
  if (info.role != PIPEC_SCALAR && word > kMaxBytes)
    refuse(leaf, "cannot be " + std::to_string(static_cast<int64_t>(word)));
  bindings_[leaf] = {.isSet = true, .word = word};
}

void Bindings::setInput(int32_t leaf, const Column& column, uint32_t flags) {
  const pipec_leaf_info& info = infoOf(leaf, false);
  if (!isColumn(info)) refuse(leaf, "is not a column: set it with pipec_set_scalar");
  const uint32_t ofOffsets = info.role == PIPEC_OFFSETS ? PIPEC_OFFSETS_I32 | PIPEC_OFFSETS_TRUSTED : 0;
  if (flags & ~(PIPEC_HOST_MEMORY | ofOffsets)) refuse(leaf, "cannot have the flags " + std::to_string(flags));
  set(leaf, column, flags & PIPEC_OFFSETS_I32 ? sizeof(int32_t) : info.item_bytes, flags);
}

void Bindings::setInput(int32_t leaf, Address data, std::span<const Axis> axes, uint32_t flags) {
  const pipec_leaf_info& info = infoOf(leaf, false);
  if (info.role != PIPEC_ITEMS) refuse(leaf, "is not a column of items");
  int64_t count = 1;
  for (const auto [extent, stride] : axes) {
    if (!fits(extent, stride) || !fits(extent, std::max<int64_t>(count, 1)))
      refuse(leaf, "cannot have that shape and those strides");
    count *= extent;
  }
  setInput(leaf, {data, count, info.item_bytes}, flags);
  std::vector<Axis>& merged = axes_[leaf];
  for (const Axis axis : count > 1 ? axes : axes.first(0)) {
    if (axis.extent == 1) continue;
    if (!merged.empty() && merged.back().stride == axis.extent * axis.stride) {
      merged.back() = {merged.back().extent * axis.extent, axis.stride};
    } else {
      merged.push_back(axis);
    }
  }
  if (merged.size() != 1) return;
  bindings_[leaf].column.stride = merged[0].stride;
  merged.clear();
}

void Bindings::setArray(int32_t leaf, Address data, std::span<const int64_t> shape, const int64_t* strides,
                        uint32_t flags) {
  const std::span leaves = interface_.leaves();
  auto dense = static_cast<Word>(infoOf(leaf, false).item_bytes);
  size_t rank = 0;
  for (int32_t level = leaves[leaf].parent; level >= 0; level = leaves[level].parent, ++rank) {
    if (leaves[level].role == PIPEC_OFFSETS) refuse(leaf, "has rows with no length in their type, which need offsets");
  }
  if (rank != shape.size())
    refuse(leaf, "has " + std::to_string(rank) + " dimensions, not " + std::to_string(shape.size()));
  given_.resize(rank);
  for (size_t i = rank; i-- > 0; dense *= shape[i])
    given_[i] = {shape[i], strides ? strides[i] : static_cast<int64_t>(dense)};
  setInput(leaf, data, given_, flags);
  bindings_[leaf].isExact = true;
  for (int32_t level = leaves[leaf].parent; level >= 0; level = leaves[level].parent) setScalar(level, &shape[--rank]);
}

void Bindings::setValue(uint32_t input, const DeviceValue& value) {
  const pipec_port_info& port = interface_.inputs()[input];
  for (int32_t i = 0; i < port.leaves; ++i) {
    const int32_t leaf = port.first_leaf + i;
    if (const auto* column = std::get_if<DeviceColumn>(&value.at(i))) {
      setInput(leaf, *column, interface_.leaves()[leaf].role == PIPEC_OFFSETS ? PIPEC_OFFSETS_TRUSTED : 0);
      bindings_[leaf].owner = column->owner;
    } else {
      setScalar(leaf, &std::get<Word>(value[i]));
    }
  }
}

void Bindings::setOutput(int32_t leaf, const Column& room, uint32_t flags) {
  const pipec_leaf_info& info = infoOf(leaf, true);
  if (*interface_.outputs()[interface_.portOf(leaf)].name == '\0') refuse(leaf, "is only printed");
  if (flags != 0) refuse(leaf, "cannot have the flags " + std::to_string(flags));
  if (room.address == 0) {
    bindings_[leaf] = {};
  } else if (!isColumn(info)) {
    if (room.count < 1) refuse(leaf, "needs room for one item");
    set(leaf, {room.address, 1, info.item_bytes}, info.item_bytes, flags);
  } else {
    if (room.count > 1 && room.stride > -info.item_bytes && room.stride < info.item_bytes) {
      refuse(leaf, "has a stride of " + std::to_string(room.stride) + " bytes, so its items would overlap");
    }
    set(leaf, room, info.item_bytes, flags);
  }
}

void Bindings::set(int32_t leaf, const Column& column, int64_t itemBytes, uint32_t flags) {
  const int64_t stride = column.count > 1 ? column.stride : itemBytes;
  if (!fits(column.count, stride)) {
    refuse(leaf, "cannot have " + std::to_string(column.count) + " items, " + std::to_string(stride) + " bytes apart");
  }
  bindings_[leaf] = {true, 0, {column.address, column.count, stride}, itemBytes, flags};
  axes_[leaf].clear();
}

bool Bindings::isSupplied(const pipec_port_info& input) const {
  return !input.has_default ||
         std::ranges::any_of(std::span(bindings_).subspan(input.first_leaf, input.leaves), &Binding::isSet);
}

void Bindings::resolve(std::span<const UpdatedLeaf> updates) {
  for (const pipec_port_info& input : interface_.inputs()) {
    if (isSupplied(input)) {
      resolve(input);
    } else {
      std::fill_n(extents_.begin() + input.first_leaf, input.leaves, 0);
    }
  }
  for (int32_t leaf = 0; leaf < interface_.firstOutputLeaf(); ++leaf) {
    if (interface_.leaves()[leaf].role == PIPEC_WIDTH && extents_[leaf] == 0) guessWidth(leaf);
  }
  findOverlaps(updates);
}

void Bindings::guessWidth(int32_t leaf) {
  const std::span leaves = interface_.leaves();
  int32_t outer = leaves[leaf].parent;
  while (outer >= 0 && extents_[outer] != 0) outer = leaves[outer].parent;
  if (outer < 0) return;
  for (const int32_t other : interface_.namesakesOf(leaf)) extents_[leaf] = std::max(extents_[leaf], extents_[other]);
}

void Bindings::resolve(const pipec_port_info& input) {
  const int32_t end = input.first_leaf + input.leaves;
  for (int32_t leaf = input.first_leaf; leaf < end; ++leaf) {
    const pipec_leaf_info& info = interface_.leaves()[leaf];
    const Binding& binding = bindings_[leaf];
    const std::optional<int64_t> width = info.role == PIPEC_WIDTH ? interface_.fixedLength(leaf) : std::nullopt;
    if (!binding.isSet && !width && info.role != PIPEC_LENGTH) refuse(leaf, "is missing");
    extents_[leaf] = binding.isSet && !isColumn(info) ? static_cast<int64_t>(binding.word) : width.value_or(kUnknown);
    if (isColumn(info)) addColumn(leaf);
  }
  for (int32_t leaf = input.first_leaf; leaf < end; ++leaf) {
    if (interface_.leaves()[leaf].role == PIPEC_LENGTH && extents_[leaf] == kUnknown) refuse(leaf, "is missing");
  }
}

/// Holds the nearest length or offsets around the column to the items that it has.
void Bindings::addColumn(int32_t leaf) {
  const std::span leaves = interface_.leaves();
  bool countsRows = leaves[leaf].role == PIPEC_OFFSETS;
  int64_t items = std::max<int64_t>(bindings_[leaf].column.count - countsRows, 0);
  int32_t parent = leaves[leaf].parent;
  bool isWhole = true;
  for (; leaves[parent].role == PIPEC_WIDTH; parent = leaves[parent].parent) {
    if (extents_[parent] == 0) return;
    isWhole &= items % extents_[parent] == 0;
    items /= extents_[parent];
    countsRows = true;
  }
  const bool isExact = leaves[parent].role == PIPEC_LENGTH && (!bindings_[parent].isSet || bindings_[leaf].isExact);
  if (isExact && !isWhole) refuse(leaf, "has items that do not fill its last row");
  int64_t& extent = extents_[parent];
  if (leaves[parent].role == PIPEC_OFFSETS || extent == kUnknown) {
    extent = std::min(extent, items);
  } else if (isExact ? items != extent : items < extent) {
    refuse(leaf, "has " + std::to_string(items) + (countsRows ? " rows" : " items") + ", but its array has " +
                     std::to_string(extent));
  }
}

void Bindings::checkMemory(Address temp, size_t tempBytes) const {
  const Footprint block({temp, tempBytes > 0, 0}, static_cast<int64_t>(tempBytes));
  for (int32_t leaf = 0; leaf < std::ssize(bindings_); ++leaf) {
    const Binding& binding = bindings_[leaf];
    if (binding.column.count == 0) continue;
    if (binding.column.address == 0) refuse(leaf, "has items, but a null pointer");
    const Footprint own(binding, axes_[leaf]);
    if (own.overlaps(block)) refuse(leaf, "overlaps the temporary block");
    for (int32_t other = interface_.firstOutputLeaf(); other < leaf; ++other) {
      if (own.overlaps({bindings_[other], axes_[other]})) refuse(leaf, "overlaps " + interface_.describe(other));
    }
  }
}

void Bindings::findOverlaps(std::span<const UpdatedLeaf> updates) {
  updatesInPlace_ = false;
  for (int32_t leaf = interface_.firstOutputLeaf(); leaf < std::ssize(bindings_); ++leaf) {
    Binding& output = bindings_[leaf];
    output.overlapsInput = false;
    for (int32_t other = 0; output.column.count > 0 && other < interface_.firstOutputLeaf(); ++other) {
      const Binding& input = bindings_[other];
      if (!Footprint(output.column, output.itemBytes).overlaps({input, axes_[other]})) continue;
      const bool isUpdate = output.column.address == input.column.address &&
                            output.column.stride == input.column.stride && axes_[other].empty() &&
                            std::ranges::count(updates, UpdatedLeaf{leaf, other}) > 0;
      (isUpdate ? updatesInPlace_ : output.overlapsInput) = true;
    }
  }
}

void Bindings::refuse(int32_t leaf, const std::string& complaint) const {
  throw Error(Error::Kind::Call, interface_.describe(leaf) + ' ' + complaint);
}

}  // namespace pipec::rt
