// Previews of values, as text.
#pragma once

#include <string>
#include <string_view>

#include "runtime/values/Value.h"

namespace pipec::cli {

/// Whole lines, starting with `name =` if there is a name. An array of records is a table. An array with items left out
/// is followed by its type and length.
std::string display(std::string_view name, const rt::Type& previewType, const rt::HostValue& preview);

}  // namespace pipec::cli
