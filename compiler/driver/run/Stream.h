// Running a split script over its inputs, a chunk at a time.
#pragma once

#include "compiler/driver/run/Split.h"

namespace pipec::driver {

Statistics stream(const Job& job, const Split& split);

}  // namespace pipec::driver
