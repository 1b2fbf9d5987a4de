#include "compiler/codegen/sort/Items.h"

namespace pipec::codegen {

FieldArrays operator+(const FieldArrays& table, Operand items) {
  FieldArrays rest;
  for (const Pointer field : table.fields) rest.fields.push_back(field + items);
  return rest;
}

FieldArrays select(Value condition, const FieldArrays& then, const FieldArrays& otherwise) {
  FieldArrays chosen;
  for (size_t i = 0; i < then.fields.size(); ++i)
    chosen.fields.push_back(select(condition, then.fields[i], otherwise.fields[i]));
  return chosen;
}

InputItems InputItems::dense(const FieldArrays& table) {
  InputItems source{table, {}};
  for (const Pointer field : table.fields) source.strides.push_back(field.k->i64(bytesOf(field.item)));
  return source;
}

Value InputItems::isDense() const {
  Value all = strides[0].k->boolean(true);
  for (size_t i = 0; i < strides.size(); ++i) all = all & (strides[i] == bytesOf(table.fields[i].item));
  return all;
}

InputItems InputItems::after(Value items) const {
  InputItems rest = *this;
  for (size_t i = 0; i < strides.size(); ++i) {
    Pointer& field = rest.table.fields[i];
    field = (field.as(Scalar::U8) + (items.to(Scalar::I64) * strides[i])).as(field.item);
  }
  return rest;
}

Values InputItems::get(Value index, Access access) const {
  const InputItems rest = after(index);
  Values item;
  for (const Pointer field : rest.table.fields) item.push_back(field.k->load(field, access));
  return item;
}

InputItems select(Value condition, const InputItems& then, const InputItems& otherwise) {
  return {select(condition, then.table, otherwise.table), select(condition, then.strides, otherwise.strides)};
}

Order Order::inRow(Value row) const {
  Order order = *this;
  order.row_ = {row};
  return order;
}

std::optional<size_t> Order::fieldThatIsKey() const {
  for (size_t i = 0; i < sort_.fields().size(); ++i) {
    if (sort_.order.params[i] == sort_.order.results[0]) return i;
  }
  return std::nullopt;
}

Values Order::blank() const {
  Values item;
  for (const ir::Value column : sort_.fields())
    item.push_back(scope_.emitter().constant(scope_.module().scalarOf(column), 0));
  return item;
}

Value Order::less(Value real, const Values& left, const Values& right) const {
  if (isByKey()) {
    const Value leftKey = key(left);
    return real & (leftKey < key(right));
  }
  Emitter& k = scope_.emitter();
  const auto compare = [&] { return scope_.apply(sort_.order, join(join(left, right), row_)); };
  if (ir::effectsOf(sort_.order.body).speculatable()) return real & compare()[0];
  return k.choose(real, compare, [&] { return Values{k.boolean(false)}; })[0];
}

}  // namespace pipec::codegen
