#include "compiler/passes/Views.h"

#include <ranges>

#include "compiler/ir/Extent.h"
#include "compiler/ir/Guard.h"
#include "compiler/ir/Linear.h"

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

/// For a script's own `if` at top level. A sweep whose length some buffer bounds gets room whether or not it runs, so
/// that the host need not wait for the condition.
class GuardedOnDevice : public Guarded {
 public:
  GuardedOnDevice(Builder& builder, Value guard, const Region& arm)
      : Guarded(builder, guard), condition_(guard), arm_(arm.body) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    const bool isBounded =
        stmt.is<Pass>() ? walksBuffer(m_, *stmt.regions[0]) : stmt.is<Sort>() && !stmt.as<Sort>()->rows;
    if (!isBounded || !llvm::is_contained(arm_, &stmt)) return Guarded::rewrite(stmt);
    Node node = copy(stmt);
    Value& length = stmt.is<Pass>() ? std::get<Pass>(node).length : std::get<Sort>(node).length;
    length = lengthIf(b_, condition_, length);
    return b_.emit(std::move(node));
  }

 private:
  Value condition_;
  const Block& arm_;
};

/// The buffer from before an arm that one of its values is an update of, or else the arm's own that it starts from.
Value sourceOf(const Module& module, const Region& arm, Value buffer) {
  for (const Stmt* stmt : arm.body | std::views::reverse) {
    if (module.definitionOf(buffer) != stmt) continue;
    const size_t i = module.positionOf(buffer);
    if (const auto* loop = stmt->as<Loop>()) {
      buffer = loop->initial[i];
    } else if (const auto* branch = stmt->as<If>()) {
      const Region& inner = module.constantOf(branch->then.results[i]) ? branch->otherwise : branch->then;
      buffer = sourceOf(module, inner, inner.results[i]);
    } else if (stmt->is<Pass>()) {
      const Value write = module.originOf(buffer);
      if (const Value into = intoOf(*module.definitionOf(write), module.positionOf(write))) buffer = into;
    }
  }
  return buffer;
}

/// Whether a thread can choose between the arms' buffers without a copy. An empty constant is one that nothing reads.
bool updatesOneBuffer(const Module& module, const If& branch, size_t result) {
  const Value then = branch.then.results[result];
  const Value otherwise = branch.otherwise.results[result];
  return module.constantOf(then) || module.constantOf(otherwise) ||
         sourceOf(module, branch.then, then) == sourceOf(module, branch.otherwise, otherwise);
}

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
  bool mayStay = true;
  for (const auto [i, then, otherwise] : llvm::enumerate(branch.then.results, branch.otherwise.results)) {
    const bool buffers = m_.typeOf(then).stored && m_.typeOf(otherwise).stored;
    mayStay &= m_.typeOf(then).isScalar() || (buffers && (atTopLevel() || updatesOneBuffer(m_, branch, i)));
  }
  if (mayStay || m_.constantOf(branch.condition)) return b_.emit(std::move(branch));

  const auto open = [&](Value guard, const Region& arm) {
    return branch.isScripts ? GuardedOnDevice(b_, guard, arm).apply(arm, {}) : Guarded(b_, guard).apply(arm, {});
  };
  const Values then = open(branch.condition, branch.then);
  const Values otherwise = open(b_.negation(branch.condition), branch.otherwise);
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
