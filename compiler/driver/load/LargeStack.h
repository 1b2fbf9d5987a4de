// Room for the compiler, which recurses as deep as a script nests, whatever thread calls it.
#pragma once

#include <functional>

namespace pipec {

/// Runs `work` on a new thread with a large stack, while this one runs `meanwhile`, which must not throw. Returns when
/// both are done, and throws what `work` threw. If the system refuses the thread, `work` runs here, afterwards.
void onLargeStack(const std::function<void()>& work, const std::function<void()>& meanwhile = [] {});

}  // namespace pipec
