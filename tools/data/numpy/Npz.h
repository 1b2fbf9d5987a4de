// Values in NumPy's .npz archives of named arrays. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <cstdio>
#include <span>

#include "tools/data/files/Disk.h"
#include "tools/data/values/TypedValue.h"

namespace pipec::data {

/// A record, or an array of records, takes an array for each field. Failing that, a value is the array called `name`
/// or the only one, and a tuple takes all the arrays in order.
rt::HostValue readNpz(const rt::Type& type, const std::string& name, const FileBytes& file);

/// A record of all the arrays, or the only one if it was saved without a name.
TypedValue loadNpz(const FileBytes& file);

/// Looks only at the names and types.
void checkFitsNpz(std::span<const NamedValue> values);

/// Each field of a record or tuple becomes an array, and so does any other value.
void writeNpz(std::FILE* file, std::span<const NamedValue> values);

}  // namespace pipec::data
