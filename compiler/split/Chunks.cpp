#include "compiler/split/Chunks.h"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <utility>
#include <unordered_set>

#include "compiler/split/Guards.h"
#include "compiler/split/MarkCode.h"
#include "compiler/split/Obstacle.h"
#include "compiler/split/Sweep.h"

namespace pipec::split {
namespace {

using namespace ir;
using Kind = rt::Type::Kind;

bool hasFields(const rt::Type& type) { return type.kind == Kind::Tuple || type.kind == Kind::Record; }

/// Calls `visit` for each scalar or array that the type consists of, with the number of its first leaf.
void eachField(const rt::Type& type, size_t& leaf, const std::function<void(const rt::Type&, size_t)>& visit) {
  if (!hasFields(type)) return visit(type, std::exchange(leaf, leaf + rt::leavesOf(type).size()));
  for (const rt::Type& part : type.parts) eachField(part, leaf, visit);
}

bool holdsRows(const rt::Type& array) {
  bool found = false;
  size_t leaf = 0;
  eachField(array.parts[0], leaf, [&](const rt::Type& field, size_t) { found |= field.kind != Kind::Scalar; });
  return found;
}

class Chunker : public Rewriter {
 public:
  Chunker(Builder& builder, const Marks& marks, State& state, std::vector<ChunkGroups>& groups)
      : Rewriter(builder), marks_(marks), state_(state), groups_(groups), guards_(builder, state) {
    for (Field field = 0; field < marks.large.size(); ++field) {
      const Value length = b_.emit(Input{marks.large[field], 0, {Scalar::I64}, true})[0];
      state_.define(b_, field, {length}, [&](const Values& left, const Values& right) { return sum(left, right); });
    }
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (const Mark* mark = marks_.find(stmt)) {
      Values& leaves = expanded_[mark];
      if (leaves.empty()) leaves = expand(*mark);
      return {leaf(stmt, leaves)};
    }
    if (isCopying_) return Rewriter::rewrite(stmt);
    if (const auto* input = stmt.as<Input>(); input && state_.readingOf(input->input).source == Source::Chunk) {
      return {largeInput(*input, stmt.results[0])};
    }
    if (const auto* check = stmt.as<Check>()) noteEqualLengths(*check);
    const bool isSweep = stmt.is<Map>() || stmt.is<Pass>() || stmt.is<Flatten>();
    if (!readsChunks(stmt) && !(isSweep && spaces_.ofLength.contains(stmt.operands[0]))) {
      return guards_.emit(stmt, plainCopy(stmt));
    }
    if (stmt.is<Flatten>()) return flatten(stmt);
    if (isSweep) return sweep(withoutInvariants(stmt));
    if (stmt.is<If>()) return branch(stmt);
    if (const auto* output = stmt.as<Output>()) return stream(*output);
    throw Obstacle(stmt.origin, stmt.is<Sort>() ? kSorts : stmt.is<Loop>() ? kLoops : kGathers);
  }

 private:
  Node plainCopy(const Stmt& stmt) {
    const llvm::SaveAndRestore copying(isCopying_, true);
    return copy(stmt);
  }

  bool anyChunked(const Values& values) const {
    return std::ranges::any_of(values, [&](Value value) { return spaces_.isChunked(value); });
  }

  bool readsChunks(const Stmt& stmt) const {
    bool reads = anyChunked(stmt.inputs);
    walk({&stmt}, [&](const Stmt& inner) {
      if (const Mark* mark = marks_.find(inner)) reads |= anyChunked(mark->source) || anyChunked(mark->captured);
    });
    return reads;
  }

  /// That of an array of this length which has chunked columns.
  Space spaceOf(Value length) const {
    const Space* space = find(spaces_.ofLength, length);
    if (!space) space = find(spaces_.ofEqualLength, length);
    if (!space) throw Obstacle(m_.origin, kNeedsAll);
    return *space;
  }

  /// The part of a column that falls in this chunk.
  Value columnIn(const Space& space, Value column) {
    if (const Cut* cut = find(spaces_.columns, column)) {
      if (*cut != space.cut) throw Obstacle(m_.origin, kGathers);
      return mapped(column);
    }
    return b_.map(space.length, [&](Value i) { return Values{b_.at(mapped(column), sum({i}, {space.base})[0])}; })[0];
  }

  Values columnsIn(const Space& space, std::span<const Value> columns) {
    Values chunks;
    for (const Value column : columns) chunks.push_back(columnIn(space, column));
    return chunks;
  }

  Values sum(const Values& left, const Values& right) { return {b_.compute(Op::Add, {left[0], right[0]})}; }

  Value largeInput(const Input& input, Value old) {
    const Space space{
        {}, state_.read(b_, Source::Offset, 0)[0], b_.emit(Input{input.input, 0, {Scalar::I64}, true})[0]};
    if (input.leaf == 0) {
      spaces_.ofLength[old] = space;
      return state_.read(b_, Source::Length, state_.readingOf(input.input).field)[0];
    }
    spaces_.columns[old] = space.cut;
    if (holdsRows(m_.inputs[input.input].type)) spaces_.offsets[old] = space;
    return b_.emit(input)[0];
  }

