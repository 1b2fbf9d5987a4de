#include "compiler/split/Steps.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "compiler/split/Across.h"
#include "compiler/split/Obstacle.h"
#include "compiler/split/Stages.h"
#include "compiler/split/Types.h"
#include "runtime/plan/Plan.h"

namespace pipec::split {
namespace {

using namespace ir;

bool holdsRows(const rt::Type& array) {
  const auto isArray = [](const Member& field) { return field.type.kind != rt::Type::Kind::Scalar; };
  return std::ranges::any_of(membersOf(array.parts[0]), isArray);
}

class Chunker : public Rewriter {
 public:
  Chunker(Builder& builder, State& state) : Rewriter(builder), cx_{builder, *this, state} {
    for (const auto [field, input] : llvm::enumerate(state.large())) state.defineCount(b_, field, lengthOfChunk(input));
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (isChunkedStage(stmt)) return stage(stmt);
    if (isCopying_) return Rewriter::rewrite(stmt);
    if (const auto* input = stmt.as<Input>(); input && cx_.state.readingOf(input->input).role == Role::Chunk) {
      return {largeInput(*input, stmt.results[0])};
    }
    if (const auto* check = stmt.as<Check>()) noteEqualLengths(*check);
    const bool isSweep = stmt.is<Map>() || stmt.is<Pass>() || stmt.is<Flatten>();
    if (!readsChunks(stmt) && !(isSweep && cx_.spaces.ofLength.contains(stmt.operands[0]))) {
      Values results = cx_.guards.emit(stmt, plainCopy(stmt));
      if (stmt.is<Compute>()) noteTestForItems(stmt.results[0], results[0]);
      return results;
    }
    if (stmt.is<Flatten>()) return flatten(stmt);
    if (isSweep) return sweep(withoutInvariants(stmt));
    if (stmt.is<If>()) return branch(stmt);
    if (stmt.is<Sort>() || stmt.is<Claim>() || stmt.is<GroupBy>()) cx_.refuse(kSorts);
    if (stmt.is<Launch>()) cx_.refuse(kNeedsAll);
    if (!stmt.is<Output>()) cx_.refuse(stmt.is<Loop>() ? kLoops : kGathers);
    emitStreamed(cx_, *stmt.as<Output>());
    return {};
  }

 private:
  Node plainCopy(const Stmt& stmt) {
    const llvm::SaveAndRestore copying(isCopying_, true);
    return copy(stmt);
  }

  /// For a grouping, whose regions capture values only to find the keys of a chunk's items.
  Node copyForChunk(const Stmt& stmt) {
    const Values inputs = mapped(stmt.inputs);
    bind(stmt.inputs, cx_.knownIn(cx_.spaceOf(stmt.operands[0]), inputs));
    Node node = plainCopy(stmt);
    bind(stmt.inputs, inputs);
    return node;
  }

  bool readsChunks(const Stmt& stmt) const { return cx_.spaces.anyChunked(stmt.inputs); }

  Values stage(const Stmt& stmt) {
    for (const Region* region : stmt.regions) {
      if (cx_.spaces.anyChunked(capturedBy(*region))) cx_.refuse(kNeedsAll);
    }
    if (stmt.is<Slice>()) return emitSlice(cx_, stmt, std::get<Slice>(plainCopy(stmt)));
    if (readsChunks(stmt) && stmt.is<Carry>()) return emitCarry(cx_, stmt, std::get<Carry>(plainCopy(stmt)));
    if (readsChunks(stmt)) return emitOnChunk(cx_, stmt, stmt.is<GroupBy>() ? copyForChunk(stmt) : plainCopy(stmt));
    // The array has turned out to be small.
    if (const auto* carry = stmt.as<Carry>()) {
      const Values whole = mapped(carry->array);
      Values none = whole;
      none[0] = b_.integer(0);
      return apply(carry->step, join(join(none, whole), {b_.boolean(true)}));
    }
    if (const auto* summary = stmt.as<Summary>()) return apply(summary->compute, mapped(summary->array));
    GroupBy grouping = std::get<GroupBy>(plainCopy(stmt));
    grouping.chunked = {};
    return isCopying_ ? b_.emit(std::move(grouping)) : cx_.guards.emit(stmt, std::move(grouping));
  }

  Value lengthOfChunk(uint32_t input) { return b_.emit(Input{input, 0, {Scalar::I64}, kMostStoredItems})[0]; }

