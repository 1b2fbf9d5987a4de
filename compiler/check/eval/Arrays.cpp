#include "compiler/check/eval/Arrays.h"

#include <algorithm>
#include <set>

#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Suggestions.h"
#include "compiler/ir/Uniform.h"
#include "compiler/limits/Limits.h"

namespace pipec::checker {
namespace {

void checkSameLength(Context& cx, ir::Value a, ir::Value b) {
  cx.check(cx.builder.compute(ir::Op::Eq, {a, b}), "the arrays have different lengths, {} and {}", {a, b});
}

/// One of the candidates, by position.
ir::Value pick(Context& cx, const ir::Values& candidates, ir::Value position) {
  ir::Builder& b = cx.builder;
  if (llvm::all_equal(candidates)) return candidates[0];
  ir::LookupTable table{cx.module.scalarOf(candidates[0])};
  for (const ir::Value candidate : candidates) {
    const auto word = cx.module.constantOf(candidate);
    if (word && cx.module.typeOf(candidate).isScalar()) table.entries.push_back(*word);
  }
  if (table.entries.size() == candidates.size()) return b.lookup(std::move(table), position);

  ir::Value picked = candidates[0];
  for (int64_t i = 1; i < std::ssize(candidates); ++i) {
    picked = b.select(b.compute(ir::Op::Eq, {position, b.integer(i)}), candidates[i], picked);
  }
  return picked;
}

/// The array of one field of the innermost items. The lengths of the rows around them come first among the columns.
Array projectField(const Array& array, size_t field) {
  Array projected{.length = array.length};
  const Type* from = &array.type;
  Type* to = &projected.type;
  for (; from->isArray(); from = &from->item(), to = &to->parts.front()) {
    *to = Type::arrayOf({});
  }
  *to = from->parts[field];
  auto column = array.columns.begin();
  for (const Type* row = &array.type.item(); row->isArray(); row = &row->item()) projected.columns.push_back(*column++);
  for (size_t i = 0; i < field; ++i) column += std::ptrdiff_t(leafCount(from->parts[i]));
  projected.columns.insert(projected.columns.end(), column, column + std::ptrdiff_t(leafCount(*to)));
  return projected;
}

/// Rows that provably have one length get that very value, so that they are seen to be as long as each other.
void appendItem(Context& cx, const Type& item, const Array& array, ir::Value position, ir::Values& leaves) {
  if (item.hasFields()) {
    for (const Type& field : item.parts) appendItem(cx, field, array, position, leaves);
    return;
  }
  const size_t end = leaves.size() + leafCount(item);
  if (const ir::Value width = item.isArray() ? uniformItem(cx.builder, array.columns[leaves.size()]) : ir::Value{}) {
    leaves.push_back(width);
  }
  while (leaves.size() < end) leaves.push_back(cx.builder.at(array.columns[leaves.size()], position));
}

/// The view that gives a column its items. A row has been fetched already, so the rest of that code does not count.
ir::Value sourceOf(const ir::Module& module, ir::Value column) {
  const auto* at = module.definedBy<ir::At>(column);
  if (!at) return column;
  limits::spend(limits::cost::kObject);
  const ir::Value rows = sourceOf(module, at->view);
  const auto* map = module.definedBy<ir::Map>(rows);
  return map ? sourceOf(module, map->body.results[module.positionOf(rows)]) : column;
}

Value eachField(Context& cx, const Values& operands, const Type& shape, const Operation& operation) {
  std::vector<Values> byField(shape.parts.size(), operands);
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto* fields = operands[i].as<Fields>();
    if (!fields) continue;
    const auto match = matchFields(shape, operands[i].type());
    if (!match) cx.fail(kNoCommonType, shape, operands[i].type());
    for (size_t field = 0; field < byField.size(); ++field) byField[field][i] = fields->values[(*match)[field]];
  }
  Fields result{.names = shape.names};
  for (const Values& parts : byField) result.values.push_back(operation(parts));
  return result;
}

}  // namespace

