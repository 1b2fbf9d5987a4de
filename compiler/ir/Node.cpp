#include "compiler/ir/Node.h"

namespace pipec::ir {
namespace {

/// Sorts a node's fields by their types.
class PartsCollector {
 public:
  explicit PartsCollector(Parts& parts) : parts_(parts) {}

  template <class... Fields>
  void operator()(Fields&&... fields) {
    (add(fields), ...);
  }

 private:
  void add(Value& value) {
    parts_.attributes.push_back(value ? 1 : 0);
    if (value) parts_.operands.push_back(&value);
  }
  void add(Values& values) {
    parts_.attributes.push_back(values.size());
    for (Value& value : values) parts_.operands.push_back(&value);
  }
  void add(Region& region) { parts_.regions.push_back(&region); }
  void add(std::optional<Sort::Rows>& rows) {
    if (rows) (*this)(rows->count, rows->longest, rows->start, rows->item);
  }
  void add(std::optional<Sort::Rest>& rest) {
    if (rest) (*this)(rest->start, rest->columns);
  }
  void add(std::optional<uint32_t>& number) { add(number ? uint64_t{*number} + 1 : 0); }
  void add(SumFields& sums) {
    add(sums.size());
    for (const SumField field : sums) add(field);
  }
  void add(const auto& attribute) { parts_.attributes.push_back(static_cast<uint64_t>(attribute)); }

  Parts& parts_;
};

}  // namespace

std::string toString(Type type) {
  const std::string name(nameOf(type.scalar));
  return type.stored ? "buffer<" + name + ">" : std::string(type.rank, '[') + name + std::string(type.rank, ']');
}

Parts partsOf(Node& node) {
  Parts parts;
  PartsCollector fields(parts);
  fields(node.index());
  std::visit(
      Overloaded{
          [&](Input& n) { fields(n.input, n.leaf); },
          [&](Output& n) { fields(n.output, n.leaves); },
          [&](Compute& n) { fields(n.op, n.type, n.operands); },
          [&](Lookup& n) { fields(n.table, n.index); },
          [&](Check& n) { fields(n.condition, n.site, n.values); },
          [&](If& n) { fields(n.condition, n.then, n.otherwise); },
          [&](Loop& n) { fields(n.initial, n.body); },
          [&](Map& n) { fields(n.length, n.body, n.once); },
          [&](At& n) { fields(n.view, n.index); },
          [&](Flatten& n) { fields(n.rows, n.lengths, n.columns); },
          [&](Load& n) { fields(n.buffer, n.index, n.once); },
          [&](Pass& n) { fields(n.length, n.body, n.start); },
          [&](Combine& n) { fields(n.algebra, n.initial, n.items, n.guard, n.op, n.sums); },
          [&](Store& n) { fields(n.index, n.item, n.guard, n.into, n.pinned, n.slots); },
          [&](Accumulate& n) { fields(n.algebra, n.into, n.slots, n.identity, n.index, n.items, n.guard, n.op); },
          [&](Sort& n) { fields(n.by, n.length, n.columns, n.order, n.rows, n.site, n.rest); },
      },
      node);
  return parts;
}

Value* guardOf(Node& node) {
  if (auto* combine = std::get_if<Combine>(&node)) return &combine->guard;
  if (auto* store = std::get_if<Store>(&node)) return &store->guard;
  if (auto* accumulate = std::get_if<Accumulate>(&node)) return &accumulate->guard;
  return nullptr;
}

Effects& Effects::operator|=(const Effects& other) {
  fails |= other.fails;
  loops |= other.loops;
  passes |= other.passes;
  outputs |= other.outputs;
  loads |= other.loads;
  return *this;
}

States statesOf(const Values& results) {
  const auto width = std::ssize(results) / 3;
  const auto start = results.begin();
  return {{start, start + width}, {start + width, start + 2 * width}, {start + 2 * width, results.end()}};
}

Value intoOf(const Stmt& stmt, size_t result) {
  if (const auto* store = stmt.as<Store>()) return store->into;
  return stmt.is<Accumulate>() ? stmt.as<Accumulate>()->into[result] : Value{};
}

Effects effectsOf(const Block& block) {
  Effects effects;
  for (const Stmt* stmt : block) effects |= stmt->effects;
  return effects;
}

int64_t costOf(const Block& block) {
  int64_t cost = 0;
  for (const Stmt* stmt : block) cost += stmt->cost;
  return cost;
}

void walk(const Block& block, const std::function<void(const Stmt&)>& visit) {
  for (const Stmt* stmt : block) {
    visit(*stmt);
    for (const Region* region : stmt->regions) walk(region->body, visit);
  }
}

Values join(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace pipec::ir
