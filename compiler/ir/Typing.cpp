#include "compiler/ir/Typing.h"

#include <algorithm>
#include <stdexcept>

namespace pipec::ir {
namespace {

using Types = std::vector<Type>;

constexpr Type kBool{Scalar::Bool};
constexpr Type kIndex{Scalar::I64};

void require(bool holds, std::string_view rule) {
  if (!holds) throw std::logic_error("ill-typed IR: " + std::string(rule));
}

bool inDomain(Domain domain, Scalar type) {
  switch (domain) {
    case Domain::Any: return true;
    case Domain::Numbers: return type != Scalar::Bool;
    case Domain::Integers: return isInteger(type);
    case Domain::Bits: return !isFloat(type);
    case Domain::Floats: return isFloat(type);
  }
  return false;
}

/// The type of a value that is one of two.
Type either(Type a, Type b) {
  require(a.scalar == b.scalar && a.rank == b.rank, "alternatives have one type");
  return {a.scalar, a.rank, a.stored && b.stored};
}

class Typing {
 public:
  explicit Typing(const Module& module) : module_(module) {}

  Types operator()(const Input& n) const { return {n.type}; }

  Types operator()(const Supplied& /*n*/) const { return {kBool}; }

  Types operator()(const Output& n) const {
    require(std::ranges::none_of(module_.typesOf(n.leaves), &Type::isView), "an output holds no views");
    return {};
  }

  Types operator()(const Compute& n) const {
    const OpInfo& info = infoOf(n.op);
    const Types types = module_.typesOf(n.operands);
    const auto rule = [&](bool holds) { require(holds, info.name); };
    rule(std::ssize(types) == info.arity);
    if (n.op == Op::Select) {
      const Type chosen = either(types[1], types[2]);
      rule(types[0] == kBool && chosen.scalar == n.type);
      return {{chosen.scalar, chosen.rank}};
    }
    const Type first = types[0];
    rule(first.isScalar() && inDomain(info.domain, first.scalar));
    const bool shift = n.op == Op::Shl || n.op == Op::Shr;
    for (size_t i = 1; i < types.size(); ++i) rule(types[i] == (shift ? kIndex : first));
    if (n.op == Op::Bitcast) {
      rule(bytesOf(n.type) == bytesOf(first.scalar));
    } else if (n.op == Op::Widen) {
      rule(first.scalar == Scalar::F32 && n.type == Scalar::F64);
    } else if (n.op != Op::Cast) {
      rule(n.type == (isComparison(n.op) ? Scalar::Bool : first.scalar));
    }
    return {{n.type}};
  }

  Types operator()(const Lookup& n) const {
    expect(n.index, kIndex);
    require(n.table < module_.tables.size(), "a lookup reads a table of the module");
    return {{module_.tables[n.table].type}};
  }

  Types operator()(const Check& n) const {
    expect(n.condition, kBool);
    require(allScalars(n.values), "a check reports scalars");
    return {};
  }

  Types operator()(const If& n) const {
    expect(n.condition, kBool);
    Types types = module_.typesOf(n.then.results);
    require(types.size() == n.otherwise.results.size(), "arms yield equally many values");
    for (size_t i = 0; i < types.size(); ++i) types[i] = either(types[i], module_.typeOf(n.otherwise.results[i]));
    return types;
  }

  Types operator()(const Loop& n) const {
    Types state = module_.typesOf(n.body.params);
    require(std::ranges::none_of(state, &Type::isView), "a loop carries no views");
    Types yielded = unstored(n.body.params);
    yielded.insert(yielded.begin(), kBool);
    require(unstored(n.initial) == unstored(n.body.params) && unstored(n.body.results) == yielded,
            "a loop's state keeps its type");
    return state;
  }

  Types operator()(const Map& n) const {
    Types types = overPositions(n.length, n.body);
    for (Type& type : types) type = {type.scalar, static_cast<uint8_t>(type.rank + 1)};
    return types;
  }

  Types operator()(const At& n) const {
    const Type view = module_.typeOf(n.view);
    require(view.isView(), "`at` reads a view");
    expect(n.index, kIndex);
    return {{view.scalar, static_cast<uint8_t>(view.rank - 1)}};
  }

