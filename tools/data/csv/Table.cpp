#include "tools/data/csv/Table.h"

#include "tools/data/files/Refusal.h"
#include "tools/data/values/Names.h"

namespace pipec::data::csv {
namespace {

/// Returns false if `part` holds an array.
bool addColumns(Table& table, const Layout& part, const std::string& name) {
  if (part.isScalar() || part.isText()) {
    table.names.push_back(name.empty() ? fieldNameOf("", table.columns.size()) : name);
    table.columns.push_back(&part);
    return true;
  }
  if (part.isArray()) return false;
  for (size_t i = 0; i < part.parts.size(); ++i) {
    std::string own = part.isRecord() ? part.type.names[i] : name.empty() ? "" : std::to_string(i);
    if (!addColumns(table, part.parts[i], name.empty() ? own : name + '.' + own)) return false;
  }
  return true;
}

}  // namespace

Table::Table(const Layout& root, const std::string& name)
    : row(root.type.kind == rt::Type::Kind::Array ? root.parts[0] : root) {
  const Layout& item = isMatrix() ? row.parts[0] : row;
  bool isCell = item.isScalar() || item.isText();
  bool fits = (!isMatrix() || item.isScalar()) && addColumns(*this, item, isCell ? name : "");
  if (!fits || columns.empty()) {
    refuse("`{}` is not a table, whose rows are records or tuples without arrays, or arrays of numbers",
           toString(root.type));
  }
}

}  // namespace pipec::data::csv