  /// Only the finish can check that two lengths are equal. Until then, the chunks of both end with the shorter.
  void noteEqualLengths(const Check& check) {
    const Values* lengths = m_.operandsOf(check.condition, Op::Eq);
    if (!lengths) return;
    const bool isFirstLarge = spaces_.ofLength.contains((*lengths)[0]);
    const Value other = (*lengths)[isFirstLarge ? 1 : 0];
    const auto large = spaces_.ofLength.find((*lengths)[isFirstLarge ? 0 : 1]);
    if (large == spaces_.ofLength.end()) return;

    Space& space = large->second;
    if (const auto peer = spaces_.ofLength.find(other); peer != spaces_.ofLength.end()) {
      if (peer->second.cut != space.cut) return;
      space.length = peer->second.length = b_.compute(Op::Min, {space.length, peer->second.length});
    } else if (!state_.needsOf(mapped(other)).has(Source::Total)) {
      const Value left = b_.compute(Op::Max, {b_.compute(Op::Sub, {mapped(other), space.base}), b_.integer(0)});
      space.length = b_.compute(Op::Min, {space.length, left});
      spaces_.ofEqualLength[other] = space;
    }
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
    guards_.under(b_.compute(Op::Lt, {b_.integer(0), mapped(stmt.operands[0])}), [&] {
      for (const Stmt* inner : std::exchange(body.body, {})) {
        if (!hoist(inner)) body.body.push_back(inner);
      }
    });
    return *m_.add(std::move(node), stmt.results);
  }

  Values sweep(const Stmt& stmt) {
    const auto offsets = std::ranges::find_if(stmt.inputs, [&](Value v) { return spaces_.offsets.contains(v); });
    if (offsets != stmt.inputs.end()) return layOutRows(stmt, spaces_.offsets.at(*offsets));
    if (!readsChunks(stmt) && !spaces_.ofLength.contains(stmt.operands[0])) return guards_.emit(stmt, plainCopy(stmt));
    return emitSweep(b_, state_, spaces_,
                     {stmt, mapped(stmt.inputs), spaceOf(stmt.operands[0]), guards_.forChunk({&stmt})});
  }

  /// The map that reads stored rows and the pass that stores their offsets serve a chunk as they do a whole array.
  Values layOutRows(const Stmt& stmt, const Space& space) {
    Node node = plainCopy(stmt);
    if (auto* map = std::get_if<Map>(&node)) {
      map->length = space.length;
    } else {
      std::get<Pass>(node).length = b_.compute(Op::Add, {space.length, b_.integer(1)});
      spaces_.offsets[stmt.results[0]] = space;
    }
    for (const Value result : stmt.results) spaces_.columns[result] = space.cut;
    return b_.emit(std::move(node));
  }

  Values flatten(const Stmt& stmt) {
    const Flatten& old = *stmt.as<Flatten>();
    Space rows = spaceOf(old.rows);
    rows.length = b_.select(guards_.forChunk({&stmt}), rows.length, b_.integer(0));
    Values results = b_.emit(Flatten{rows.length, columnIn(rows, old.lengths), columnsIn(rows, old.columns)});

    const Field count = state_.addField({.scalar = Scalar::I64});
    const Space items{join(rows.cut, {old.lengths}), state_.carried(b_, count, {b_.integer(0)})[0], results[0]};
    results[0] = state_.define(b_, count, {items.length}, [&](auto& left, auto& right) { return sum(left, right); })[0];
    spaces_.ofLength[stmt.results[0]] = items;
    spaces_.offsets[stmt.results[1]] = rows;
    for (const Value column : std::span(stmt.results).subspan(1)) spaces_.columns[column] = items.cut;
    return results;
  }

  Values branch(const Stmt& stmt) {
    const If& node = *stmt.as<If>();
    const Value condition = mapped(node.condition);
    const auto runArm = [&](Value guard, const Region& arm) {
      // What an arm checks holds only there.
      const llvm::SaveAndRestore equal(spaces_.ofEqualLength);
      const llvm::SaveAndRestore lengths(spaces_.ofLength);
      guards_.under(guard, [&] { run(arm.body); });
      return spaces_.ofLength;
    };
    const auto lengthsThen = runArm(condition, node.then);
    const auto lengthsOtherwise = runArm(b_.negation(condition), node.otherwise);

    const auto either = [&](const Cut& a, const Cut& b) { return a == b ? a : join(join(a, {node.condition}), b); };
    Values results;
    for (size_t i = 0; i < stmt.results.size(); ++i) {
      const Value then = node.then.results[i];
      const Value otherwise = node.otherwise.results[i];
      if (spaces_.isChunked(then) != spaces_.isChunked(otherwise) || spaces_.offsets.contains(then)) {
        throw Obstacle(stmt.origin, kNeedsAll);
      }
      if (spaces_.isChunked(then)) {
        spaces_.columns[stmt.results[i]] = either(spaces_.columns.at(then), spaces_.columns.at(otherwise));
      }
      const Space* a = find(lengthsThen, then);
      const Space* b = find(lengthsOtherwise, otherwise);
      if (a && b) {
        spaces_.ofLength[stmt.results[i]] = {either(a->cut, b->cut), b_.select(condition, a->base, b->base),
                                             b_.select(condition, a->length, b->length)};
      }
      // One branch for each, since they may go to different parts.
      results.push_back(b_.emit(If{condition, {.results = {mapped(then)}}, {.results = {mapped(otherwise)}}})[0]);
    }
    return results;
  }

