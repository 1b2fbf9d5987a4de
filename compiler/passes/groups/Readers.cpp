#include "compiler/passes/groups/Readers.h"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "compiler/ir/Monoid.h"
#include "compiler/passes/groups/Ranks.h"

namespace pipec::passes::groups {
namespace {

using namespace ir;

/// What the statement uses itself, rather than through the statements in its regions.
Values ownUses(const Stmt& stmt) {
  Values uses = stmt.operands;
  for (const Region* region : stmt.regions) uses = join(std::move(uses), region->results);
  return uses;
}

bool allOf(const Block& block, const std::function<bool(const Stmt&)>& holds) {
  bool all = true;
  walk(block, [&](const Stmt& stmt) { all = all && holds(stmt); });
  return all;
}

/// Its predicates record what they accept, which is of no use once one has failed.
class ReaderFinder {
 public:
  ReaderFinder(const Module& module, Readers& found, const Stmt& grouping, Use use)
      : m_(module),
        found_(found),
        grouping_(grouping),
        groups_(groupsOf(*grouping.as<GroupBy>(), grouping.results)),
        use_(use) {}

  const Stmt& grouping() const { return grouping_; }
  const Values& rows() const { return groups_.rows; }
  bool isRefused() const { return isRefused_; }

  /// Notes a statement that uses the rows. Null stands for a region that yields them.
  void noteUser(const Stmt* user) {
    const bool reads = user && (user->is<Map>() || user->is<Pass>());
    isRefused_ = isRefused_ || !reads || (user != reader_ && !acceptsReader(*user));
  }

 private:
  /// For values that say how many items of the row precede this one: the guard of the items that they count.
  using Ranks = std::unordered_map<Value, Value>;

  std::optional<size_t> columnOf(Value rows) const {
    const auto found = std::ranges::find(groups_.rows, rows);
    return found == groups_.rows.end() ? std::nullopt : std::optional(found - groups_.rows.begin());
  }

  /// The read that gives the value, if it is one row.
  const At* rowOf(Value value) const {
    const auto* at = m_.definedBy<At>(value);
    return at && columnOf(at->view) ? at : nullptr;
  }

  /// The row's number, if the statement is a pass of one row's length.
  Value groupSweptBy(const Stmt& stmt) const {
    const auto* at = stmt.is<Pass>() ? m_.definedBy<At>(stmt.operands[0]) : nullptr;
    return at && at->view == groups_.lengths ? at->index : Value{};
  }

  bool acceptsReader(const Stmt& reader) {
    reader_ = &reader;
    own_.clear();
    walk({&reader}, [&](const Stmt& stmt) {
      own_.insert(stmt.results.begin(), stmt.results.end());
      for (const Region* region : stmt.regions) own_.insert(region->params.begin(), region->params.end());
    });
    return allOf({&reader}, [&](const Stmt& stmt) {
      const Value group = &stmt != &reader ? groupSweptBy(stmt) : Value{};
      if (group && (use_ == Use::Chunks || readsRows(stmt))) return acceptsPass(stmt, group);
      if (use_ == Use::Chunks && acceptsFetch(stmt)) return true;
      if (stmt.is<At>() && (columnOf(stmt.operands[0]) || found_.columnOfRead.contains(&stmt))) return true;
      return std::ranges::none_of(ownUses(stmt), [&](Value value) { return columnOf(value) || rowOf(value); });
    });
  }

  bool acceptsFetch(const Stmt& stmt) {
    const At* row = stmt.is<At>() ? rowOf(stmt.operands[0]) : nullptr;
    if (!row) return false;
    const Values* cast = m_.operandsOf(stmt.operands[1], Op::Cast);
    const Value position = cast ? cast->front() : stmt.operands[1];
    const auto choosesIt = [&](const Reduction& reduction) {
      const Stmt* combine = m_.definitionOf(m_.originOf(position));
      const auto fields = reduction.ranks.find(combine);
      return reduction.group == row->index && fields != reduction.ranks.end() && fields->second.size() == 1 &&
             statesOf(combine->results).total[fields->second[0]] == m_.originOf(position) &&
             !guardOrNone(*combine->as<Combine>());
    };
    if (std::ranges::none_of(found_.reductionsIn[reader_], choosesIt)) return false;
    found_.fetches[&stmt] = {m_.definitionOf(m_.originOf(position)), row->index, columnOf(row->view).value_or(0)};
    return true;
  }

