// A call of the C API as a job: its bound arrays are the inputs, and it adopts the outputs.
#pragma once

#include "runtime/api/Call.h"

namespace pipec::driver {

/// `pipec_set_memory_limit`
void setMemoryLimit(rt::Call& call, size_t bytes);

}  // namespace pipec::driver
