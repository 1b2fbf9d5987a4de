#include "compiler/check/eval/Codes.h"

#include <algorithm>
#include <stdexcept>

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Stored.h"
#include "compiler/ir/Rewriter.h"

namespace pipec::checker {
namespace {

std::optional<Scalar> codeTypeOf(const Context& cx, const std::string& input, size_t leaf) {
  const std::string prefix = fmt::format("{}:{}:", input, leaf);
  for (const std::string& entry : cx.options.layouts.codedInputs) {
    if (!entry.starts_with(prefix)) continue;
    const std::optional<Scalar> type = scalarNamed(entry.substr(prefix.size()));
    if (!type || !isInteger(*type)) throw std::invalid_argument("--coded: `" + entry + "` ends in no integer type");
    return type;
  }
  return std::nullopt;
}

/// Calls `visit` on each coded text among the fields of an input's item, which starts at that leaf.
void visitCoded(const Context& cx, const std::string& input, Type& item, size_t leaf,
                const std::function<void(Type& text, size_t leaf, Scalar code)>& visit) {
  if (const auto code = item.text ? codeTypeOf(cx, input, leaf) : std::nullopt) return visit(item, leaf, *code);
  if (!item.hasFields()) return;
  for (Type& field : item.parts) {
    const size_t leaves = leafCount(field);
    visitCoded(cx, input, field, leaf, visit);
    leaf += leaves;
  }
}

Array declareDictionary(Context& cx, const std::string& input, size_t leaf) {
  const Type type = Type::arrayOf(Type::str());
  cx.module.inputs.push_back({fmt::format("$dictionary{}_{}", leaf, input), toRuntime(type)});
  return load(cx, type, inputLeaves(cx, cx.module.inputs.size() - 1, type)).get<Array>();
}

/// A view that picks the texts of another.
struct Pick {
  const ir::Map* map;
  ir::Value index;
};

/// The way from some texts back to an input's own.
struct Trail {
  std::vector<Pick> picks;
  const Context::Coded* source = nullptr;
};

/// `columns` are those of an array of texts: their lengths and their bytes.
Trail trailOf(const Context& cx, ir::Values columns) {
  Trail trail;
  while (!cx.codedTexts.contains(columns)) {
    const auto* map = cx.module.definedBy<ir::Map>(columns[0]);
    if (!map || map != cx.module.definedBy<ir::Map>(columns[1])) return {};
    const auto readOf = [&](ir::Value column) {
      return cx.module.definedBy<ir::At>(map->body.results[cx.module.positionOf(column)]);
    };
    const ir::At* length = readOf(columns[0]);
    const ir::At* bytes = readOf(columns[1]);
    // Views that are made inside the map have no codes outside it.
    if (!length || !bytes || length->index != bytes->index || !(bytes->view < map->body.params[0])) return {};
    trail.picks.push_back({map, bytes->index});
    columns = {length->view, bytes->view};
  }
  trail.source = &cx.codedTexts.at(columns);
  return trail;
}

Value codesAlong(Context& cx, const Trail& trail, ir::Value length) {
  ir::Builder& b = cx.builder;
  return makeView(cx, length, [&](ir::Value position) {
    for (const auto& [map, index] : trail.picks)
      position = apply(b, {map->body.params, map->body.body, {index}}, {position})[0];
    return cx.typed(b.at(trail.source->codes, position));
  });
}

}  // namespace

bool hasCodes(const Context& cx, const std::string& input) {
  return std::ranges::any_of(cx.options.layouts.codedInputs,
                             [&](const auto& entry) { return entry.starts_with(input + ':'); });
}

Type withCodes(const Context& cx, const std::string& input, Type type) {
  if (!type.isArray()) return type;
  visitCoded(cx, input, type.parts[0], 1, [](Type& text, size_t /*leaf*/, Scalar code) { text = Type::of(code); });
  return type;
}

Value decoded(Context& cx, const std::string& input, const Value& value, const Type& declared) {
  if (!declared.isArray() || !hasCodes(cx, input)) return value;
  ir::Builder& b = cx.builder;
  ir::Values leaves = flatten(value);
  Type type = withoutLengths(declared);
  visitCoded(cx, input, type.parts[0], 1, [&](Type& /*text*/, size_t leaf, Scalar /*code*/) {
    const Array dictionary = declareDictionary(cx, input, leaf);
    const ir::Value codes = b.map(leaves[0], [&](ir::Value position) {
      return ir::Values{b.cast(Scalar::I64, b.at(leaves[leaf], position))};
    })[0];
    const Array texts =
        makeView(cx, leaves[0], [&](ir::Value position) { return itemAt(cx, dictionary, b.at(codes, position)); });
    cx.codedTexts[texts.columns] = {codes, dictionary};
    leaves[leaf] = texts.columns[1];
    leaves.insert(leaves.begin() + static_cast<ptrdiff_t>(leaf), texts.columns[0]);
  });
  return unflatten(type, leaves);
}

bool isCoded(const Context& cx, const Array& array) {
  if (cx.codedTexts.empty() || cx.place.nesting != Nesting::TopLevel) return false;
  const Type& item = array.type.item();
  if (!item.hasFields()) return item.isBytes() && trailOf(cx, array.columns).source;
  const Value fields = unzip(cx, array);
  return std::ranges::any_of(fields.get<Fields>().values,
                             [&](const Value& own) { return isCoded(cx, own.get<Array>()); });
}

Value whereCoded(Context& cx, const Values& x) {
  const auto& items = x[0].get<Array>();
  const auto& model = x[1].get<Array>();
  if (!isCoded(cx, model)) return items;
  if (!model.type.item().hasFields()) {
    const Trail trail = trailOf(cx, model.columns);
    return call(cx, x[2], {items, codesAlong(cx, trail, model.length), trail.source->dictionary});
  }
  const Value fields = unzip(cx, items);
  const Value models = unzip(cx, model);
  Values changed;
  for (const auto [field, like] : llvm::zip(fields.get<Fields>().values, models.get<Fields>().values)) {
    changed.push_back(whereCoded(cx, {field, like, x[2]}));
  }
  Array result = checker::zip(cx, changed).get<Array>();
  result.type.parts[0].kind = items.type.item().kind;
  result.type.parts[0].names = items.type.item().names;
  return result;
}

}  // namespace pipec::checker