  bool readsRows(const Stmt& stmt) const {
    return std::ranges::any_of(stmt.inputs, [&](Value input) { return columnOf(input) || rowOf(input); });
  }

  bool acceptsPass(const Stmt& pass, Value group) {
    Reduction reduction{&grouping_, &pass, group};
    const Region& body = *pass.regions[0];
    const Effects effects = effectsOf(body.body);
    if (!own_.contains(group) || (use_ == Use::Tables && (effects.loops || effects.passes))) return false;
    if (!allOf(body.body, [&](const Stmt& inner) { return !groupSweptBy(inner); })) return false;
    if (!acceptsBody(body, reduction)) return false;
    std::unordered_set<const Stmt*> seen;
    if (!std::ranges::all_of(pass.inputs, [&](Value input) { return gather(input, reduction, seen); })) return false;
    // A table takes the items of every group, whether or not the script asks for its total.
    if (!isRunForEveryGroup(reduction) && !(isHarmless(body.body) && isHarmless(reduction.setup))) return false;
    found_.reductionsIn[reader_].push_back(std::move(reduction));
    reductions_.insert(&pass);
    return true;
  }

  bool acceptsBody(const Region& body, Reduction& reduction) {
    const Value position = body.params[0];
    Ranks ranks{{position, {}}};
    std::unordered_set<Value> running;
    const auto isPlain = [&](Value value) { return !ranks.contains(value) && !running.contains(value); };
    return allOf(body.body, [&](const Stmt& stmt) {
      // Any other belongs to an inner pass.
      const bool isPositional = stmt.positional && llvm::is_contained(body.body, &stmt);
      if (const auto* combine = isPositional ? stmt.as<Combine>() : nullptr) {
        if (!acceptsCombine(stmt, ranks, reduction)) return false;
        const auto isKnown = [&](Value value) { return !running.contains(value) || ranks.contains(value); };
        if (!std::ranges::all_of(stmt.operands, isKnown)) return false;
        running.insert(stmt.results.begin(), stmt.results.end());
        if (isCount(m_, *combine)) ranks[stmt.results[0]] = guardOrNone(*combine);
        return true;
      }
      const At* row = stmt.is<At>() ? rowOf(stmt.operands[0]) : nullptr;
      if (row && row->index == reduction.group && stmt.operands[1] == position) {
        found_.columnOfRead[&stmt] = columnOf(row->view).value_or(0);
        return true;
      }
      const auto* compute = stmt.as<Compute>();
      if (compute && compute->op == Op::Cast && compute->type == Scalar::U64 && ranks.contains(stmt.operands[0])) {
        ranks.emplace(stmt.results[0], ranks[stmt.operands[0]]);
        return true;
      }
      return !isPositional && std::ranges::all_of(ownUses(stmt), isPlain);
    });
  }

  Value guardOrNone(const Combine& combine) const {
    return m_.constantOf(combine.guard) == 1 ? Value{} : combine.guard;
  }

  bool acceptsCombine(const Stmt& stmt, const Ranks& ranks, Reduction& reduction) const {
    const Combine& combine = *stmt.as<Combine>();
    // Tables are joined where nothing is known of their groups.
    const auto isOwn = [&](Value value) { return own_.contains(value); };
    if (combine.algebra == Algebra::Sequential || std::ranges::any_of(combine.initial, isOwn)) return false;
    if (std::ranges::any_of(capturedBy(combine.op), isOwn)) return false;

    std::vector<size_t> fields;
    for (size_t field = 0; field < combine.items.size(); ++field) {
      const auto rank = ranks.find(combine.items[field]);
      if (rank == ranks.end()) continue;
      if (rank->second != guardOrNone(combine)) return false;
      fields.push_back(field);
    }
    if (!fields.empty()) reduction.ranks[&stmt] = fields;
    return onlyOrders(combine.op, fields);
  }

