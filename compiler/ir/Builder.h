// Appends statements to the innermost open region, folding what it can and reusing equal statements in scope.
#pragma once

#include <llvm/ADT/StringMap.h>

#include <functional>
#include <vector>

#include "compiler/ir/Module.h"

namespace pipec::ir {

class Builder {
 public:
  /// `locate`, if given, is asked for the origin of each new statement.
  explicit Builder(Module& module, std::function<Origin()> locate = {}) : module_(module), locate_(std::move(locate)) {}

  Module& module() const { return module_; }

  /// The node's results, or values equal to them.
  Values emit(Node node);
  /// Appends statements as they are. They must stand nowhere else.
  void splice(const Block& block);
  /// Everything emitted outside any region.
  Block finish();

  /// A region holding what `fill` emits, with a new parameter for each of `like`. If `fill` throws, nothing is left
  /// open.
  Region region(const std::vector<Type>& like, const std::function<Values(const Values&)>& fill);
  Region region(const std::function<Values()>& fill);
  /// A body for a map or a pass.
  Region overPositions(const std::function<Values(Value position)>& fill);
  /// An operator for a `Combine` or an `Accumulate`. It shares no statement with the enclosing body, since it also runs
  /// between positions.
  Region operatorRegion(const std::vector<Type>& like, const std::function<Values(const Values&)>& fill);
  /// The region with more emitted at its end. `fill` takes its results and gives new ones.
  Region extend(const Region& region, const std::function<Values(const Values&)>& fill);

  /// Names the innermost open region, for `isOpen`.
  uint64_t scope() const { return scopes_.back().id; }
  /// Whether values emitted in that scope may still be used.
  bool isOpen(uint64_t scope) const;

  /// How many regions are open.
  size_t depth() const { return scopes_.size() - 1; }
  /// The depth at which code that needs only these values leaves all the loops, maps and operators that it can.
  size_t invariantDepthOf(const Values& values) const;
  /// Has `fill` emit into the open region at that depth, before the regions that are open inside it.
  void outside(size_t depth, const std::function<void()>& fill);

  Value integer(int64_t value) { return module_.constant(Scalar::I64, static_cast<Word>(value)); }
  Value boolean(bool value) { return module_.constant(Scalar::Bool, value ? 1 : 0); }

  /// Any operation but the two casts.
  Value compute(Op op, Values operands);
  Value cast(Scalar type, Value value);
  Value bitcast(Scalar type, Value value);
  Value select(Value condition, Value then, Value otherwise) {
    return compute(Op::Select, {condition, then, otherwise});
  }
  Values select(Value condition, const Values& then, const Values& otherwise);
  Value negation(Value condition) { return compute(Op::Xor, {condition, boolean(true)}); }
  Value lookup(LookupTable table, Value index);
  /// The site's value types are filled in here.
  void check(Value condition, rt::Site site, Values values);

  Values branch(Value condition, const std::function<Values()>& then, const std::function<Values()>& otherwise);
  Values map(Value length, const std::function<Values(Value position)>& fill);
  Values pass(Value length, const std::function<Values(Value position)>& fill);
  /// An item of a view or a buffer.
  Value at(Value array, Value index);
  Values at(const Values& arrays, Value index);
  /// In a pass's body: a new buffer for each item, which gets it at the position.
  Values store(Value position, const Values& items, bool pinned = false);
  /// Buffers holding the first `length` items of columns.
  Values materialize(const Values& columns, Value length, bool pinned = false);

 private:
  struct Emitted {
    const Stmt* stmt;
    size_t depth;
  };
  using Known = llvm::StringMap<Emitted>;  ///< By the bytes of their fingerprints.

  struct Scope {
    uint64_t id = 0;
    bool isOperator = false;
    Value firstParam;  ///< Of a region that may run many times. Its own values are those made since.
    Block body;
    llvm::SmallVector<Known::value_type*> known;
  };

  Region within(Values params, const std::function<Values(const Values&)>& fill);
  Values append(Node node);

  Module& module_;
  std::function<Origin()> locate_;
  std::vector<Scope> scopes_{1};
  uint64_t scopesOpened_ = 0;
  Known known_;
};

}  // namespace pipec::ir
