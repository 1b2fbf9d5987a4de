// The types of what the parts take and give.
#pragma once

#include "compiler/ir/Module.h"

namespace pipec::split {

/// That of a field that holds these scalars.
rt::Type scalarsLike(const ir::Module& module, const ir::Values& values);
/// That of a field that holds an array of such. Its leaves are a length and a buffer for each.
rt::Type tableLike(const ir::Module& module, const ir::Values& values);
rt::Type recordOf(std::vector<rt::Type> parts);

/// A scalar or an array within a value, and which of the value's leaves it has.
struct Member {
  const rt::Type& type;
  size_t first, end;
};

/// Looks through tuples and records. The type's own leaves start at `first`.
std::vector<Member> membersOf(const rt::Type& type, size_t first = 0);

}  // namespace pipec::split
