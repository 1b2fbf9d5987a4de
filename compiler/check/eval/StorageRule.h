// Where a script may use stages that store an array. The checker decides this, so that no optimisation can change it.
#pragma once

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// Fails unless arrays can be stored here. `what` is the subject of the message.
void requireStorage(const Context& cx, std::string_view what);

/// Marks a filter's result if it stands where nothing can be stored.
Value markFiltered(Context& cx, const Value& result);
/// Passes such a mark on from any of the sources to the arrays that were made from them.
Value inheritMark(const Values& sources, const Value& result);
/// Fails if the value has such a mark, because it is about to be indexed or returned.
void requireStored(const Context& cx, const Value& value);

}  // namespace pipec::checker
