#include "compiler/ir/Builder.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/ScopeExit.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "compiler/ir/Fold.h"
#include "compiler/ir/Tuning.h"
#include "compiler/ir/Typing.h"
#include "compiler/limits/Budget.h"
#include "runtime/plan/Plan.h"

namespace pipec::ir {
namespace {

/// Spells a node so that two have one spelling exactly if they differ only in the names of their own values.
class Fingerprint {
 public:
  Fingerprint(const Module& module, Node& node) : module_(module) {
    if (const auto* check = std::get_if<Check>(&node)) {
      words_ = {node.index(), check->condition.id};  // One check of a condition is enough, whatever its message.
      return;
    }
    add(node);
    limits::spend(limits::cost::kWord, 6 * words_.size());
  }

  llvm::StringRef bytes() const { return {reinterpret_cast<const char*>(words_.data()), words_.size_in_bytes()}; }

 private:
  void add(Node& node) {
    // Most nodes are these, and need no list of parts.
    if (const auto* compute = std::get_if<Compute>(&node)) {
      words_.append({node.index(), static_cast<uint64_t>(compute->op), static_cast<uint64_t>(compute->type)});
      for (const Value operand : compute->operands) use(operand);
      return;
    }
    const Parts parts = partsOf(node);
    words_.append(parts.attributes);
    for (const Value* operand : parts.operands) use(*operand);
    for (const Region* region : parts.regions) add(*region);
  }

  void add(const Region& region) {
    words_.append({region.params.size(), region.body.size(), region.results.size()});
    define(region.params);
    for (const Stmt* stmt : region.body) {
      add(const_cast<Node&>(stmt->node));  // Only read.
      define(stmt->results);
    }
    for (const Value result : region.results) use(result);
  }

  void define(const Values& values) {
    for (const Value value : values) {
      own_.try_emplace(value.id, ~uint64_t{own_.size()});
      words_.push_back(static_cast<uint64_t>(module_.scalarOf(value)));
    }
  }

  void use(Value value) {
    const auto found = own_.find(value.id);
    words_.push_back(found == own_.end() ? value.id : found->second);
  }

