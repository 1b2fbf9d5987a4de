// What the library's sorts are made of: keys packed into words, and the IR's two sorts.
#pragma once

#include "compiler/check/eval/Context.h"

namespace pipec::checker {

/// The bits of a number, as the unsigned integer of its size.
Value bitsOf(Context& cx, const Typed& number);

/// Joins `bool`s and unsigned integers into as few words as hold them whole, the first field in the highest bits. The
/// result is one word, or a pair of all the earlier words, in this same form, and the last one.
Value packWords(Context& cx, const Value& fields);

/// Whether a sort can afford to call `key` whenever it looks at one of the items, which hold no array.
bool isCheapKey(Context& cx, const Array& items, const Value& key);

/// Sorts items that hold no array. `order` gives an item's word, which must be cheap, or compares two items.
Value sort(Context& cx, const Array& items, const Value& order, ir::Sort::By by, std::optional<uint32_t> site);

/// Merges two sorted arrays of one type, of `length` items in all, which hold no array. Only for the top level.
Value merge(Context& cx, const Array& first, const Array& second, ir::Value length, const Value& less);

/// 1 if the comparator of these flat items is plainly `key(a) < key(b)` for some number, -1 if it is the reverse, or
/// else 0.
Value directionOf(Context& cx, const Array& items, const Value& less);
/// That key of an item.
Value keyComparedBy(Context& cx, const Value& less, const Value& item);

}  // namespace pipec::checker
