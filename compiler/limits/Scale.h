// A script that is generated may need more than the limits on the size of its program allow, and be worth the wait.
#pragma once

#include <cstdint>

namespace pipec::limits {

/// That limit times `PIPEC_LIMIT_SCALE`. Throws `std::invalid_argument` if the variable is wrong.
int64_t scaled(int64_t limit);

}  // namespace pipec::limits
