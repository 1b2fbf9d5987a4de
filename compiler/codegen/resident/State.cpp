#include "compiler/codegen/resident/State.h"

#include "compiler/codegen/resident/Job.h"
#include "runtime/values/Overloaded.h"

namespace pipec::codegen {

using rt::ResidentArgument;
using rt::ResidentWords;

State::State(GpuEmitter& k, const rt::Plan& plan, const Reach& reach) : k_(k), layout_(plan) {
  const auto add = [&](uint32_t word) { places_.emplace(word, places_.size()); };
  for (const rt::Register name : reach.registers) add(ResidentWords::of(name));
  firstBuffer_ = std::ssize(places_);
  for (const rt::Buffer buffer : reach.buffers) {
    for (uint8_t field = 0; field < ResidentWords::kFields; ++field) add(layout_.of(buffer, Field{field}));
  }
  words_ = k.sharedArray(Scalar::I64, std::ssize(places_));
  room_ = k.sharedArray(Scalar::I64, 2);
}

void State::load() const {
  copy([&](Pointer own, Pointer hosts) { k_.store(own, k_.load(hosts)); });
  k_.when(k_.thread() == 0, [&] { k_.store(room_, Values(2, k_.i64(0))); });
}

void State::store() const {
  copy([&](Pointer own, Pointer hosts) { k_.store(hosts, k_.load(own)); });
}

void State::copy(const std::function<void(Pointer, Pointer)>& word) const {
  ir::LookupTable sources{Scalar::U32, {}};
  for (const auto& entry : places_) sources.entries.push_back(entry.first);
  const Pointer hosts = k_.globalArray(Scalar::I64, argumentOf(k_, ResidentArgument::Words));
  k_.loop(k_.thread(), std::ssize(places_), k_.threads(),
          [&](Value place) { word(words_ + place, hosts + k_.load(k_.constantArray(sources) + place)); });
}

Value State::operator[](const rt::Operand& operand) const {
  const auto* name = std::get_if<rt::Register>(&operand);
  return name ? k_.load(placeOf(ResidentWords::of(*name))) : k_.i64(std::get<int64_t>(operand));
}

Value State::operator[](const rt::Argument& argument) const {
  constexpr Field kByKind[] = {ResidentWords::kAddress, ResidentWords::kCount, ResidentWords::kStride};
  const auto ofField = [&](rt::BufferField field) { return get(field.buffer, kByKind[static_cast<int>(field.kind)]); };
  return std::visit(rt::Overloaded{ofField, [&](auto operand) { return (*this)[rt::Operand(operand)]; }}, argument);
}

void State::set(rt::Buffer buffer, const Values& fields) const {
  for (const auto [i, field] : llvm::enumerate(fields))
    k_.store(placeOf(layout_.of(buffer, Field{static_cast<uint8_t>(i)})), field);
}

void State::free(rt::Buffer buffer) const { set(buffer, {argumentOf(k_, ResidentArgument::Empty), k_.i64(0)}); }

Value State::allocate(Value bytes) const {
  bytes = (bytes + (rt::kPartAlignment - 1)) & -rt::kPartAlignment;
  k_.rarely(bytes > k_.load(room_ + 1), [&] {
    const Value first = argumentOf(k_, ResidentArgument::Parts);
    const Value bits = argumentOf(k_, ResidentArgument::PartBits);
    const Value count = argumentOf(k_, ResidentArgument::PartCount);
    const Var idle((k_.i64(1) << count) - 1);
    plainLoop(k_.i64((std::ssize(places_) - firstBuffer_) / ResidentWords::kFields), [&](Value buffer) {
      const Value part = (k_.load(words_ + ((buffer * ResidentWords::kFields) + firstBuffer_)) - first) >> bits;
      idle.set(idle.get() & (select(isWithin(part, count), k_.i64(1) << (part & 63), 0) ^ -1));
    });
    const Value part = popcount((idle.get() & (k_.i64(0) - idle.get())) - 1).to(Scalar::I64);
    k_.store(room_, {first + (part << bits), select(idle.get() != 0, k_.i64(1) << bits, 0)});
  });
  const Value address = k_.load(room_);
  const Value left = k_.load(room_ + 1) - bytes;
  k_.store(room_, {address + bytes, left});
  return select(left >= 0, address, 0);
}

}  // namespace pipec::codegen
