// The part of a value that is worth printing at a prompt, so that no more than that is computed.
#pragma once

#include <string_view>

namespace pipec::checker {

struct Context;
class Value;

/// In a preview, each array is a record of its true length and then some of its items, under one of two names.
constexpr std::string_view kPreviewLength = "__length";
/// All the items, or as many from the start as from the end.
constexpr std::string_view kPreviewItems = "__items";
/// The first bytes of a `str`. Inside an array they fill a tuple of `u64`, which compiles far faster than rows do.
constexpr std::string_view kPreviewText = "__text";

/// Where arrays nest deeper than an output's may, the items are a tuple of the first few, padded with zeros.
Value preview(Context& cx, const Value& value);

}  // namespace pipec::checker
