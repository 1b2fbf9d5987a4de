#include "compiler/ir/Linear.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/Passes.h"
#include "compiler/passes/lift/Extents.h"
#include "compiler/passes/lift/FlatRows.h"
#include "compiler/passes/lift/Lift.h"
#include "compiler/passes/lift/Lifted.h"
#include "compiler/passes/lift/Teams.h"
#include "runtime/plan/Plan.h"
#include "runtime/values/Excerpt.h"

namespace pipec::passes {

using namespace ir;
using namespace lift;

namespace {

/// The whole of the line that is being rewritten.
rt::Site siteOf(const Module& module, std::string message) {
  const SourceLine& line = module.lines[module.origin.index];
  std::string text = shownPartOf(line.text, 1);
  return {line.file, line.number, 1, static_cast<uint32_t>(text.size()), std::move(text), std::move(message)};
}

Values asOneMap(ViewReader& reader, Builder& b, Value length, const Values& views) {
  return b.map(length, [&](Value index) {
    Values fields;
    for (const Value view : views) fields.push_back(reader.read(view, index));
    return fields;
  });
}

/// A body that yields the views of a row's items, which are one map's.
Region rowsOf(Builder& b, const Flatten& node) {
  return withoutDeadCode(b.module(), b.overPositions([&](Value row) {
    ViewReader reader(b);
    const Value length = reader.read(node.lengths, row);
    Values parts;
    for (const Value column : node.columns) parts.push_back(reader.read(column, row));
    return asOneMap(reader, b, length, parts);
  }));
}

/// Gives a body of that kind again after a step that may part its views, or make them a choice of views.
Region keptAsOneMap(Builder& b, Region body, const std::function<Region(const Region&)>& step) {
  const Module& module = b.module();
  body.results = join({module.definedBy<Map>(body.results[0])->length}, body.results);
  Region next = step(body);
  const Values views(next.results.begin() + 1, next.results.end());
  if (module.definedBy<Map>(views[0]) && module.definitionOf(views[0])->results == views)
    return {std::move(next.params), std::move(next.body), views};
  return withoutDeadCode(b.module(), b.overPositions([&](Value row) {
    ViewReader reader(b);
    const Values parts = reader.apply(next, {row});
    return asOneMap(reader, b, parts[0], {parts.begin() + 1, parts.end()});
  }));
}

/// The number of items, and a view of where each row starts.
Values outlineOf(Builder& b, const FlatRows& flat) {
  b.check(flat.lengths().fits, siteOf(b.module(), "the rows have more items than an array can have"), {});
  return {b.select(flat.lengths().fits, flat.lengths().total, b.integer(0)), flat.offsets()};
}

/// The outline, and views over flat positions.
Values asViews(Builder& b, Value rows, const Region& body) {
  const Stmt& row = *b.module().definitionOf(body.results[0]);
  const Map& items = *row.as<Map>();
  const FlatRows flat({b, rows, body.params[0], body.body}, items.length, row);
  const Values outline = outlineOf(b, flat);
  const Region all =
      flat.overItems(row.inputs, [&](const Item& item) { return item.scope.apply(items.body, {item.index}); });
  return join(outline, b.emit(Map{outline[0], all}));
}

/// Whether neighbouring positions of the body load items that lie far apart, as those of a column do.
bool walksAcross(const Module& module, const Region& body) {
  const Value position = body.params[0];
  const auto stepOf = [&](Value index) {
    return linearize(module, index, [&](Value v) { return v > position; }).factors;
  };
  const auto isFar = [&](const std::pair<const Value, int64_t>& term) {
    const Values* factors = module.operandsOf(term.first, Op::Mul);
    return factors ? std::ranges::any_of(*factors, [&](Value factor) { return stepOf(factor).contains(position); })
                   : term.first == position && std::abs(term.second) > tuning::kShortRow;
  };
  return std::ranges::any_of(body.body, [&](const Stmt* stmt) {
    return stmt->is<Load>() && std::ranges::any_of(stepOf(stmt->as<Load>()->index), isFar);
  });
}

/// Rows without passes are best stored row by row where each flat position would have to find its row.
bool gainsByRows(Builder& b, Value rows, const Region& body, const RowLengths& lengths) {
  const Module& module = b.module();
  const Region& item = module.definedBy<Map>(body.results[0])->body;
  const Effects effects = effectsOf(item.body);
  if (!lengths.width || module.boundsOf(lengths.width).most <= tuning::kShortRow || effects.passes || effects.loops ||
      walksAcross(module, item))
    return false;
  const Region& flat = module.definedBy<Map>(asViews(b, rows, body).back())->body;
  return std::ranges::any_of(flat.body, [&](const Stmt* stmt) {
    return stmt->is<Compute>() && stmt->as<Compute>()->op == Op::FloorDiv && stmt->operands[0] == flat.params[0];
  });
}

/// Whether each item would have to find its row in the marks, and is straight code.
bool gainsByExpanding(const Stmt& items, const RowLengths& lengths) {
  const Effects effects = effectsOf(items.as<Map>()->body.body);
  return !lengths.width && !lengths.start && !effects.passes && !effects.loops;
}

/// The outline, and buffers that a shared pass in each row fills. Of the tables, that needs only where the rows start.
Values expanded(Builder& b, Value rows, const Region& body) {
  const Stmt& items = *b.module().definitionOf(body.results[0]);
  const FlatRows flat({b, rows, body.params[0], body.body}, items.as<Map>()->length, items);
  const Values outline = outlineOf(b, flat);
  const Captures captures = flat.capture(join(items.inputs, items.regions[0]->results));
  Region stores = b.overPositions([&](Value number) {
    ViewReader row(b);
    captures.bindIn(row, b, number);
    const Value start = flat.startOf(row);
    Region each = b.overPositions([&](Value index) {
      Values buffers;
      for (const Value item : row.apply(items.as<Map>()->body, {index})) {
        buffers.append(b.emit(Store{
            .index = b.compute(Op::Add, {index, start}), .item = item, .guard = b.boolean(true), .slots = outline[0]}));
      }
      return buffers;
    });
    return b.emit(Pass{row.mapped(items.as<Map>()->length), std::move(each), Pass::Sharing{start}});
  });
  const Value count = b.select(flat.lengths().fits, rows, b.integer(0));
  return join(outline, b.emit(Pass{count, withoutDeadCode(b.module(), std::move(stores))}));
}

/// Teams run each row's own checks, so rows of one width need no pass for those.
std::optional<FlatRows> layOutForTeams(Builder& b, Value rows, const Region& body) {
  const Stmt& row = *b.module().definitionOf(body.results[0]);
  const Value length = row.as<Map>()->length;
  Block light = lightPartOf(body);
  const RowCode checked(b, rows, body.params[0], light);
  if (!checked.defines(length) && RowCode(b, rows, body.params[0], body.body).defines(length)) return std::nullopt;
  light = neededFor(light, {length}, [](const Stmt&) { return false; });
  const FlatRows unchecked({b, rows, body.params[0], light}, length, row);
  return unchecked.lengths().width ? unchecked : FlatRows(checked, length, row);
}

/// The outline, and buffers that teams fill row by row.
std::optional<Values> asBuffers(Builder& b, Value rows, const Region& body) {
  const std::optional<FlatRows> flat = layOutForTeams(b, rows, body);
  if (flat && !effectsOf(body.body).passes &&
      gainsByExpanding(*b.module().definitionOf(body.results[0]), flat->lengths()))
    return expanded(b, rows, body);
  if (!flat || (!effectsOf(body.body).passes && !gainsByRows(b, rows, body, flat->lengths()))) return std::nullopt;
  const Values outline = outlineOf(b, *flat);
  const Region stores = b.overPositions([&](Value row) {
    ViewReader reader(b);
    const Values views = reader.apply(body, {row});
    const Value start =
        flat->lengths().width ? b.compute(Op::Mul, {row, flat->lengths().width}) : reader.read(outline[1], row);
    return storeRow(reader, b, views, reader.mapped(flat->lengths().length), start, outline[0]);
  });
  const std::optional<Values> buffers = emitByTeams(b, rows, withPassesExposed(b, stores), [&] {
    const Values views = asViews(b, rows, withEachStageLifted(b, rows, body));
    return b.pass(outline[0], [&](Value position) {
      ViewReader reader(b);
      Values items;
      for (const Value view : llvm::drop_begin(views, outline.size())) items.push_back(reader.read(view, position));
      return b.store(position, items);
    });
  });
  return buffers ? std::optional(join(outline, *buffers)) : std::nullopt;
}

/// Emits the checks that are the same for all rows, as that of two widths is, and gives the body without them.
Region withoutCommonChecks(Builder& b, Value rows, Region body) {
  const RowCode code(b, rows, body.params[0], body.body);
  std::erase_if(body.body, [&](const Stmt* stmt) {
    const auto* check = stmt->as<Check>();
    if (!check || std::ranges::any_of(stmt->inputs, [&](Value input) { return code.defines(input); })) return false;
    const Value isEmpty = b.compute(Op::Le, {rows, b.integer(0)});
    b.emit(Check{b.compute(Op::Or, {isEmpty, check->condition}), check->site, check->values});
    return true;
  });
  return body;
}

}  // namespace

Values flattenRows(Builder& builder, const Flatten& node, bool isStored, const Hoister& hoist) {
  const Region body = keptAsOneMap(builder, rowsOf(builder, node), [&](const Region& read) {
    Region rest = hoist ? hoist(node.rows, read) : hoistInvariants(builder, node.rows, read);
    rest = withoutCommonChecks(builder, node.rows, std::move(rest));
    return hoist ? withLeadingLoopsLifted(builder, node.rows, rest) : rest;
  });
  const bool holdsScalars =
      std::ranges::all_of(builder.module().typesOf(body.results), [](Type type) { return type.rank == 1; });
  const std::optional<Values> stored = isStored && holdsScalars ? asBuffers(builder, node.rows, body) : std::nullopt;
  if (stored) return *stored;
  const auto lift = [&](const Region& rows) { return liftRows(builder, node.rows, rows); };
  return asViews(builder, node.rows, hoist ? keptAsOneMap(builder, body, lift) : body);
}

}  // namespace pipec::passes