Array makeView(Context& cx, ir::Value length, const ItemSource& item) {
  const auto nested = cx.inside(Construct::Callback);
  Type itemType;
  ir::Values columns = cx.builder.map(length, [&](ir::Value position) {
    const Value value = settle(cx, item(position));
    itemType = value.type();
    if (arrayDepth(itemType) >= limits::kArrayDepth) cx.fail(kTypeTooDeep, "arrays", limits::kArrayDepth);
    return flatten(value);
  });
  return {Type::arrayOf(std::move(itemType)), length, std::move(columns)};
}

Array readOnce(Context& cx, const Array& array) {
  ir::Region body = cx.builder.overPositions([&](ir::Value i) { return cx.builder.at(array.columns, i); });
  return {Type::arrayOf(array.type.item()), array.length,
          cx.builder.emit(ir::Map{array.length, std::move(body), /*once=*/true})};
}

Value itemAt(Context& cx, const Array& array, ir::Value position) {
  if (array.columns.empty()) return zeroOf(cx, settled(array.type.item()));
  ir::Values leaves;
  appendItem(cx, array.type.item(), array, position, leaves);
  return unflatten(array.type.item(), leaves);
}

bool isFiltered(const Context& cx, const Array& array) {
  return cx.module.definedBy<ir::Pass>(array.length) != nullptr;
}

bool isSized(const Context& cx, const Array& array) {
  std::set<ir::Value> seen;
  for (ir::Values unread{array.length}; !unread.empty();) {
    const ir::Value value = unread.pop_back_val();
    if (!seen.insert(value).second || cx.module.constantOf(value) || cx.module.definedBy<ir::Input>(value)) continue;
    const auto* node = cx.module.definedBy<ir::Compute>(value);
    if (!node || isFloat(cx.module.scalarOf(value))) return false;
    unread.append(node->operands);
  }
  return true;
}

Reading readingOf(const Context& cx, const Array& array) {
  std::set<const ir::Stmt*> seen;
  Reading reading;
  for (ir::Values unread = array.columns; reading.isHarmless && !unread.empty();) {
    const ir::Value column = sourceOf(cx.module, unread.pop_back_val());
    const ir::Stmt* source = cx.module.definitionOf(column);
    reading.loads |= cx.module.typeOf(column).stored;
    if (cx.module.typeOf(column).stored || !seen.insert(source).second) continue;
    if (const ir::Values* choice = cx.module.operandsOf(column, ir::Op::Select)) {
      unread.append({(*choice)[1], (*choice)[2]});
      continue;
    }
    if (!source || !(source->is<ir::Map>() || source->is<ir::At>())) return {.isHarmless = false};
    ir::walk({source}, [&](const ir::Stmt& stmt) {
      if (const auto* at = stmt.as<ir::At>()) unread.push_back(at->view);
      limits::spend(limits::cost::kObject);
      reading.loads |= stmt.is<ir::Load>() || stmt.is<ir::Lookup>();
      reading.isHarmless &= !stmt.is<ir::Check>() && !stmt.effects.loops && !stmt.effects.passes;
    });
  }
  return reading;
}

Array emptyArray(Context& cx) { return {Type::arrayOf({}), cx.builder.integer(0)}; }

Array listArray(Context& cx, const Values& items) {
  const Type type = items[0].type();
  std::vector<ir::Values> byLeaf(leafCount(type));
  for (const Value& item : items) {
    const ir::Values leaves = flatten(item);
    for (size_t i = 0; i < leaves.size(); ++i) byLeaf[i].push_back(leaves[i]);
  }
  return makeView(cx, cx.builder.integer(std::ssize(items)), [&](ir::Value position) {
    ir::Values leaves;
    for (const ir::Values& candidates : byLeaf) leaves.push_back(pick(cx, candidates, position));
    return unflatten(type, leaves);
  });
}

