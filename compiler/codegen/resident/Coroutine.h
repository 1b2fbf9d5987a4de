// Code that can be left anywhere, and later entered at numbered places. Only memory keeps its contents in between.
#pragma once

#include "compiler/codegen/Emitter.h"

namespace llvm {
class BasicBlock;
class SwitchInst;
}  // namespace llvm

namespace pipec::codegen {

class Coroutine {
 public:
  /// The code that follows starts at that entry, an `i64`.
  explicit Coroutine(Value entry);

  /// Puts an entry here.
  void enter(int64_t number) const;
  /// Goes on after `end`.
  void leave() const;
  void end() const;

 private:
  llvm::BasicBlock* newBlock() const;
  void goOnIn(llvm::BasicBlock* block) const;

  Emitter& k_;
  llvm::BasicBlock* end_;
  llvm::SwitchInst* entries_;
};

}  // namespace pipec::codegen