  const Module& module_;
  llvm::SmallVector<uint64_t, 64> words_;
  llvm::SmallDenseMap<uint32_t, uint64_t, 16> own_;  ///< By the ids of values.
};

template <class T, class Equal>
uint32_t intern(std::vector<T>& entries, T entry, Equal equal) {
  const auto found = std::ranges::find_if(entries, [&](const T& other) { return equal(entry, other); });
  const auto index = static_cast<uint32_t>(found - entries.begin());
  if (found == entries.end()) entries.push_back(std::move(entry));
  return index;
}

/// A pinned store with slots starts a table that a later pass updates in place. Sharing it would cost a copy.
bool startsTable(const Node& node) {
  const auto* store = std::get_if<Store>(&node);
  const auto* pass = std::get_if<Pass>(&node);
  if (pass)
    return std::ranges::any_of(pass->body.body, [](const Stmt* s) { return s->positional && startsTable(s->node); });
  return store && store->pinned && store->slots;
}

}  // namespace

Values Builder::emit(Node node) {
  limits::spend(limits::cost::kStep);
  if (std::optional<Values> folded = fold(*this, node)) return *std::move(folded);
  // Equal groupings stay apart, since each is done in the way that suits its own readers.
  if (std::holds_alternative<Output>(node) || std::holds_alternative<GroupBy>(node)) return append(std::move(node));
  if (startsTable(node)) return append(std::move(node));
  if (std::holds_alternative<If>(node) && scopes_.size() > tuning::kMaxReuseDepth) return append(std::move(node));

  const Fingerprint fingerprint(module_, node);
  const uint32_t hash = Known::hash(fingerprint.bytes());
  if (const auto found = known_.find(fingerprint.bytes(), hash); found != known_.end()) {
    // A running state or a store belongs to its own pass, not to one nested in that.
    const bool positional = guardOf(node) != nullptr;
    const auto [stmt, depth] = found->second;
    const bool reusable = depth + 1 == scopes_.size() || (!positional && !scopes_[depth + 1].isOperator);
    return reusable ? stmt->results : append(std::move(node));
  }
  Values results = append(std::move(node));
  if (const Stmt* stmt = scopes_.back().body.back(); !stmt->effects.outputs) {
    const auto entry = known_.try_emplace_with_hash(fingerprint.bytes(), hash, Emitted{stmt, scopes_.size() - 1}).first;
    scopes_.back().known.push_back(&*entry);
  }
  return results;
}

Values Builder::append(Node node) {
  Values results;
  for (const Type type : resultTypes(module_, node)) {
    results.push_back(module_.newValue(type, resultBounds(module_, node, results.size(), type)));
  }
  if (locate_) module_.origin = locate_();
  scopes_.back().body.push_back(module_.add(std::move(node), results));
  return results;
}

void Builder::splice(const Block& block) {
  limits::spend(limits::cost::kWord, block.size());
  Block& body = scopes_.back().body;
  body.insert(body.end(), block.begin(), block.end());
}

Block Builder::finish() {
  known_.clear();  // Later statements go to another block, so they may not reuse these.
  return std::exchange(scopes_.front(), {}).body;
}

Region Builder::within(Values params, const std::function<Values(const Values&)>& fill) {
  const auto close = [&] {
    Scope scope = std::move(scopes_.back());
    scopes_.pop_back();
    for (const auto* entry : scope.known) known_.erase(entry->first());
    return std::move(scope.body);
  };
  scopes_.push_back({.id = ++scopesOpened_, .firstParam = params.empty() ? Value{} : params[0]});
  Region region;
  region.params = std::move(params);
  try {
    region.results = fill(region.params);
  } catch (...) {
    close();
    throw;
  }
  region.body = close();
  return region;
}

Region Builder::region(const std::vector<Type>& like, const std::function<Values(const Values&)>& fill) {
  Values params;
  for (const Type type : like) params.push_back(module_.newValue(type));
  return within(std::move(params), fill);
}

Region Builder::region(const std::function<Values()>& fill) {
  return within({}, [&](const Values&) { return fill(); });
}

Region Builder::overPositions(const std::function<Values(Value)>& fill) {
  return within({module_.newValue({Scalar::I64}, kPositionBounds)},
                [&](const Values& params) { return fill(params[0]); });
}

Region Builder::operatorRegion(const std::vector<Type>& like, const std::function<Values(const Values&)>& fill) {
  return region(like, [&](const Values& params) {
    scopes_.back().isOperator = true;
    return fill(params);
  });
}

Region Builder::extend(const Region& region, const std::function<Values(const Values&)>& fill) {
  return within(region.params, [&](const Values&) {
    splice(region.body);
    return fill(region.results);
  });
}

bool Builder::isOpen(uint64_t scope) const { return std::ranges::binary_search(scopes_, scope, {}, &Scope::id); }

size_t Builder::invariantDepthOf(const Values& values) const {
  Value newest;
  for (const Value value : values) {
    if (!module_.constantOf(value)) newest = std::max(newest, value);
  }
  return std::ranges::find_if(scopes_, [&](const Scope& scope) { return newest < scope.firstParam; }) -
         scopes_.begin() - 1;
}

void Builder::outside(size_t depth, const std::function<void()>& fill) {
  std::vector<Scope> open = std::exchange(scopes_, std::vector<Scope>(1));
  Known known = std::exchange(known_, {});
  const llvm::scope_exit reopen([&] {
    llvm::append_range(open[depth].body, scopes_.front().body);
    scopes_ = std::move(open);
    known_ = std::move(known);
  });
  fill();
}

Value Builder::compute(Op op, Values operands) {
  const Scalar type = isComparison(op) ? Scalar::Bool : module_.scalarOf(operands[op == Op::Select ? 1 : 0]);
  return emit(Compute{op, type, std::move(operands)})[0];
}

Value Builder::cast(Scalar type, Value value) { return emit(Compute{Op::Cast, type, {value}})[0]; }

Value Builder::bitcast(Scalar type, Value value) { return emit(Compute{Op::Bitcast, type, {value}})[0]; }

Values Builder::select(Value condition, const Values& then, const Values& otherwise) {
  Values chosen;
  for (size_t i = 0; i < then.size(); ++i) chosen.push_back(select(condition, then[i], otherwise[i]));
  return chosen;
}

Value Builder::lookup(LookupTable table, Value index) {
  limits::spend(limits::cost::kWord, table.entries.size() + module_.tables.size());
  return emit(Lookup{intern(module_.tables, std::move(table), std::equal_to()), index})[0];
}

void Builder::check(Value condition, rt::Site site, Values values) {
  if (condition == boolean(true)) return;
  site.values.clear();
  for (const Value value : values) site.values.push_back(module_.scalarOf(value));
  const auto identity = [](const rt::Site& s) {
    return std::tie(s.line, s.column, s.width, s.file, s.message, s.values);
  };
  const auto same = [&](const rt::Site& a, const rt::Site& b) { return identity(a) == identity(b); };
  emit(Check{condition, intern(module_.sites, std::move(site), same), std::move(values)});
}

Values Builder::branch(Value condition, const std::function<Values()>& then, const std::function<Values()>& otherwise) {
  if (const auto known = module_.constantOf(condition)) return *known ? then() : otherwise();
  return emit(If{condition, region(then), region(otherwise)});
}

Values Builder::map(Value length, const std::function<Values(Value)>& fill) {
  return emit(Map{length, overPositions(fill)});
}

Values Builder::pass(Value length, const std::function<Values(Value)>& fill) {
  return emit(Pass{length, overPositions(fill)});
}

Value Builder::at(Value array, Value index) { return emit(At{array, index})[0]; }

Values Builder::at(const Values& arrays, Value index) {
  Values items;
  for (const Value array : arrays) items.push_back(at(array, index));
  return items;
}

Values Builder::store(Value position, const Values& items, bool pinned) {
  Values buffers;
  for (const Value item : items) buffers.push_back(emit(Store{position, item, boolean(true), {}, pinned})[0]);
  return buffers;
}

Values Builder::materialize(const Values& columns, Value length, bool pinned) {
  return pass(length, [&](Value position) { return store(position, at(columns, position), pinned); });
}

}  // namespace pipec::ir
