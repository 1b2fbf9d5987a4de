#include "compiler/ir/Node.h"

#include <array>

#include "compiler/ir/ValueSet.h"

namespace pipec::ir {
namespace {

constexpr std::array<std::string_view, std::variant_size_v<Node>> kNames = {
    "input",  "supplied", "output", "compute", "lookup",   "check", "if",         "loop",  "map",
    "at",     "flatten",  "load",   "pass",    "combine",  "store", "accumulate", "sort",  "claim",
    "prefer", "on_gpu",   "call",   "launch",  "group_by", "slice", "summary",    "carry", "debug_test"};
static_assert(!kNames.back().empty());

template <size_t Kind = 0>
std::optional<Node> blankNamed(std::string_view name) {
  if constexpr (Kind == kNames.size()) {
    return std::nullopt;
  } else {
    return name == kNames[Kind] ? Node(std::in_place_index<Kind>) : blankNamed<Kind + 1>(name);
  }
}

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
  void add(std::optional<Claim::Same>& same) {
    if (same) (*this)(same->ownBits, same->test);
  }
  void add(std::optional<Region>& region) {
    if (region) add(*region);
  }
  void add(std::optional<Pass::Sharing>& sharing) {
    add(sharing.has_value());
    if (sharing) add(sharing->start);
  }
  void add(std::optional<Pass::Team>& team) {
    add(team.has_value());
    if (team) (*this)(team->width, team->bytes);
  }
  void add(Carrier& carrier) { (*this)(carrier.store, carrier.load); }
  void add(Boxed<GroupBy::Chunked>& chunked) {
    if (chunked) (*this)(chunked->merge, chunked->keys, chunked->items);
  }
  void add(std::optional<uint32_t>& number) { add(number ? uint64_t{*number} + 1 : 0); }
  void add(SumFields& sums) {
    add(sums.size());
    for (const SumField field : sums) add(field);
  }
  void add(ExternPtr& callee) { add(reinterpret_cast<uintptr_t>(callee.get())); }
  void add(const auto& attribute) { parts_.attributes.push_back(static_cast<uint64_t>(attribute)); }

  Parts& parts_;
};

}  // namespace

std::string toString(Type type) {
  const std::string name(pipec::nameOf(type.scalar));
  return type.stored ? "buffer<" + name + ">" : std::string(type.rank, '[') + name + std::string(type.rank, ']');
}

Parts partsOf(Node& node) {
  Parts parts;
  PartsCollector fields(parts);
  fields(node.index());
  std::visit(
      Overloaded{
          [&](Input& n) { fields(n.input, n.leaf); },
          [&](Supplied& n) { fields(n.input); },
          [&](Output& n) { fields(n.output, n.leaves); },
          [&](Compute& n) { fields(n.op, n.type, n.operands); },
          [&](Lookup& n) { fields(n.table, n.index); },
          [&](Check& n) { fields(n.condition, n.site, n.values); },
          [&](If& n) { fields(n.condition, n.then, n.otherwise, n.isScripts); },
          [&](Loop& n) { fields(n.initial, n.body, n.bounded); },
          [&](Map& n) { fields(n.length, n.body, n.once); },
          [&](At& n) { fields(n.view, n.index); },
          [&](Flatten& n) { fields(n.rows, n.lengths, n.columns); },
          [&](Load& n) { fields(n.buffer, n.index, n.once); },
          [&](Pass& n) { fields(n.length, n.body, n.sharing, n.team, n.enough); },
          [&](Combine& n) { fields(n.algebra, n.initial, n.items, n.guard, n.op, n.sums); },
          [&](Store& n) { fields(n.index, n.item, n.guard, n.into, n.pinned, n.slots); },
          [&](Accumulate& n) { fields(n.algebra, n.into, n.slots, n.identity, n.index, n.items, n.guard, n.op); },
          [&](Sort& n) { fields(n.by, n.length, n.columns, n.order, n.rows, n.site, n.rest); },
          [&](Claim& n) { fields(n.length, n.slots, n.reach, n.places, n.entry, n.same, n.persists); },
          [&](Prefer& n) { fields(n.condition); },
          [](OnGpu&) {},
          [&](Call& n) { fields(n.callee, n.arguments); },
          [&](Launch& n) { fields(n.callee, n.grid, n.block, n.shared, n.fills, n.arguments); },
          [&](GroupBy& n) { fields(n.array, n.keys, n.sorted, n.chunked, n.hashed); },
          [&](Slice& n) { fields(n.array, n.count, n.index); },
          [&](Summary& n) { fields(n.array, n.compute, n.merge, *n.carrier, n.isLeading); },
          [&](Carry& n) { fields(n.array, n.step, *n.carrier); },
          [&](DebugTest& n) { fields(n.code); },
      },
      node);
  return parts;
}

std::string_view nameOf(const Node& node) { return kNames[node.index()]; }

std::optional<Node> nodeNamed(std::string_view name) { return blankNamed(name); }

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

Groups groupsOf(const GroupBy& node, const Values& results) {
  const auto lengths = results.end() - std::ssize(node.array);
  return {results[0], {results.begin() + 1, lengths}, *lengths, {lengths + 1, results.end()}};
}

bool isSweep(const Stmt& stmt) { return stmt.is<Pass>() || stmt.is<Sort>() || stmt.is<Claim>() || stmt.is<Launch>(); }

bool isChunkedStage(const Stmt& stmt) {
  return stmt.is<Slice>() || stmt.is<Summary>() || stmt.is<Carry>() ||
         (stmt.is<GroupBy>() && stmt.as<GroupBy>()->chunked);
}

bool onlyComputes(const Stmt& stmt) {
  return stmt.is<At>() || stmt.is<Sort>() || stmt.is<Claim>() || stmt.is<GroupBy>() || isChunkedStage(stmt);
}

std::optional<uint32_t> inputOf(const Stmt& stmt) {
  if (const auto* supplied = stmt.as<Supplied>()) return supplied->input;
  return stmt.is<Input>() ? std::optional(stmt.as<Input>()->input) : std::nullopt;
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

Values capturedBy(const Region& region) {
  Values used = region.results;
  ValueSet defined(region.params);
  for (const Stmt* stmt : region.body) {
    used.append(stmt->inputs);
    defined.add(stmt->results);
  }
  llvm::erase_if(used, [&](Value value) { return defined.has(value); });
  return used;
}

Values join(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace pipec::ir
