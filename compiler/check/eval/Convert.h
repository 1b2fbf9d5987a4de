// Changing a value's type: implicitly, by annotation, and by cast.
#pragma once

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// Changes the value to a type of the same structure, which may be open only where the value has a literal. Only a
/// literal that does not fit is refused.
Value convert(Context& cx, const Value& value, const Type& type);
/// As an annotation or an assignment does. Only this takes a type that has lengths, and checks them.
Value coerce(Context& cx, const Value& value, const Type& type);
/// Of a number, item by item and field by field.
Value cast(Context& cx, const Value& value, Scalar type);
Value cast(Context& cx, const Value& value, Time time);

/// Fails unless values of the type can exist at run time.
void requireData(const Context& cx, const Type& type);
/// Gives literals their default types. The value must be data.
Value settle(Context& cx, const Value& value);
/// Fails if there is none.
Type requireCommonType(const Context& cx, const Values& values, Bools bools = Bools::Apart);
/// Converts all to their common type, with `expected` deciding the type of literals alone.
Values meet(Context& cx, const Values& values, Bools bools = Bools::Apart, const Type* expected = nullptr);

/// Stands where only the type matters. Its arrays are empty.
Value zeroOf(Context& cx, const Type& type);

ir::Value requireBool(Context& cx, const Value& value);
/// Accepts any integer type, and turns a whole float literal into an integer literal.
Value requireInteger(const Context& cx, const Value& value);
const Array& requireArray(const Context& cx, const Value& value);
void requireFewFields(const Context& cx, const Type& type, size_t limit);

}  // namespace pipec::checker
