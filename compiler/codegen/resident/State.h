// The registers and buffers of a plan's loop, in the shared memory of the block that follows it.
#pragma once

#include <map>

#include "compiler/codegen/gpu/GpuEmitter.h"
#include "compiler/codegen/resident/Reach.h"

namespace pipec::codegen {

/// All its values are `i64`s.
class State {
 public:
  using Field = rt::ResidentWords::Field;

  State(GpuEmitter& k, const rt::Plan& plan, const Reach& reach);

  /// From and to the host's words. Every thread of the block must call, and one thread all the other functions.
  void load() const;
  void store() const;

  Value operator[](const rt::Operand& operand) const;
  Value operator[](const rt::Argument& argument) const;
  Value get(rt::Buffer buffer, Field field) const { return k_.load(placeOf(layout_.of(buffer, field))); }
  void set(rt::Register name, Value value) const { k_.store(placeOf(rt::ResidentWords::of(name)), value); }
  /// By `Field`.
  void set(rt::Buffer buffer, const Values& fields) const;
  void free(rt::Buffer buffer) const;

  /// The address of so many new bytes, or zero if no part has room. It takes them from the end of the latest part, or
  /// else from the first part that no buffer names.
  Value allocate(Value bytes) const;

 private:
  Pointer placeOf(uint32_t word) const { return words_ + places_.at(word); }
  void copy(const std::function<void(Pointer own, Pointer hosts)>& word) const;

  GpuEmitter& k_;
  rt::ResidentWords layout_;
  std::map<uint32_t, int64_t> places_;  ///< By the host's word.
  int64_t firstBuffer_ = 0;
  Pointer words_;
  Pointer room_;  ///< The address and the size of what is left of the latest part.
};

}  // namespace pipec::codegen
