// Several files as one array. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <functional>
#include <vector>

#include "tools/data/FileName.h"
#include "tools/data/values/TypedValue.h"
#include "tools/data/values/ValueReader.h"

namespace pipec::data {

/// The type must outlive the reader.
using PartOpener = std::function<std::unique_ptr<ValueReader>(const rt::Type& type, const FileName& file)>;

/// The files' items end to end, with one file open at a time. A folder called `year=2024` gives that value to the field
/// `year` in all the files under it. The type must outlive the reader.
std::unique_ptr<ValueReader> joinFiles(const rt::Type& type, std::vector<FileName> files, PartOpener open);

/// The same, as a type that holds what `load` finds in each file.
TypedValue loadFiles(const std::vector<FileName>& files, const std::function<TypedValue(const FileName&)>& load,
                     const PartOpener& open);

}  // namespace pipec::data