  Types operator()(const Flatten& n) const {
    expect(n.rows, kIndex);
    Types types = {kIndex, {Scalar::I64, 1}};
    for (const Type column : module_.typesOf(n.columns)) {
      require(column.rank > 1, "`flatten` reads rows");
      types.push_back({column.scalar, static_cast<uint8_t>(column.rank - 1)});
    }
    return types;
  }

  Types operator()(const Load& n) const {
    require(module_.typeOf(n.buffer).stored, "`load` reads a buffer");
    expect(n.index, kIndex);
    return {{module_.scalarOf(n.buffer)}};
  }

  Types operator()(const Pass& n) const {
    if (n.enough) expect(n.enough, kIndex);
    if (n.sharing) expect(n.sharing->start, kIndex);
    require(!n.team || areIndices({n.team->width, n.team->bytes}, 2), "a team has a width and some bytes");
    return overPositions(n.length, n.body);
  }

  Types operator()(const Combine& n) const {
    const Types state = module_.typesOf(n.initial);
    expect(n.guard, kBool);
    require(allScalars(n.initial) && allScalars(n.items), "a combine works on scalars");
    require(n.algebra == Algebra::Sequential || module_.typesOf(n.items) == state, "a monoid has one type");
    require(n.sums.empty() || n.sums.size() == state.size(), "`sums` describes every field of the state, or none");
    require(module_.typesOf(n.op.params) == module_.typesOf(join(n.initial, n.items)) &&
                module_.typesOf(n.op.results) == state,
            "an operator takes the state and the items, and yields the state");
    return module_.typesOf(join(join(n.initial, n.initial), n.initial));
  }

  Types operator()(const Store& n) const {
    const Type buffer = Type::buffer(module_.scalarOf(n.item));
    require(module_.typeOf(n.item).isScalar(), "a store writes a scalar");
    expect(n.index, kIndex);
    expect(n.guard, kBool);
    if (n.into) either(module_.typeOf(n.into), buffer);
    if (n.into || n.slots) expect(n.slots, kIndex);
    return {buffer};
  }

  Types operator()(const Accumulate& n) const {
    require(n.algebra != Algebra::Sequential && n.into.size() == n.items.size(),
            "an accumulate has a monoid and a buffer for each field");
    (*this)(Combine{n.algebra, n.identity, n.items, n.guard, n.op});
    expect(n.slots, kIndex);
    expect(n.index, kIndex);
    Types buffers;
    for (size_t i = 0; i < n.items.size(); ++i)
      either(module_.typeOf(n.into[i]), buffers.emplace_back(Type::buffer(module_.scalarOf(n.items[i]))));
    return buffers;
  }

  Types operator()(const Sort& n) const {
    expect(n.length, kIndex);
    Types buffers, fields;
    for (const Value column : n.columns) either(module_.typeOf(column), Type::buffer(module_.scalarOf(column)));
    for (const Value field : n.fields()) {
      buffers.push_back(Type::buffer(module_.scalarOf(field)));
      fields.push_back({module_.scalarOf(field)});
    }
    const bool byKey = n.by == Sort::By::Key;
    Types params = fields;
    if (!byKey) params.insert(params.end(), fields.begin(), fields.end());
    if (n.rest) {
      expect(n.rest->start, kIndex);
      require(!byKey && module_.typesOf(n.rest->columns) == buffers, "a merge compares the items of like buffers");
    }
    if (n.rows) {
      require(n.columns.empty() && areIndices({n.rows->count, n.rows->longest}, 2) &&
                  areIndices(n.rows->start.params, 1) && areIndices(n.rows->start.results, 1) &&
                  areIndices(n.rows->item.params, 2) && module_.typesOf(n.fields()) == fields,
              "a sort of rows finds their starts and items by number");
      params.push_back(kIndex);
    }
    require(module_.typesOf(n.order.params) == params && n.order.results.size() == 1, "an order takes items' fields");
    const Scalar yielded = module_.scalarOf(n.order.results[0]);
    require(byKey ? isUnsigned(yielded) && effectsOf(n.order.body).speculatable() : yielded == Scalar::Bool,
            "an order yields a harmless unsigned key, or a comparison");
    if (n.rest) buffers.push_back(Type::buffer(Scalar::U64));
    return buffers;
  }