  Value largeInput(const Input& input, Value old) {
    const Space space{{}, cx_.state.read(b_, Role::Offset, 0)[0], lengthOfChunk(input.input)};
    if (input.leaf == 0) {
      cx_.spaces.ofLength[old] = space;
      return cx_.state.read(b_, Role::Length, cx_.state.readingOf(input.input).field)[0];
    }
    if (input.type.isScalar()) return width(input, space.length);
    cx_.spaces.columns[old] = space.cut;
    if (holdsRows(m_.inputs[input.input].type)) cx_.spaces.offsets[old] = space;
    return b_.emit(input)[0];
  }

  /// All the parts may need it, so it comes as a small input too.
  Value width(const Input& own, Value rows) {
    const std::string name = m_.inputs[own.input].name;
    m_.inputs.push_back({widthInputOf(name, own.leaf), {.scalar = Scalar::I64}});
    const Values widths{b_.emit(own)[0],
                        b_.emit(Input{static_cast<uint32_t>(m_.inputs.size() - 1), 0, own.type, own.longest})[0]};
    b_.check(b_.compute(Op::Or, {b_.compute(Op::Eq, {rows, b_.integer(0)}), b_.compute(Op::Eq, widths)}),
             {.message = "a chunk of input `" + name + "` has rows of length {}, but the whole has rows of length {}",
              .fault = rt::Fault::Input},
             widths);
    return widths[1];
  }

  /// Only the finish can check that two lengths are equal. Until then, the chunks of both end with the shorter.
  void noteEqualLengths(const Check& check) {
    const Values* lengths = m_.operandsOf(check.condition, Op::Eq);
    if (!lengths) return;
    const bool isFirstLarge = cx_.spaces.ofLength.contains((*lengths)[0]);
    const Value other = (*lengths)[isFirstLarge ? 1 : 0];
    const auto large = cx_.spaces.ofLength.find((*lengths)[isFirstLarge ? 0 : 1]);
    if (large == cx_.spaces.ofLength.end()) return;

    Space& space = large->second;
    if (const auto peer = cx_.spaces.ofLength.find(other); peer != cx_.spaces.ofLength.end()) {
      if (peer->second.cut != space.cut) return;
      space.length = peer->second.length = b_.compute(Op::Min, {space.length, peer->second.length});
    } else if (!cx_.state.needsOf(mapped(other)).has(Role::Total)) {
      const Value left = b_.compute(Op::Max, {b_.compute(Op::Sub, {mapped(other), space.base}), b_.integer(0)});
      space.length = b_.compute(Op::Min, {space.length, left});
      cx_.spaces.ofEqualLength[other] = space;
    }
  }

  /// Whether an array has any items is a lead too. The width of rows depends on that.
  void noteTestForItems(Value old, Value test) {
    const Values* sides = m_.operandsOf(old, Op::Lt);
    const Space* space = sides && m_.constantOf((*sides)[0]) == 0 ? factIn(cx_.spaces.ofLength, (*sides)[1]) : nullptr;
    if (!space || !cx_.state.needsOf(test).has(Role::Total)) return;
    const Value soFar = b_.compute(Op::Add, {space->base, space->length});
    cx_.leads[test] = {space->cut, b_.compute(Op::Lt, {b_.integer(0), soFar})};
  }

  /// Rewrites the stages on large arrays that stand in a map or a pass without depending on its position.
  const Stmt& withoutInvariants(const Stmt& stmt) {
    Node node = stmt.node;
    Region& body = *partsOf(node).regions[0];
    std::unordered_set<Value> varying{body.params[0]};
    const auto hoist = [&](const Stmt* inner) {
      const bool moves = (inner->effects.speculatable() || (inner->is<Pass>() && readsChunks(*inner))) &&
                         !inner->positional &&
                         std::ranges::none_of(inner->inputs, [&](Value input) { return varying.contains(input); });
      moves ? run({inner}) : varying.insert(inner->results.begin(), inner->results.end());
      return moves;
    };
    cx_.guards.under(b_.compute(Op::Lt, {b_.integer(0), mapped(stmt.operands[0])}), [&] {
      for (const Stmt* inner : std::exchange(body.body, {})) {
        if (!hoist(inner)) body.body.push_back(inner);
      }
    });
    return *m_.add(std::move(node), stmt.results);
  }

