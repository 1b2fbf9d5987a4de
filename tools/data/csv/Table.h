#pragma once

#include <string>
#include <vector>

#include "tools/data/values/Layout.h"

namespace pipec::data::csv {

/// A type seen as rows of cells.
struct Table {
  /// Refuses a type that is no table. `name` heads a column that has no name of its own. `root` must outlive the table.
  Table(const Layout& root, const std::string& name);

  /// Whether each row is an array, and all its cells belong to the only column.
  bool isMatrix() const { return row.type.kind == rt::Type::Kind::Array; }

  const Layout& row;
  std::vector<const Layout*> columns;  ///< Each a scalar or text.
  std::vector<std::string> names;      ///< Of nested fields, joined by dots.
};

}  // namespace pipec::data::csv