  Types operator()(const Claim& n) const {
    constexpr Type kWord{Scalar::U64};
    require(areIndices({n.length, n.slots}, 2) && areIndices(n.entry.params, 1) &&
                module_.typesOf(n.entry.results) == Types{{Scalar::U32}, kWord},
            "a claim finds a start and a word for each position");
    require(!n.same || (n.same->ownBits < 64 && module_.typesOf(n.same->test.params) == Types{{Scalar::I64}, kWord} &&
                        module_.typesOf(n.same->test.results) == Types{kBool}),
            "a claim compares a position with a word");
    return {Type::buffer(Scalar::U64), Type::buffer(Scalar::I64), Type::buffer(Scalar::U32)};
  }

  Types operator()(const Prefer& n) const {
    require(module_.typeOf(n.condition) == kBool, "a preference is a `bool`");
    return {kBool};
  }

  Types operator()(const OnGpu& /*n*/) const { return {kBool}; }

  Types operator()(const Call& n) const {
    require(allScalars(n.arguments), "a call takes scalars");
    Types types;
    for (const Scalar result : n.results) types.push_back({result});
    return types;
  }

  Types operator()(const Launch& n) const {
    require(areIndices(n.grid, 3) && areIndices(n.block, 3) && areIndices({n.shared}, 1), "a launch has its sizes");
    require(std::ranges::none_of(module_.typesOf(n.arguments), &Type::isView), "a launch takes no views");
    Types types;
    for (const Scalar result : n.results) types.push_back(Type::buffer(result));
    return types;
  }

  Types operator()(const GroupBy& n) const {
    const Types array = arrayOf(n.array);
    for (const Region* region : {&n.keys, &n.sorted}) {
      require(module_.typesOf(region->params) == array || (region->params.empty() && !n.chunked),
              "a grouping's regions take its array");
    }
    require(n.sorted.results.size() == 1 + n.keys.results.size() + array.size(),
            "groups are a count, keys, the rows' lengths and their columns");
    return n.chunked ? arrayOf(n.sorted.results) : module_.typesOf(n.sorted.results);
  }

  Types operator()(const Slice& n) const {
    for (const Region* region : {&n.count, &n.index}) {
      require(areIndices(region->params, 1) && areIndices(region->results, 1), "a slice works on positions");
    }
    return arrayOf(n.array);
  }

  Types operator()(const Summary& n) const {
    const Values& value = n.compute.results;
    require(module_.typesOf(n.compute.params) == arrayOf(n.array) && unstored(n.merge.results) == unstored(value) &&
                module_.typesOf(n.merge.params) == unstored(join(value, value)),
            "a summary is computed from its array, and merged from two like it");
    return unstored(value);
  }

  Types operator()(const Carry& n) const {
    const Types array = arrayOf(n.array);
    const Values& results = n.step.results;
    Types params = unstored(join(n.array, n.array));
    params.push_back({Scalar::Bool});
    const auto tail = results.end() - std::min(std::ssize(results), std::ssize(array));
    require(module_.typesOf(n.step.params) == params && unstored({tail, results.end()}) == array,
            "a carry's step takes a tail, a chunk and a flag, and yields items and a tail");
    return arrayOf({results.begin(), tail});
  }

  Types operator()(const DebugTest& /*n*/) const { return {}; }

 private:
  bool areIndices(const Values& values, size_t count) const { return module_.typesOf(values) == Types(count, kIndex); }

  Types unstored(const Values& values) const {
    Types types = module_.typesOf(values);
    for (Type& type : types) type.stored = false;
    return types;
  }

  Types arrayOf(const Values& leaves) const {
    require(!leaves.empty() && module_.typeOf(leaves[0]) == kIndex, "an array starts with its length");
    return unstored(leaves);
  }

  void expect(Value value, Type type) const {
    const Type found = module_.typeOf(value);
    if (found != type) require(false, "expected " + toString(type) + ", found " + toString(found));
  }

  bool allScalars(const Values& values) const { return std::ranges::all_of(module_.typesOf(values), &Type::isScalar); }

  Types overPositions(Value length, const Region& body) const {
    expect(length, kIndex);
    require(module_.typesOf(body.params) == Types{kIndex}, "the body takes a position");
    return module_.typesOf(body.results);
  }

  const Module& module_;
};

}  // namespace

std::vector<Type> resultTypes(const Module& module, const Node& node) { return std::visit(Typing(module), node); }

}  // namespace pipec::ir
