// The functions of this program that generated host code may call.
#pragma once

#include <span>
#include <string_view>

namespace pipec::backend {

struct Symbol {
  template <typename Function>
  Symbol(std::string_view name, Function* function) : name(name), address(reinterpret_cast<void*>(function)) {}

  std::string_view name;
  void* address;
};

/// The C library's memory and mathematical functions, and what LLVM calls where the processor lacks an instruction.
std::span<const Symbol> librarySymbols();

}  // namespace pipec::backend
