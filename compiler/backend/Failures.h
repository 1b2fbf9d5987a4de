// What LLVM does when it cannot go on.
#pragma once

namespace pipec::backend {

/// By default it ends the process. After this it throws `std::bad_alloc` or `std::logic_error`. Our copy of LLVM is
/// ours alone, so nobody else sees the setting.
void throwOnFailures();

}  // namespace pipec::backend
