// From LLVM IR to machine code in this process.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "compiler/backend/Symbols.h"
#include "compiler/backend/Unit.h"

namespace llvm::orc {
class LLJIT;
}

namespace pipec::backend {

enum class Effort : uint8_t {
  Least,  ///< For the simulator, whose kernels are large and spend their time waiting for each other.
  Quick,  ///< For large kernels that mostly run on little data.
  Full,   ///< Vectorises for this processor.
};

Unit makeHostUnit();

void optimiseForHost(Unit& unit, Effort effort);

/// An object file, which `Jit` loads.
std::string emitObject(Unit& unit, Effort effort);

/// An archive of object files, which `Jit` loads as if it were one.
std::string joinObjects(std::span<const std::string> objects);

/// This processor's name and features. An object file runs only where they are the same.
std::string hostProcessor();

/// An object file's machine code, which lives as long as this does.
class Jit {
 public:
  /// The code can call `imports` and `librarySymbols()` and nothing else, so it works in a stripped, static program.
  Jit(std::string_view object, std::span<const Symbol> imports);
  ~Jit();

  /// Throws `std::logic_error` if the file has no such external function or calls one that was not supplied.
  template <typename FunctionPointer>
  FunctionPointer function(std::string_view name) {
    return reinterpret_cast<FunctionPointer>(addressOf(name));
  }

 private:
  void* addressOf(std::string_view name);

  std::string linkErrors_;
  std::unique_ptr<llvm::orc::LLJIT> engine_;
};

}  // namespace pipec::backend
