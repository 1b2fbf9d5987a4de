#include "compiler/backend/Failures.h"

#include <llvm/Support/ErrorHandling.h>

#include <mutex>
#include <new>
#include <stdexcept>

namespace pipec::backend {

void throwOnFailures() {
  static std::once_flag installed;
  std::call_once(installed, [] {
    llvm::install_fatal_error_handler([](void*, const char* reason, bool) { throw std::logic_error(reason); });
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
  });
}

}  // namespace pipec::backend
