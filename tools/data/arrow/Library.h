// Finding the module that holds Arrow's library, and owning what it gives.
#pragma once

#include "tools/data/arrow/bridge/Bridge.h"

namespace pipec::data::arrow {

/// Loads it on first use, or refuses.
const bridge::Library& library();

/// One of the C interface's structures, which is released at the end.
template <typename Structure>
struct Owned : Structure {
  Owned() : Structure{} {}
  Owned(const Owned&) = delete;
  ~Owned() {
    if (this->release) this->release(this);
  }
};

}  // namespace pipec::data::arrow
