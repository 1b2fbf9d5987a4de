// A processor guesses the way of each branch, and data such as a filter's makes it guess wrong. So an `if` first parts
// the positions into a list for each side, with no branch, and then each side runs for its whole list.
#include "compiler/codegen/cpu/Batch.h"

#include <algorithm>
#include <utility>

#include "compiler/codegen/Predicate.h"
#include "compiler/codegen/Running.h"
#include "compiler/codegen/Tuning.h"
#include "compiler/codegen/WordLoad.h"
#include "compiler/codegen/cpu/Vectors.h"

namespace pipec::codegen {
namespace {

/// Whether the statement needs a loop over the lanes to itself, because it would keep others from being vectorised. Any
/// other is computed wherever its result is used.
bool standsAlone(const ir::Module& module, const ir::Stmt& stmt) {
  bool found = false;
  ir::walk({&stmt}, [&](const ir::Stmt& part) {
    found |= part.is<ir::Loop>() || (part.is<ir::Compute>() && isWordLoad(module, *part.as<ir::Compute>()));
  });
  return found;
}

/// Whether it loads other than from a stream. Streams are read so fast that skipping their items seldom gains.
bool gathers(const ir::Module& module, const ir::Stmt& pass, const ir::Stmt& stmt) {
  const auto* load = stmt.as<ir::Load>();
  return load ? !streamAt(module, pass, load->buffer, load->index, {}) : stmt.effects.loads;
}

}  // namespace

std::optional<BatchedWork> BatchedWork::of(const ir::Module& module, const ir::Stmt& pass, const ir::Phases& phases) {
  const ir::Region& body = *pass.regions[0];
  const ir::Effects effects = ir::effectsOf(body.body);
  if (effects.passes) return std::nullopt;
  BatchedWork work;
  std::set<const ir::Stmt*> early;
  for (const ir::Stmt* stmt : body.body) {
    // What follows a check may count on it, and an endless loop stops only once some other position has failed.
    if (effects.fails && !stmt->effects.speculatable()) break;
    if (stmt->positional || phases.phaseOf.at(stmt) > 0) continue;
    early.insert(stmt);
    if (standsAlone(module, *stmt)) work.statements.push_back(stmt);
  }

  const Predicate predicate(module, body);
  const auto isEarly = [&](const ir::Stmt* stmt) { return early.contains(stmt); };
  // Each sweep must round a running total of floats alike.
  const bool maySkip = std::ranges::all_of(predicate.statements, isEarly) &&
                       std::ranges::all_of(predicate.unguarded, isEarly) &&
                       std::ranges::none_of(phases.scans, sumsFloats);
  const bool sparesGathers = std::ranges::any_of(body.body, [&](const ir::Stmt* stmt) {
    return gathers(module, pass, *stmt) && !llvm::is_contained(predicate.statements, stmt);
  });
  if (maySkip && ir::effectsOf(predicate.statements).loads && (sparesGathers || !work.statements.empty()))
    work.guards = predicate.guards;
  return work.statements.empty() && work.guards.empty() ? std::nullopt : std::optional(std::move(work));
}

class Batch::Item {
 public:
  Item(const Batch& batch, const Tables& tables, Value lane)
      : batch_(batch), tables_(tables), scope_(batch.scope_.inner()), lane_(lane) {
    scope_.bind(batch.body_.params[0], position());
  }

  Value lane() const { return lane_; }

  /// They must lie inside their buffers.
  void loadStreams() { batch_.interior_.loadStreams(scope_, position()); }

  Values run(const ir::Stmt& stmt) {
    get(stmt.inputs);
    scope_.run(stmt);
    return scope_[stmt.results];
  }

  Values get(const ir::Values& values) {
    for (const ir::Value value : values) {
      if (!batch_.varying_.contains(value) || scope_.knows(value)) continue;
      if (const auto table = tables_.find(value); table != tables_.end()) {
        scope_.bind(value, batch_.k_.load(table->second + lane_));
      } else {
        run(*scope_.module().definitionOf(value));
      }
    }
    return scope_[values];
  }

 private:
  Value position() const { return batch_.first_.get() + lane_; }