  /// Adds what computes the value to the setup, unless that takes more than the group's number, or a loop.
  bool gather(Value value, Reduction& reduction, std::unordered_set<const Stmt*>& seen) const {
    if (value == reduction.group || !own_.contains(value)) return true;
    const Stmt* stmt = m_.definitionOf(value);
    if (!stmt || stmt->positional || stmt->effects.loops) return false;
    if (!seen.insert(stmt).second) return true;
    if (!allOf({stmt}, [&](const Stmt& inner) {
          return !inner.is<Sort>() && (!inner.is<Pass>() || reductions_.contains(&inner));
        }))
      return false;
    if (!std::ranges::all_of(stmt->inputs, [&](Value input) { return gather(input, reduction, seen); })) return false;
    reduction.setup.push_back(stmt);
    return true;
  }

  bool isRunForEveryGroup(const Reduction& reduction) const {
    const Region& body = *reader_->regions[0];
    return reader_->operands[0] == groups_.count && reduction.group == body.params[0] &&
           std::ranges::count(body.body, reduction.pass) > 0;
  }

  /// Whether no check can fail, in the code or in the views that it reads. Those of the grouped items do not count.
  bool isHarmless(const Block& block) {
    return allOf(block, [&](const Stmt& stmt) {
      const auto* at = stmt.as<At>();
      if (!at) return !stmt.is<Check>() && !stmt.is<Loop>();
      if (m_.definitionOf(at->view) == &grouping_ || rowOf(at->view)) return true;
      const auto* map = m_.definedBy<Map>(at->view);
      return map && (!harmless_.insert(map).second || isHarmless(map->body.body));
    });
  }

  const Module& m_;
  Readers& found_;
  const Stmt& grouping_;
  Groups groups_;
  Use use_;
  bool isRefused_ = false;
  const Stmt* reader_ = nullptr;
  std::unordered_set<Value> own_;  ///< Defined in the reader.
  std::unordered_set<const Stmt*> reductions_;
  std::unordered_set<const Map*> harmless_;
};

/// Shows each grouping's finder the users of its rows, in one walk for all groupings.
class Survey {
 public:
  Survey(const Module& module, const Exposed& exposed, Use use) : m_(module), exposed_(exposed), use_(use) {}

  Readers run() && {
    found_.code = exposed_.code;
    visit(found_.code);
    for (const ReaderFinder& finder : finders_) {
      found_.groupings.push_back(&finder.grouping());
      if (!finder.isRefused()) continue;
      found_.refused.push_back(exposed_.originals.at(finder.grouping().results[0]));
      if (entangled_.contains(&finder)) found_.entangled.push_back(found_.refused.back());
    }
    return std::move(found_);
  }

 private:
  void visit(const Block& block) {
    for (const Stmt* stmt : block) {
      if (stmt->is<If>() || stmt->is<Loop>()) {
        for (const Region* region : stmt->regions) {
          visit(region->body);
          noteUses(region->results, nullptr);
        }
        continue;
      }
      noteUses(stmt->inputs, stmt);
      if (!stmt->is<GroupBy>() || !exposed_.originals.contains(stmt->results[0])) continue;
      ReaderFinder& finder = finders_.emplace_back(m_, found_, *stmt, use_);
      for (const Value column : finder.rows()) finderOf_[column] = &finder;
    }
  }

  void noteUses(const Values& values, const Stmt* user) {
    ReaderFinder* earlier = nullptr;
    for (const Value value : values) {
      const auto found = finderOf_.find(value);
      if (found == finderOf_.end()) continue;
      found->second->noteUser(user);
      if (!user) continue;
      // Inputs are sorted, and so come in the order of their groupings.
      if (earlier && earlier != found->second) entangled_.insert(earlier);
      if (user->is<GroupBy>()) entangled_.insert(found->second);
      earlier = found->second;
    }
  }

  const Module& m_;
  const Exposed& exposed_;
  Use use_;
  Readers found_;
  std::deque<ReaderFinder> finders_;
  std::unordered_map<Value, ReaderFinder*> finderOf_;
  std::unordered_set<const ReaderFinder*> entangled_;
};

}  // namespace

Readers findReaders(Module& module, Use use, const Treat& treat) {
  return Survey(module, exposeRows(module, treat), use).run();
}

}  // namespace pipec::passes::groups
