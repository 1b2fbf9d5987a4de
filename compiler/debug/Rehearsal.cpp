#include "compiler/debug/Rehearsal.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "compiler/ir/Monoid.h"
#include "compiler/ir/Rewriter.h"
#include "compiler/passes/Passes.h"
#include "runtime/plan/Plan.h"

namespace pipec::debug {
namespace {

using namespace ir;

/// How often the tests inside a map, a pass or a loop run. The limits of nested ones multiply.
constexpr int64_t kPositions = 1024;
constexpr int64_t kRounds = 256;
constexpr int64_t kWhenNested = 8;

/// Whatever repeats a test is copied twice: cut short with its tests, and whole without them, for later tests to read.
class Rehearser : public Rewriter {
 public:
  using Rewriter::Rewriter;

  /// The last statement's results are not needed.
  void runUpToLastTest(Block block) {
    while (!block.empty() && !holds<DebugTest>({block.back()})) block.pop_back();
    if (block.empty()) return;
    const Stmt& last = *block.back();
    block.pop_back();
    run(block);
    last.is<If>() || last.is<DebugTest>() || last.is<GroupBy>() ? run({&last}) : sample(last);
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (stmt.is<Output>()) return {};
    if (const auto* test = stmt.as<DebugTest>()) return testing_ ? apply(test->code, {}) : Values{};
    // The sort's own tests must run, whatever the keys.
    if (const auto* grouping = stmt.as<GroupBy>()) return apply(grouping->sorted, mapped(grouping->array));
    if (!testing_ || stmt.is<If>() || stmt.positional || !holds<DebugTest>({&stmt})) return Rewriter::rewrite(stmt);
    sample(stmt);
    const llvm::SaveAndRestore whole(testing_, false);
    return Rewriter::rewrite(stmt);
  }

 private:
  void sample(const Stmt& stmt) {
    if (const auto* loop = stmt.as<Loop>()) sampleRounds(*loop);
    if (const auto* pass = stmt.as<Pass>()) samplePositions(mapped(pass->length), pass->body, /*spread=*/false);
    if (const auto* map = stmt.as<Map>()) samplePositions(mapped(map->length), map->body, /*spread=*/true);
  }

  void sampleRounds(const Loop& loop) {
    const Value limit = b_.integer(rounds_);
    const llvm::SaveAndRestore inside(rounds_, kWhenNested);
    const Values initial = join(mapped(loop.initial), {b_.integer(0)});
    b_.emit(Loop{initial, b_.region(m_.typesOf(initial), [&](const Values& state) {
                   Values next = apply(loop.body, {state.begin(), state.end() - 1});
                   const Value done = b_.compute(Op::Add, {state.back(), b_.integer(1)});
                   next[0] = b_.compute(Op::And, {next[0], b_.compute(Op::Lt, {done, limit})});
                   return join(next, {done});
                 })});
  }

  /// The running states of a pass are right only if no position is skipped.
  void samplePositions(Value length, const Region& body, bool spread) {
    const Value taken = b_.compute(Op::Min, {length, b_.integer(positions_)});
    const llvm::SaveAndRestore inside(positions_, kWhenNested);
    const llvm::SaveAndRestore perPosition(rounds_, kWhenNested);
    const Value counted = b_.pass(taken, [&](Value i) {
      apply(body, {spread ? b_.compute(Op::FloorDiv, {b_.compute(Op::Mul, {i, length}), taken}) : i});
      return count(b_, b_.compute(Op::Lt, {b_.integer(0), i})).total;
    })[0];
    // A pass's own checks do not keep it alive, so this one reads its result: unsigned, or bounds would fold it away.
    b_.check(b_.compute(Op::Le, {b_.cast(Scalar::U64, counted), m_.constant(Scalar::U64, kPositions)}),
             {.message = "--debug: a sample is too long", .fault = rt::Fault::Finding}, {});
  }

  bool testing_ = true;
  int64_t positions_ = kPositions;
  int64_t rounds_ = kRounds;
};

}  // namespace

Block separateRehearsal(Module& module) {
  Builder builder(module);
  Rewriter(builder).run(module.body);
  Block script = builder.finish();
  // A view that nothing reads may have no valid items to test.
  passes::removeDeadCode(module);
  Rehearser(builder).runUpToLastTest(std::exchange(module.body, std::move(script)));
  return builder.finish();
}

}  // namespace pipec::debug
