// Arrays that take no storage: views, literals, and the spreading of scalar code over items and fields.
#pragma once

#include <functional>

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

using ItemSource = std::function<Value(ir::Value position)>;
using Operation = std::function<Value(const Values& operands)>;

Array makeView(Context& cx, ir::Value length, const ItemSource& item);
/// The same items, from memory that will not be read again soon.
Array readOnce(Context& cx, const Array& array);
/// Nothing checks the position.
Value itemAt(Context& cx, const Array& array, ir::Value position);

/// Whether it is as long as what a pass counted, as a filter's result and its maps are. A pass that reads such an
/// array in order fuses with the filter, while any other reader makes that store its items.
bool isFiltered(const Context& cx, const Array& array);

/// Whether its length plainly follows from those of the inputs, so that a branch on it needs no wait.
bool isSized(const Context& cx, const Array& array);

/// What reading an array involves.
struct Reading {
  bool isHarmless = true;  ///< At any position, even one that does not exist, it can neither fail nor take long.
  bool loads = false;      ///< Of a harmless one.
};

Reading readingOf(const Context& cx, const Array& array);

/// `[]`, whose item type is open.
Array emptyArray(Context& cx);
/// The items share one closed type.
Array listArray(Context& cx, const Values& items);
/// `bytes` must outlive the result.
Array textArray(Context& cx, const std::string& bytes);

/// A tuple of the rows' offsets and all their items. Only for the top level.
Value flattenRows(Context& cx, const Array& rows);

Value zip(Context& cx, const Values& arrays);
/// A field of a tuple or record, or the array of that field at any depth.
Value fieldOf(const Context& cx, const Value& value, std::string_view name);
Value unzip(const Context& cx, const Array& array);

/// Applies the operation to the items of the operands that `spreads` holds for, with the others repeated.
Value eachItem(Context& cx, const Values& operands, const std::function<bool(const Array&)>& spreads,
               const Operation& operation);
/// Applies the operation to numbers, item by item and then field by field, at any depth.
Value eachScalar(Context& cx, const Values& operands, const Operation& operation);

}  // namespace pipec::checker
