// Text that the caller holds as codes into a dictionary. A script sees only the text, but the library may use the
// codes.
#pragma once

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

bool hasCodes(const Context& cx, const std::string& input);

/// An input's type, with a code in place of each text that `Layouts::codedInputs` lists.
Type withCodes(const Context& cx, const std::string& input, Type type);

/// From the value of such an input to that of its declared type. Declares an input for each dictionary.
Value decoded(Context& cx, const std::string& input, const Value& value, const Type& declared);

/// Whether its items, or some of their fields, are known to be entries of a dictionary.
bool isCoded(const Context& cx, const Array& array);

/// `__where_coded(xs, model, f)`: `xs`, whose items have the fields of `model`'s. Each field that is coded in `model`
/// becomes `f(field, codes, dictionary)`, of which all are arrays.
Value whereCoded(Context& cx, const Values& x);

}  // namespace pipec::checker
