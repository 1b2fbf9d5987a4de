// An LLVM module together with the context that it lives in.
#pragma once

#include <memory>
#include <string>

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
}  // namespace llvm

namespace pipec::backend {

struct Unit {
  /// An empty module with the machine's triple and data layout.
  explicit Unit(std::unique_ptr<llvm::TargetMachine> target);
  Unit(Unit&& other) noexcept;
  ~Unit();

  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;  ///< After the context, so that it is destroyed first.
};

/// The module as LLVM assembly.
std::string print(const Unit& unit);

/// Throws `std::logic_error` if the module is malformed.
void verify(const Unit& unit);

}  // namespace pipec::backend
