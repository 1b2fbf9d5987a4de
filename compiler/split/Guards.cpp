#include "compiler/split/Guards.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <unordered_set>

#include "compiler/ir/Guard.h"

namespace pipec::split {
namespace {

using namespace ir;

/// Whether the code, or any view that it may read, has a check or a loop.
bool mayFail(const Module& module, Block unread, const Values& views) {
  std::unordered_set<const Stmt*> seen;
  const auto follow = [&](Value value) {
    const Stmt* definition = module.typeOf(value).isView() ? module.definitionOf(value) : nullptr;
    if (definition && seen.insert(definition).second) unread.push_back(definition);
  };
  std::ranges::for_each(views, follow);
  bool fails = false;
  while (!unread.empty() && !fails) {
    const Stmt* next = unread.back();
    unread.pop_back();
    walk({next}, [&](const Stmt& stmt) { fails |= stmt.is<Check>() || stmt.is<Loop>(); });
    std::ranges::for_each(next->inputs, follow);
  }
  return fails;
}

}  // namespace

Value emptyLike(Builder& b, Type type) {
  if (!type.isView()) return b.module().zero(type);
  const Type item{type.scalar, static_cast<uint8_t>(type.rank - 1)};
  return b.map(b.integer(0), [&](Value) { return Values{emptyLike(b, item)}; })[0];
}

void Guards::under(Value condition, const std::function<void()>& work) {
  const bool isEarly = !state_.needsOf(condition).looksAhead();
  const llvm::SaveAndRestore all(all_, b_.compute(Op::And, {all_, condition}));
  const llvm::SaveAndRestore early(early_, isEarly ? b_.compute(Op::And, {early_, condition}) : early_);
  work();
}

Values Guards::emit(const Stmt& original, Node node) const {
  const std::vector<Type> types = b_.module().typesOf(original.results);
  if (all_ == b_.boolean(true)) return b_.emit(std::move(node));
  if (original.effects.speculatable() || std::ranges::none_of(types, &Type::isView)) {
    return emitWhere(b_, all_, original, std::move(node));
  }
  const auto nothing = [&] {
    Values values;
    for (const Type type : types) values.push_back(emptyLike(b_, type));
    return values;
  };
  return b_.branch(all_, [&] { return b_.emit(std::move(node)); }, nothing);
}

Value Guards::forChunk(const Block& code, const Values& views) const {
  return all_ == early_ || mayFail(b_.module(), code, views) ? all_ : early_;
}

}  // namespace pipec::split
