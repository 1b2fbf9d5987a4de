#include "runtime/api/Runner.h"

#include <algorithm>
#include <ranges>

namespace pipec::rt {
namespace {

/// With fewer, a copy takes less time than a wait.
constexpr int64_t kLeastOffsetsInPlace = 1 << 20;

}  // namespace

Runner::Runner(const Program& program, const Bindings& bindings, std::shared_ptr<Device> device,
               std::shared_ptr<Kernels> kernels, bool sharesOutputs)
    : program_(program),
      interface_(program.interface()),
      bindings_(bindings),
      device_(std::move(device)),
      kernels_(std::move(kernels)),
      sharesOutputs_(sharesOutputs),
      placement_(program, bindings),
      machine_(program.plan(), *device_, *kernels_, &placement_),
      workspace_(machine_.workspace()),
      outcomes_(interface_.leaves().size()) {}

void Runner::start(const TempSource& source, bool recorded) {
  placement_.begin(source);
  try {
    machine_.begin(recorded);
    for (uint32_t input = 0; input < interface_.inputs().size(); ++input) bindInput(input);
    machine_.run();
    settleOutputs();
  } catch (...) {
    workspace_.end();
    throw;
  }
  machine_.end();
}

void Runner::bindInput(uint32_t input) {
  const Input& declared = program_.plan().inputs[input];
  const pipec_port_info& port = interface_.inputs()[input];
  const bool supplied = bindings_.isSupplied(port);
  if (declared.supplied) machine_.set(*declared.supplied, supplied);
  for (int32_t i = 0; i < port.leaves; ++i) {
    const int32_t leaf = port.first_leaf + i;
    const pipec_leaf_info& info = interface_.leaves()[leaf];
    const Binding& binding = bindings_[leaf];
    if (const auto* name = std::get_if<Register>(&declared.leaves[i])) {
      machine_.set(*name, supplied && info.role != PIPEC_SCALAR ? bindings_.extent(leaf) : binding.word);
    } else if (const auto buffer = std::get<Buffer>(declared.leaves[i]); binding.column.count == 0) {
      workspace_.borrow(buffer, {}, info.item_bytes);
    } else if (info.role == PIPEC_OFFSETS) {
      bindOffsets(buffer, leaf);
    } else if (const std::span axes = bindings_.axesOf(leaf); !axes.empty()) {
      bindPacked(buffer, binding, axes);
    } else {
      bindItems(buffer, binding);
    }
  }
}

void Runner::bindItems(Buffer buffer, const Binding& binding) {
  const Column& column = binding.column;
  const bool isRemote = binding.flags & PIPEC_HOST_MEMORY && !device_->sharesHostMemory();
  // Kernels load whole items, which the fields of a packed struct do not allow.
  if (!isRemote && (column.address | column.stride) % binding.itemBytes == 0) {
    return workspace_.borrow(buffer, {column, binding.owner}, binding.itemBytes);
  }
  workspace_.allocate(buffer, column.count, binding.itemBytes, false);
  const ColumnCopy copy{workspace_.column(buffer).address, binding.itemBytes, column, binding.itemBytes};
  isRemote ? device_->gather(copy) : device_->copy(copy);
}

void Runner::bindPacked(Buffer buffer, const Binding& binding, std::span<const Axis> axes) {
  workspace_.allocate(buffer, binding.column.count, binding.itemBytes, false);
  const Address to = workspace_.column(buffer).address;
  if (binding.flags & PIPEC_HOST_MEMORY && !device_->sharesHostMemory()) {
    const HostColumn items = packArray(binding.column.address, axes, binding.itemBytes);
    return device_->upload(to, {items.data, static_cast<size_t>(items.count * items.stride)});
  }
  packArray(to, binding.column.address, axes, binding.itemBytes, [&](const ColumnCopy& copy) { device_->copy(copy); });
}

void Runner::bindOffsets(Buffer buffer, int32_t leaf) {
  const Binding& binding = bindings_[leaf];
  if (binding.flags & PIPEC_OFFSETS_TRUSTED && binding.itemBytes == sizeof(int64_t)) return bindItems(buffer, binding);
  // Kernels must never see bad offsets, so they get a clamped copy unless the run waits for the check.
  const bool isInPlace =
      machine_.isPatient && binding.itemBytes == sizeof(int64_t) && binding.column.count >= kLeastOffsetsInPlace;
  const Buffer given = isInPlace ? buffer : workspace_.spareBuffer();
  bindItems(given, binding);
  if (!isInPlace) workspace_.allocate(buffer, binding.column.count, sizeof(int64_t), false);
  device_->check({isInPlace ? 0 : workspace_.column(buffer).address, workspace_.column(given), binding.itemBytes,
                  bindings_.extent(leaf), workspace_.frame(), interface_.portOf(leaf)});
  machine_.noteCheck();
  isInPlace ? machine_.synchronize() : workspace_.free(given);
}

void Runner::inspect(uint32_t output) {
  int32_t leaf = interface_.outputs()[output].first_leaf;
  for (const Place& place : machine_.delivered(output)) {
    outcomes_[leaf].place = place;
    if (const auto* buffer = std::get_if<Buffer>(&place))
      outcomes_[leaf].column = {workspace_.column(*buffer), nullptr};
    ++leaf;
  }
}

void Runner::adopt(uint32_t output, const HostValue& value) {
  int32_t leaf = interface_.outputs()[output].first_leaf;
  for (const auto& part : value) {
    const Binding& binding = bindings_[leaf];
    const Column& room = binding.column;
    Outcome& outcome = outcomes_[leaf++];
    if (const auto* word = std::get_if<Word>(&part)) {
      outcome = {static_cast<int64_t>(*word)};
      if (binding.isSet) device_->put({{{room.address, binding.itemBytes, 0, *word}}});
      continue;
    }
    HostColumn items = std::get<HostColumn>(part);
    outcome = {.place = workspace_.spareBuffer(), .adopted = items};
    if (!binding.isSet) continue;
    outcome.column = {room, nullptr};
    outcome.isCut = items.count > room.count;
    items.count = std::min(items.count, room.count);
    if (items.count == 0) continue;
    if (room.stride == items.stride) {
      device_->upload(room.address, {items.data, static_cast<size_t>(items.count * items.stride)});
    } else {
      device_->copy({room.address, room.stride, toDevice(items), binding.itemBytes});
    }
  }
}

DeviceColumn Runner::toDevice(const HostColumn& column) {
  if (column.count > 0 && device_->sharesHostMemory()) {
    return {{reinterpret_cast<Address>(column.data), column.count, column.stride}, column.owner};
  }
  const size_t bytes = column.count * column.stride;
  const Block block = workspace_.pool().take(bytes);
  if (bytes > 0) device_->upload(*block, {column.data, bytes});
  return {{*block, column.count, column.stride}, block};
}

void Runner::partOutputsFromInputs() {
  const auto leaves = std::views::iota(interface_.firstOutputLeaf(), static_cast<int32_t>(interface_.leaves().size()));
  if (std::ranges::none_of(leaves, [&](int32_t leaf) { return bindings_[leaf].overlapsInput; })) return;
  // A run that has failed then leaves its inputs as they were.
  if (machine_.isPatient && !device_->isRecording()) machine_.synchronize();
  for (const int32_t leaf : leaves) workspace_.unborrow(workspace_.outputBuffer(leaf - interface_.firstOutputLeaf()));
}

void Runner::settleOutputs() {
  words_.clear();
  partOutputsFromInputs();
  for (uint32_t output = 0; output < interface_.outputs().size(); ++output) {
    const pipec_port_info& port = interface_.outputs()[output];
    if (*port.name == '\0') continue;
    inspect(output);
    for (int32_t leaf = port.first_leaf; leaf < port.first_leaf + port.leaves; ++leaf) {
      const Binding& binding = bindings_[leaf];
      const Place& place = outcomes_[leaf].place;
      if (std::holds_alternative<Buffer>(place)) {
        binding.isSet ? copyOut(leaf) : keep(leaf);
      } else if (binding.isSet && !placement_.isWritten(leaf)) {
        const auto* slot = std::get_if<Slot>(&place);
        words_.push_back(
            {binding.column.address, binding.itemBytes, slot ? machine_.addressOf(*slot) : 0, machine_.wordAt(place)});
      }
    }
  }
  if (!words_.empty()) device_->put(words_);
}

void Runner::copyOut(int32_t leaf) {
  const Binding& binding = bindings_[leaf];
  const Column& room = binding.column;
  Column items = itemsOf(leaf);
  Outcome& outcome = outcomes_[leaf];
  outcome.column = {room, nullptr};
  outcome.isCut = items.count > room.count;
  items.count = std::min(items.count, room.count);
  if (items.address == room.address || items.count == 0) return;
  device_->copy({room.address, room.stride, items, binding.itemBytes});
  // It was a temporary after all.
  workspace_.free(std::get<Buffer>(outcome.place));
}

void Runner::keep(int32_t leaf) {
  const auto buffer = std::get<Buffer>(outcomes_[leaf].place);
  if (workspace_.column(buffer).count < itemsOf(leaf).count) workspace_.allocate(buffer, 1, sizeof(int64_t), true);
  if (!sharesOutputs_) workspace_.own(buffer);
  outcomes_[leaf].column = workspace_.column(buffer);
}

std::optional<int64_t> Runner::itemsUnder(int32_t leaf) const {
  int64_t items = 1;
  for (; leaf >= 0; leaf = interface_.leaves()[leaf].parent) {
    const auto* extent = std::get_if<int64_t>(&outcomes_[leaf].place);
    if (!extent) return std::nullopt;
    if (__builtin_mul_overflow(items, *extent, &items)) items = INT64_MAX;
  }
  return items;
}

Column Runner::itemsOf(int32_t leaf) {
  const pipec_leaf_info& info = interface_.leaves()[leaf];
  const bool offsets = info.role == PIPEC_OFFSETS;
  Column items = outcomes_[leaf].column;
  if (const std::optional<int64_t> length = itemsUnder(info.parent)) {
    items.count = std::clamp<int64_t>(*length, -offsets, items.count - offsets) + offsets;
  }
  // No rows still have a first offset, and an empty column has a zero to serve as that.
  if (offsets) items.count = std::max<int64_t>(items.count, 1);
  return items;
}

}  // namespace pipec::rt