Array textArray(Context& cx, const std::string& bytes) {
  ir::LookupTable table{Scalar::U8};
  for (const unsigned char byte : bytes) table.entries.push_back(byte);
  if (bytes.empty()) table.entries.push_back(0);
  Array text = makeView(cx, cx.builder.integer(std::ssize(bytes)),
                        [&](ir::Value position) { return cx.typed(cx.builder.lookup(std::move(table), position)); });
  text.type = Type::str();
  text.spelling = &bytes;
  return text;
}

Value flattenRows(Context& cx, const Array& rows) {
  const ir::Values& columns = rows.columns;
  const ir::Values flat = cx.builder.emit(ir::Flatten{rows.length, columns[0], {columns.begin() + 1, columns.end()}});
  // Offsets are read only to be stored, which for that many rows runs out of memory, provided that this does not wrap.
  const ir::Value count = cx.builder.compute(ir::Op::Min, {rows.length, cx.builder.integer(INT64_MAX - 1)});
  const ir::Value bounds = cx.builder.compute(ir::Op::Add, {count, cx.builder.integer(1)});
  return Fields{{Array{Type::arrayOf(Type::of(Scalar::I64)), bounds, {flat[1]}},
                 Array{Type::arrayOf(rows.type.item().item()), flat[0], {flat.begin() + 2, flat.end()}}}};
}

Value zip(Context& cx, const Values& arrays) {
  Type item{Type::Kind::Tuple};
  Array zipped{.length = requireArray(cx, arrays[0]).length};
  for (const Value& value : arrays) {
    checkSameLength(cx, zipped.length, requireArray(cx, value).length);
    const Value closed = settle(cx, value);
    item.parts.push_back(closed.get<Array>().type.item());
    zipped.columns = ir::join(std::move(zipped.columns), closed.get<Array>().columns);
  }
  requireFewFields(cx, item, limits::kTypeFields);
  zipped.type = Type::arrayOf(std::move(item));
  return zipped;
}

Value fieldOf(const Context& cx, const Value& value, std::string_view name) {
  if (const auto* fields = value.as<Fields>()) {
    if (const auto field = findField(fields->names, fields->values.size(), name)) return fields->values[*field];
  } else if (const auto* array = value.as<Array>()) {
    const Type* owner = &array->type;
    while (owner->isArray()) owner = &owner->item();
    if (const auto field = findField(*owner, name)) return projectField(*array, *field);
  }
  failOnField(cx, value.type(), name);
}

Value unzip(const Context& cx, const Array& array) {
  const Type& item = array.type.item();
  if (!item.hasFields()) cx.fail(kWrongKind, "an array of tuples or records", array.type);
  Fields fields{.names = item.names};
  for (size_t i = 0; i < item.parts.size(); ++i) fields.values.push_back(projectField(array, i));
  return fields;
}

Value eachItem(Context& cx, const Values& operands, const std::function<bool(const Array&)>& spreads,
               const Operation& operation) {
  std::vector<size_t> spread;
  ir::Value length;
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto* array = operands[i].as<Array>();
    if (!array || !spreads(*array)) continue;
    spread.push_back(i);
    if (!length) length = array->length;
    checkSameLength(cx, length, array->length);
  }
  return makeView(cx, length, [&](ir::Value position) {
    Values items = operands;
    for (const size_t i : spread) items[i] = itemAt(cx, operands[i].get<Array>(), position);
    return operation(items);
  });
}

Value eachScalar(Context& cx, const Values& operands, const Operation& operation) {
  limits::spend(limits::cost::kStep);
  const auto recurse = [&](const Values& parts) { return eachScalar(cx, parts, operation); };
  if (std::ranges::any_of(operands, &Value::as<Array>)) {
    return eachItem(cx, operands, [](const Array&) { return true; }, recurse);
  }
  if (const auto fields = std::ranges::find_if(operands, &Value::as<Fields>); fields != operands.end()) {
    return eachField(cx, operands, fields->type(), recurse);
  }
  for (const Value& operand : operands) {
    if (operand.isNothing()) cx.fail(kNoValue);
    if (!operand.type().isNumber()) cx.fail(kWrongKind, "a number", operand.type());
  }
  return operation(operands);
}

}  // namespace pipec::checker
