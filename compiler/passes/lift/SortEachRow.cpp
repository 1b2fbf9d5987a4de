// A sort in each row becomes one sort that keeps the rows apart, and reads their items where they are.
#include "compiler/passes/lift/Lifted.h"

namespace pipec::passes::lift {

using namespace ir;

Replacement sortEachRow(const FlatRows& flat, const Stmt& stmt) {
  Builder& b = flat.code().builder();
  const Sort& sort = *stmt.as<Sort>();
  const Captures forItems = flat.code().capture(sort.columns);
  const Captures forOrder = flat.code().capture(capturedBy(sort.order));
  const Value offsets = flat.offsets();
  const Type index{Scalar::I64};

  Sort::Rows rows{flat.code().rows(), flat.lengths().longest};
  rows.start = b.region({index}, [&](const Values& row) { return Values{ViewReader(b).read(offsets, row[0])}; });
  rows.item = b.region({index, index}, [&](const Values& place) {
    ViewReader row(b);
    forItems.bindIn(row, b, place[0]);
    Values fields;
    for (const Value column : sort.columns) fields.push_back(row.read(row.mapped(column), place[1]));
    return fields;
  });
  std::vector<Type> params = b.module().typesOf(sort.order.params);
  params.push_back(index);
  Region order = b.region(params, [&](const Values& arguments) {
    ViewReader row(b);
    forOrder.bindIn(row, b, arguments.back());
    return row.apply(sort.order, arguments);
  });
  const Values sorted = b.emit(Sort{sort.by, flat.lengths().total, {}, std::move(order), std::move(rows), sort.site});

  return [=](ViewReader& row) {
    flat.adoptLength(row);
    Values parts;
    for (const Value buffer : sorted) parts.push_back(flat.partOf(row, buffer));
    return parts;
  };
}

}  // namespace pipec::passes::lift
