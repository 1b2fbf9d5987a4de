// Works out a pass's branches and loops for a batch of positions, one statement at a time, and leaves their results in
// tables. The rest of the body is then straight code, and no later sweep repeats the work.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "compiler/codegen/Streams.h"
#include "compiler/ir/Phases.h"

namespace pipec::codegen {

/// What a pass works out by batches.
struct BatchedWork {
  /// None if that would gain nothing.
  static std::optional<BatchedWork> of(const ir::Module& module, const ir::Stmt& pass, const ir::Phases& phases);

  ir::Block statements;
  ir::Values guards;  ///< A sweep may skip the positions at which one of these is false.
};

class Batch {
 public:
  /// It has room for `size` positions.
  Batch(const Evaluator& scope, const Interior& interior, BatchedWork work, int64_t size);

  int64_t size() const { return size_; }
  bool holds(const ir::Stmt* stmt) const { return llvm::is_contained(work_.statements, stmt); }

  /// A kernel may spell this only once.
  void prepare(Value first, Value count);
  /// Binds all that the tables know of a position that has been prepared.
  void bind(Evaluator& item, Value position) const;
  /// Calls `few` with the number of positions that the guards keep and a way to find each, or else `many`.
  void sift(const std::function<void(Value count, const std::function<Value(Value)>& positionAt)>& few,
            const std::function<void()>& many) const;

 private:
  using Tables = std::map<ir::Value, Pointer>;

  /// Positions, counted from the batch's first. With no `list`, they are all those of the batch.
  struct Lanes {
    Value count;
    std::optional<Pointer> list;
  };

  /// The code for one lane, which computes each value when it is first asked for.
  class Item;

  /// Spares later code from computing the condition again.
  void remember(ir::Value condition, Pointer table, Tables& tables) const;
  Pointer newTable(Scalar type) const;
  /// Those after `count` are false, so that they can be packed as whole vectors.
  Pointer newFlags(Value count) const;
  void forEach(const Lanes& lanes, const Tables& tables, bool isStraight,
               const std::function<void(Item&, Value number)>& visit) const;
  void listKept(Value count);
  /// Adds the tables of its results, which are new unless they have `homes`.
  void run(const ir::Stmt& stmt, const Lanes& lanes, Tables& tables, const Tables& homes) const;
  void run(const ir::Region& side, const Lanes& lanes, Tables tables, const FieldArrays& results) const;
  void part(const ir::If& node, const Lanes& lanes, Tables& tables, const FieldArrays& results) const;

  const Evaluator& scope_;
  Emitter& k_;
  const ir::Region& body_;
  const Interior& interior_;
  BatchedWork work_;
  int64_t size_;
  std::set<ir::Value> varying_;
  Var first_;
  Value streamsHold_;
  Tables tables_;
  Var keepsFew_, keptCount_;
  Pointer kept_;
};

}  // namespace pipec::codegen
