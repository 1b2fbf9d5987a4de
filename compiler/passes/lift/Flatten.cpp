#include "compiler/passes/Passes.h"
#include "compiler/passes/lift/FlatRows.h"
#include "compiler/passes/lift/Lift.h"
#include "runtime/plan/Plan.h"
#include "runtime/values/Excerpt.h"

namespace pipec::passes {

using namespace ir;

namespace {

/// The whole of the line that is being rewritten.
rt::Site siteOf(const Module& module, std::string message) {
  const SourceLine& line = module.lines[module.origin.index];
  std::string text = shownPartOf(line.text, 1);
  return {line.file, line.number, 1, static_cast<uint32_t>(text.size()), std::move(text), std::move(message)};
}

}  // namespace

Values flattenRows(Builder& builder, const Flatten& node) {
  Module& module = builder.module();
  const Region read = builder.overPositions([&](Value row) {
    ViewReader reader(builder);
    const Value length = reader.read(node.lengths, row);
    Values parts;
    for (const Value column : node.columns) parts.push_back(reader.read(column, row));
    return builder.map(length, [&](Value index) {
      Values fields;
      for (const Value part : parts) fields.push_back(reader.read(part, index));
      return fields;
    });
  });
  const Region body = hoistInvariants(builder, node.rows, withoutDeadCode(module, read));
  const Stmt& row = *module.definitionOf(body.results[0]);
  const Map& items = *row.as<Map>();

  const lift::FlatRows flat({builder, node.rows, body.params[0], body.body}, items.length, row);
  builder.check(flat.lengths().fits, siteOf(module, "the rows have more items than an array can have"), {});
  const Value total = builder.select(flat.lengths().fits, flat.lengths().total, builder.integer(0));
  const Region all =
      flat.overItems(row.inputs, [&](const lift::Item& item) { return item.scope.apply(items.body, {item.index}); });
  return join({total, flat.offsets()}, builder.emit(Map{total, all}));
}

}  // namespace pipec::passes
