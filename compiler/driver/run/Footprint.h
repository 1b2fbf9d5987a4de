// How much device memory a run needs, from the sizes of its inputs alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/machine/Device.h"
#include "runtime/plan/Plan.h"
#include "runtime/values/Value.h"

namespace pipec::driver {

/// A value without its items: for each leaf, the word itself or the number of items in the column.
using Sizes = std::vector<int64_t>;

Sizes sizesOf(const rt::HostValue& value);
/// Of a value whose outermost arrays have `length` items, whose inner ones have `rowLength`, and whose scalars are 0.
Sizes evenSizes(const rt::Type& type, int64_t length, int64_t rowLength);
/// What the columns take.
size_t bytesOf(const rt::Type& type, const Sizes& sizes);

/// What to make of the counts and conditions that depend on the items.
enum class Estimate : uint8_t {
  Least,  ///< What the run has taken by the time that it first looks at one, or fails a requirement.
  Most,   ///< Each is 0 or the length of the longest input, whichever takes more. A `flat_map` can exceed that.
};

/// The peak of the inputs, temporaries and outputs together, in bytes. `inputs` are as in the plan, and one with a
/// default may be left empty. Without `kernels`, of which only the residency is asked, the device is a large GPU.
/// Loops are taken to reach their peak in a few rounds.
size_t footprint(const rt::Plan& plan, std::span<const std::optional<Sizes>> inputs, rt::Kernels* kernels = nullptr,
                 Estimate estimate = Estimate::Most);

}  // namespace pipec::driver
