// The LLVM side of the typed builder. Kernels are written without it.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/codegen/Emitter.h"

namespace pipec::codegen {

struct Lowering {
  explicit Lowering(backend::Unit& unit) : module(*unit.module), builder(*unit.context) {}

  /// Starts the kernel's function, which returns nothing unless it has a `result`.
  llvm::Function* begin(const std::string& name, llvm::ArrayRef<llvm::Type*> parameters, llvm::Type* result = nullptr);
  /// Calls a function defined elsewhere.
  llvm::CallInst* call(const std::string& name, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments);

  llvm::Module& module;
  llvm::IRBuilder<> builder;
  unsigned globalSpace = 0;
  bool hasHalves = false;     ///< Whether the machine is good at LLVM's own 16-bit floats.
  bool inlinesMaths = false;  ///< Whether calls of the maths library become part of the kernel.
  llvm::SyncScope::ID deviceScope = llvm::SyncScope::System;
  /// Of the enclosing loop with independent iterations, if any.
  llvm::MDNode* accessGroup = nullptr;
};

inline llvm::IRBuilder<>& builderOf(Emitter& k) { return k.lowering().builder; }
inline llvm::IRBuilder<>& builderOf(Value value) { return builderOf(*value.k); }

/// 16-bit floats are held as their bits, and computed as `f32`.
llvm::Type* registerType(Emitter& k, Scalar type);
llvm::Type* memoryType(Emitter& k, Scalar type);

/// Memory of the thread's own, for the whole kernel.
llvm::Value* allocate(Emitter& k, llvm::Type* type);

/// A property in a loop's `llvm.loop` metadata.
struct LoopHint {
  llvm::StringRef name;
  llvm::Constant* value = nullptr;
};

/// From 0 up to `count`.
void hintedLoop(Value count, const std::function<void(Value)>& body, Iterations iterations,
                llvm::ArrayRef<LoopHint> hints);

}  // namespace pipec::codegen