  const Batch& batch_;
  const Tables& tables_;
  Evaluator scope_;
  Value lane_;
};

Batch::Batch(const Evaluator& scope, const Interior& interior, BatchedWork work, int64_t size)
    : scope_(scope),
      k_(scope.emitter()),
      body_(*interior.pass.regions[0]),
      interior_(interior),
      work_(std::move(work)),
      size_(size),
      varying_{body_.params[0]},
      first_(k_.i64(0)),
      keepsFew_(k_.boolean(false)),
      keptCount_(k_.i64(0)) {
  ir::walk(body_.body, [&](const ir::Stmt& stmt) { varying_.insert(stmt.results.begin(), stmt.results.end()); });
}

void Batch::prepare(Value first, Value count) {
  first_.set(first);
  streamsHold_ = interior_.streamsHold(scope_, first, first + count);
  for (const ir::Stmt* stmt : work_.statements) run(*stmt, {count, std::nullopt}, tables_, {});
  if (!work_.guards.empty()) listKept(count);
}

void Batch::listKept(Value count) {
  Tables guards;
  for (const ir::Value guard : work_.guards) guards[guard] = newTable(Scalar::Bool);
  const Pointer flags = newFlags(count);
  const Var kept(k_.u32(0));
  forEach({count, std::nullopt}, tables_, true, [&](Item& item, Value lane) {
    Value isKept = k_.boolean(true);
    for (const auto& [guard, table] : guards) {
      k_.store(table + lane, item.get({guard})[0]);
      isKept = isKept & item.get({guard})[0];
    }
    k_.store(flags + lane, isKept);
    kept.set(kept.get() + isKept.to(Scalar::U32));
  });
  for (const auto& [guard, table] : guards) remember(guard, table, tables_);
  kept_ = newTable(Scalar::U32);
  keepsFew_.set(kept.get().to(Scalar::I64) * Tuning::kPositionsPerKept < count);
  k_.when(keepsFew_.get(), [&] { keptCount_.set(listFlagged(kept_, flags, count)); });
}

void Batch::sift(const std::function<void(Value, const std::function<Value(Value)>&)>& few,
                 const std::function<void()>& many) const {
  if (work_.guards.empty()) return many();
  const auto positionAt = [&](Value number) { return first_.get() + k_.load(kept_ + number).to(Scalar::I64); };
  k_.branch(keepsFew_.get(), [&] { few(keptCount_.get(), positionAt); }, many);
}

void Batch::bind(Evaluator& item, Value position) const {
  for (const auto& [value, table] : tables_) item.bind(value, k_.load(table + (position - first_.get())));
}

void Batch::remember(ir::Value condition, Pointer table, Tables& tables) const {
  // A statement is skipped once its first result is known, so its others would be missing.
  if (varying_.contains(condition) && scope_.module().definitionOf(condition)->results.size() == 1)
    tables.emplace(condition, table);
}

Pointer Batch::newTable(Scalar type) const {
  return alignedTable(k_, {k_.constant(type, 0)}, size_ + kVectorItems).fields[0];
}

Pointer Batch::newFlags(Value count) const {
  const Pointer flags = newTable(Scalar::Bool);
  for (int64_t past = 0; past < kVectorItems; ++past) k_.store(flags + (count + past), k_.boolean(false));
  return flags;
}

void Batch::forEach(const Lanes& lanes, const Tables& tables, bool isStraight,
                    const std::function<void(Item&, Value)>& visit) const {
  const auto oneByOne = [&] {
    plainLoop(lanes.count, [&](Value number) {
      Item item(*this, tables, lanes.list ? k_.load(*lanes.list + number).to(Scalar::I64) : number);
      visit(item, number);
    });
  };
  const auto inVector = [&](Value lane) {
    Item item(*this, tables, lane);
    item.loadStreams();
    visit(item, lane);
  };
  if (lanes.list || !isStraight) return oneByOne();
  k_.branch(streamsHold_, [&] { k_.loop(k_.i64(0), lanes.count, 1, inVector, Iterations::Independent); }, oneByOne);
}

void Batch::run(const ir::Stmt& stmt, const Lanes& lanes, Tables& tables, const Tables& homes) const {
  FieldArrays results;
  for (const ir::Value result : stmt.results) {
    const auto home = homes.find(result);
    results.fields.push_back(home == homes.end() ? newTable(scope_.module().scalarOf(result)) : home->second);
  }
  const auto* node = stmt.as<ir::If>();
  if (!node) {
    forEach(lanes, tables, false, [&](Item& item, Value) { results.set(item.lane(), item.run(stmt)); });
  } else if (varying_.contains(node->condition)) {
    part(*node, lanes, tables, results);
  } else {
    k_.branch(
        scope_[node->condition], [&] { run(node->then, lanes, tables, results); },
        [&] { run(node->otherwise, lanes, tables, results); });
  }
  for (const auto [result, table] : llvm::zip_equal(stmt.results, results.fields)) tables[result] = table;
}

void Batch::run(const ir::Region& side, const Lanes& lanes, Tables tables, const FieldArrays& results) const {
  Tables homes;
  for (const auto [value, table] : llvm::zip_equal(side.results, results.fields)) homes[value] = table;
  for (const ir::Stmt* stmt : side.body) {
    // Lanes in a list are not vectorised in any case.
    if (standsAlone(scope_.module(), *stmt) && !(lanes.list && stmt->is<ir::Compute>()))
      run(*stmt, lanes, tables, homes);
  }
  forEach(lanes, tables, true, [&](Item& item, Value) {
    for (const auto [value, table] : llvm::zip_equal(side.results, results.fields)) {
      if (!tables.contains(value) || tables.at(value).raw != table.raw)
        k_.store(table + item.lane(), item.get({value})[0]);
    }
  });
}

void Batch::part(const ir::If& node, const Lanes& lanes, Tables& tables, const FieldArrays& results) const {
  struct Side {
    const ir::Region* region;
    bool isTaken;
    Pointer list, flags;
  };
  // A side with nothing to compute needs no list: all lanes get its results, and the other side writes over them.
  const ir::Region* const plain = node.otherwise.body.empty() ? &node.otherwise
                                  : node.then.body.empty()    ? &node.then
                                                              : nullptr;
  std::vector<Side> sides;
  for (const ir::Region* region : {&node.then, &node.otherwise}) {
    if (region != plain) sides.push_back({region, region == &node.then, newTable(Scalar::U32), newFlags(lanes.count)});
  }
  const Pointer conditions = newTable(Scalar::Bool);
  forEach(lanes, tables, true, [&](Item& item, Value number) {
    const Value condition = item.get({node.condition})[0];
    k_.store(conditions + item.lane(), condition);
    if (plain) results.set(item.lane(), item.get(plain->results));
    for (const Side& side : sides) {
      k_.store(side.list + number, item.lane().to(Scalar::U32));
      k_.store(side.flags + number, side.isTaken ? condition : !condition);
    }
  });
  remember(node.condition, conditions, tables);
  for (const Side& side : sides)
    run(*side.region, {packInPlace(side.list, side.flags, lanes.count), side.list}, tables, results);
}

}  // namespace pipec::codegen
