#include "compiler/passes/Views.h"

#include <algorithm>

#include "compiler/ir/Guard.h"

namespace pipec::passes {
namespace {

using namespace ir;

class ReadOnce : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  Values rewrite(const Stmt& stmt) override {
    Node node = copy(stmt);
    if (auto* load = std::get_if<Load>(&node)) load->once = true;
    return b_.emit(std::move(node));
  }
};

}  // namespace

Values itemsOf(Builder& builder, const Map& map, Value index) {
  return map.once ? ReadOnce(builder).apply(map.body, {index}) : apply(builder, map.body, {index});
}

Values ViewReader::rewrite(const Stmt& stmt) {
  if (const auto* at = stmt.as<At>()) return {read(mapped(at->view), mapped(at->index))};
  if (const auto* load = stmt.as<Load>(); load && m_.typeOf(mapped(load->buffer)).isView()) {
    return {read(mapped(load->buffer), mapped(load->index))};
  }
  Node node = copy(stmt);
  if (auto* branch = std::get_if<If>(&node)) return choose(std::move(*branch));
  if (const auto* compute = std::get_if<Compute>(&node); compute && compute->op == Op::Select) {
    return {select(compute->operands[0], compute->operands[1], compute->operands[2])};
  }
  return b_.emit(std::move(node));
}

Value ViewReader::read(Value array, Value index) {
  if (m_.typeOf(array).stored) return b_.at(array, index);
  if (const Values* choice = m_.operandsOf(array, Op::Select)) {
    const auto arm = [&](size_t operand) { return b_.region([&] { return Values{read((*choice)[operand], index)}; }); };
    return choose({(*choice)[0], arm(1), arm(2)})[0];
  }
  const Stmt* map = m_.definitionOf(array);
  auto& [scope, items] = items_[{map, index}];
  if (items.empty() || !b_.isOpen(scope)) {
    items = itemsOf(b_, *map->as<Map>(), index);
    scope = b_.scope();
  }
  return items[m_.positionOf(array)];
}

// A view cannot leave the region that defines it, so arms that yield one come out of the branch, under guards.
Values ViewReader::choose(If branch) {
  const std::vector<Type> types = m_.typesOf(join(branch.then.results, branch.otherwise.results));
  const bool mayStay = std::ranges::all_of(types, [&](Type t) { return t.isScalar() || (t.stored && atTopLevel()); });
  if (mayStay || m_.constantOf(branch.condition)) return b_.emit(std::move(branch));

  const Values then = Guarded(b_, branch.condition).apply(branch.then, {});
  const Values otherwise = Guarded(b_, b_.negation(branch.condition)).apply(branch.otherwise, {});
  Values chosen;
  for (size_t i = 0; i < then.size(); ++i) chosen.push_back(select(branch.condition, then[i], otherwise[i]));
  return chosen;
}

// Only the host can choose between buffers and still have a buffer.
Value ViewReader::select(Value condition, Value then, Value otherwise) {
  const bool buffers = atTopLevel() && m_.typeOf(then).stored && m_.typeOf(otherwise).stored;
  return buffers ? b_.emit(If{condition, {{}, {}, {then}}, {{}, {}, {otherwise}}})[0]
                 : b_.select(condition, then, otherwise);
}

}  // namespace pipec::passes
