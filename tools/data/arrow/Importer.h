// From Arrow's arrays to values. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <map>
#include <vector>

#include "tools/data/arrow/Field.h"
#include "tools/data/values/Codebook.h"
#include "tools/data/values/Layout.h"

namespace pipec::data::arrow {

/// How a table's columns make an array's items.
struct Selection {
  enum class Role : uint8_t {
    Named,    ///< They are a record's fields, by name at any depth.
    InOrder,  ///< They are its fields, in order at any depth.
    Item,     ///< The only one is the items.
    Row,      ///< They are the scalars of a row.
  };

  Role role;
  std::vector<int> columns;  ///< In ascending order.
};

/// `name` picks a column for items that take only one.
Selection select(const Field& table, const Layout& item, const std::string& name);

/// By the leaf of a scalar that stands for a text, whose column must be coded.
using Codebooks = std::map<size_t, Codebook>;

/// `batch` is a sound array of structs that has just the selected columns. A message counts rows from `firstRow`.
rt::HostValue importBatch(const Layout& array, Selection::Role role, const Field& table, const ArrowArray& batch,
                          int64_t firstRow, Codebooks& codebooks);

/// The same for one array of any type, whose rows a message counts from 0.
rt::HostValue importColumn(const Layout& array, const Field& field, const ArrowArray& column);

}  // namespace pipec::data::arrow