  Values sweep(const Stmt& stmt) {
    const auto offsets = std::ranges::find_if(stmt.inputs, [&](Value v) { return cx_.spaces.offsets.contains(v); });
    if (offsets != stmt.inputs.end()) return layOutRows(stmt, cx_.spaces.offsets.at(*offsets));
    if (!readsChunks(stmt) && !cx_.spaces.ofLength.contains(stmt.operands[0]))
      return cx_.guards.emit(stmt, plainCopy(stmt));
    return cx_.spaces.find(stmt.operands[0]) ? emitSweep(cx_, stmt) : across_.emit(stmt);
  }

  /// The map that reads stored rows and the pass that stores their offsets serve a chunk as they do a whole array.
  Values layOutRows(const Stmt& stmt, const Space& space) {
    Node node = plainCopy(stmt);
    if (auto* map = std::get_if<Map>(&node)) {
      map->length = space.length;
    } else {
      std::get<Pass>(node).length = b_.compute(Op::Add, {space.length, b_.integer(1)});
      cx_.spaces.offsets[stmt.results[0]] = space;
    }
    for (const Value result : stmt.results) cx_.spaces.columns[result] = space.cut;
    return b_.emit(std::move(node));
  }

  Values flatten(const Stmt& stmt) {
    const Flatten& old = *stmt.as<Flatten>();
    Space rows = cx_.spaceOf(old.rows);
    rows.length = b_.select(cx_.guards.forChunk({&stmt}), rows.length, b_.integer(0));
    const Value lengths = cx_.columnsIn(rows, Values{old.lengths})[0];
    Values results = b_.emit(Flatten{rows.length, lengths, cx_.columnsIn(rows, old.columns)});

    const Cut items = join(rows.cut, {old.lengths});
    results[0] = cx_.addSpace(stmt.results[0], items, results[0]);
    cx_.spaces.offsets[stmt.results[1]] = rows;
    for (const Value column : std::span(stmt.results).subspan(1)) cx_.spaces.columns[column] = items;
    return results;
  }

  Values branch(const Stmt& stmt) {
    const If& node = *stmt.as<If>();
    const Value condition = mapped(node.condition);
    const auto runArm = [&](Value guard, const Region& arm) {
      // What an arm checks holds only there.
      const llvm::SaveAndRestore equal(cx_.spaces.ofEqualLength);
      const llvm::SaveAndRestore lengths(cx_.spaces.ofLength);
      cx_.guards.under(guard, [&] { run(arm.body); });
      return cx_.spaces.ofLength;
    };
    const auto lengthsThen = runArm(condition, node.then);
    const auto lengthsOtherwise = runArm(b_.negation(condition), node.otherwise);

    // The condition comes first, since the result is not always made from either.
    const auto either = [&](const Cut& a, const Cut& b) {
      return a == b ? a : join(join(join({node.condition}, a), {node.condition}), b);
    };
    Values results;
    for (size_t i = 0; i < stmt.results.size(); ++i) {
      const Value then = node.then.results[i];
      const Value otherwise = node.otherwise.results[i];
      if (cx_.spaces.isChunked(then) != cx_.spaces.isChunked(otherwise) || cx_.spaces.offsets.contains(then)) {
        cx_.refuse(kNeedsAll);
      }
      if (cx_.spaces.isChunked(then)) {
        cx_.spaces.columns[stmt.results[i]] = either(cx_.spaces.columns.at(then), cx_.spaces.columns.at(otherwise));
      }
      const Space* a = factIn(lengthsThen, then);
      const Space* b = factIn(lengthsOtherwise, otherwise);
      if (a && b) {
        cx_.spaces.ofLength[stmt.results[i]] = {either(a->cut, b->cut), b_.select(condition, a->base, b->base),
                                                b_.select(condition, a->length, b->length)};
      }
      // One branch for each, since they may go to different parts.
      results.push_back(b_.emit(If{condition, {.results = {mapped(then)}}, {.results = {mapped(otherwise)}}})[0]);
    }
    return results;
  }

  Context cx_;
  Across across_{cx_};
  bool isCopying_ = false;  ///< In the regions of a statement that is copied as it is.
};

}  // namespace

void coverOneChunk(Module& module, State& state) { rewriteModule<Chunker>(module, state); }

}  // namespace pipec::split