  Values stream(const Output& output) {
    const Module::Port port = m_.outputs[output.output];
    if (port.name.empty()) throw Obstacle(m_.origin, kPrints);
    Values leaves = mapped(output.leaves);
    size_t next = 0;
    eachField(port.type, next, [&](const rt::Type& array, size_t length) {
      const auto first = output.leaves.begin() + static_cast<ptrdiff_t>(length);
      if (!anyChunked({first, output.leaves.begin() + static_cast<ptrdiff_t>(next)})) {
        throw Obstacle(m_.origin, kMixedOutput);
      }
      const Space space = spaceOf(*first);
      leaves[length] = space.length;
      size_t column = length + 1;
      eachField(array.parts[0], column, [&](const rt::Type& field, size_t leaf) {
        if (field.kind != Kind::Scalar) return;
        leaves[leaf] = b_.materialize({columnIn(space, output.leaves[leaf])}, space.length)[0];
      });
    });
    state_.streamOutput(output.output);
    return b_.emit(Output{output.output, std::move(leaves)});
  }

  /// Gives the leaves of the mark's result.
  Values expand(const Mark& mark) {
    if (anyChunked(mark.captured)) throw Obstacle(m_.origin, kGathers);
    MarkCode code(b_, mark, mapped(mark.captured));
    const auto* slice = std::get_if<Slice>(&mark.stage);
    const auto* summary = std::get_if<Summary>(&mark.stage);
    const auto count = [&](Value length) { return code.apply(slice->count, {length})[0]; };
    const Value total = mapped(mark.source[0]);
    const Values columns(mark.source.begin() + 1, mark.source.end());
    if (!anyChunked(columns)) {
      if (slice) return code.slice(*slice, mapped(columns), b_.integer(0), b_.integer(0), count(total));
      return apply(summary ? summary->compute : std::get<Groups>(mark.stage).compute, mapped(mark.source));
    }

    const Space space = spaceOf(mark.source[0]);
    if (slice) {
      const Value first = count(space.base);
      Values leaves =
          code.slice(*slice, columnsIn(space, columns), space.base, first, count(sum({space.base}, {space.length})[0]));
      // The builder gives equal code one name.
      const Value name = b_.map(b_.integer(0), [&](Value length) { return Values{count(length)}; })[0];
      sliced_[&mark] = {join(space.cut, {name}), first, std::exchange(leaves[0], count(total))};
      return leaves;
    }
    const Region& compute = summary ? summary->compute : std::get<Groups>(mark.stage).compute;
    const Value length = b_.select(guards_.forChunk(compute.body, columns), space.length, b_.integer(0));
    const Values chunk = join({length}, columnsIn(space, columns));
    if (summary) return code.define(state_, summary->merger, code.apply(compute, chunk)).total;
    groups_.push_back({&mark, mapped(mark.captured), chunk, state_.placeholders(b_, viewsLike(compute.results))});
    return groups_.back().leaves;
  }

  std::vector<Type> viewsLike(const Values& values) const {
    std::vector<Type> types = m_.typesOf(values);
    for (Type& type : types) type.stored = false;
    return types;
  }

  Value leaf(const Stmt& stmt, const Values& leaves) {
    const uint32_t index = stmt.as<Input>()->leaf;
    if (const auto slice = sliced_.find(marks_.find(stmt)); slice != sliced_.end()) {
      if (index == 0) spaces_.ofLength[stmt.results[0]] = slice->second;
      if (index > 0) spaces_.columns[stmt.results[0]] = slice->second.cut;
    }
    return leaves[index];
  }

  const Marks& marks_;
  State& state_;
  std::vector<ChunkGroups>& groups_;
  Guards guards_;
  Spaces spaces_;
  std::unordered_map<const Mark*, Values> expanded_;
  std::unordered_map<const Mark*, Space> sliced_;
  bool isCopying_ = false;  ///< In the regions of a statement that is copied as it is.
};

}  // namespace

std::vector<ChunkGroups> coverOneChunk(Module& module, const Marks& marks, State& state) {
  std::vector<ChunkGroups> groups;
  rewriteModule<Chunker>(module, marks, state, groups);
  return groups;
}

}  // namespace pipec::split
