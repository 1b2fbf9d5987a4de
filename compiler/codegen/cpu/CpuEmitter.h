// Builds a `host::CpuKernel`, in which a block is one thread.
#pragma once

#include "compiler/codegen/Emitter.h"

namespace pipec::codegen {

class CpuEmitter final : public Emitter {
 public:
  CpuEmitter(backend::Unit& unit, const std::string& name, bool contract);

  Value parameter(uint32_t number) override { return load(parameters_ + number, Access::Constant); }
  Value block() override { return block_; }
  Value blocks() override { return blocks_; }
  void pause() override;
  bool loadsUnaligned() const override { return true; }
  bool heedsInterrupts() const override { return true; }
  void heedInterrupt() override;

 private:
  Pointer parameters_;
  Value block_, blocks_;
};

}  // namespace pipec::codegen
