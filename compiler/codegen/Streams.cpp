#include "compiler/codegen/Streams.h"

#include <algorithm>
#include <tuple>

#include "compiler/ir/Linear.h"

namespace pipec::codegen {
namespace {

/// These keep the compiler's own arithmetic on steps and offsets from overflowing.
constexpr int64_t kMaxStep = int64_t{1} << 24;
constexpr int64_t kMaxOffset = int64_t{1} << 48;

bool isInvariant(const ir::Module& module, const ir::Stmt& pass, ir::Value value) {
  return module.constantOf(value) || std::ranges::binary_search(pass.inputs, value);
}

void addLoad(std::vector<Stream>& streams, const ir::Module& module, const ir::Stmt& pass, const ir::Stmt& stmt) {
  const ir::Load& load = *stmt.as<ir::Load>();
  const std::optional<Stream> found = streamAt(module, pass, load.buffer, load.index, stmt.results[0]);
  if (!found) return;
  const Stream own{load.buffer, found->step, found->base, load.once, {}};
  const auto identity = [](const Stream& s) { return std::tie(s.buffer, s.step, s.base, s.once); };
  auto stream = std::ranges::find(streams, identity(own), identity);
  if (stream == streams.end()) stream = streams.insert(stream, own);
  stream->resultsByOffset.emplace(found->lowestOffset(), stmt.results[0]);
}

}  // namespace

std::optional<Stream> streamAt(const ir::Module& module, const ir::Stmt& pass, ir::Value buffer, ir::Value index,
                               ir::Value result) {
  const auto invariant = [&](ir::Value value) { return isInvariant(module, pass, value); };
  ir::Linear linear = ir::linearize(module, index, std::not_fn(invariant));
  const auto position = linear.factors.extract(pass.regions[0]->params[0]);
  if (!position || position.mapped() < -kMaxStep || position.mapped() > kMaxStep) return std::nullopt;
  if (linear.constant < -kMaxOffset || linear.constant > kMaxOffset) return std::nullopt;
  if (!std::ranges::all_of(linear.factors, [&](const auto& term) { return invariant(term.first); }))
    return std::nullopt;
  return Stream{buffer, position.mapped(), linear.factors, false, {{linear.constant, result}}};
}

Value Stream::indexAt(const Evaluator& scope, Value position) const {
  Value index = position * step;
  for (const auto& [value, factor] : base) index = index + (scope[value] * factor);
  return index;
}

Pointer Stream::originAt(const Evaluator& scope, Value position) const {
  return scope.column(buffer).items + indexAt(scope, position);
}

Value Stream::load(const Evaluator& scope, Value position, int64_t offset) const {
  const Access access = scope.column(buffer).isWritten ? Access::Plain : Access::Constant;
  return scope.emitter().load(originAt(scope, position) + offset, access);
}

Value Stream::isInside(const Evaluator& scope, Value first, Value last, int64_t lowest, int64_t highest) const {
  const Column& column = scope.column(buffer);
  const Value low = indexAt(scope, step > 0 ? first : last) + lowest;
  const Value high = indexAt(scope, step > 0 ? last : first) + highest;
  return isWithin(low, column.capacity) & isWithin(high, column.capacity);
}

Value Stream::holds(const Evaluator& scope, Value first, Value last, int64_t lowest, int64_t highest) const {
  const Value inside = isInside(scope, first, last, lowest, highest);
  return inside & scope.column(buffer).isDense();
}

Interior::Interior(const ir::Module& module, const ir::Stmt& pass) : pass(pass) {
  const ir::Pass& node = *pass.as<ir::Pass>();
  for (const ir::Stmt* stmt : node.body.body) {
    if (stmt->is<ir::Load>()) addLoad(streams, module, pass, *stmt);
    const auto* less = stmt->as<ir::Compute>();
    if (!less || less->op != ir::Op::Lt || less->operands[0] != node.body.params[0]) continue;
    const ir::Value length = less->operands[1];
    if (isInvariant(module, pass, length) && ir::similarLengths(module, length, node.length)) {
      lengthOfGuard[stmt->results[0]] = length;
    }
  }
  if (std::ranges::none_of(streams, [](const Stream& s) { return s.base.empty() && s.lowestOffset() < 0; })) return;
  for (const ir::Stmt* stmt : node.body.body) {
    const auto* test = stmt->as<ir::Compute>();
    if (test && test->op == ir::Op::Eq && test->operands[0] == node.body.params[0] &&
        module.constantOf(test->operands[1]) == 0) {
      testsForFirst.push_back(stmt->results[0]);
    }
  }
}

Value Interior::end(const Evaluator& scope, Value length) const {
  for (const auto& guard : lengthOfGuard) length = min(length, scope[guard.second]);
  return length;
}

Value Interior::streamsHold(const Evaluator& scope, Value first, Value end) const {
  Value hold = first.k->boolean(true);
  for (const Stream& stream : streams)
    hold = hold & stream.holds(scope, first, end - 1, stream.lowestOffset(), stream.highestOffset());
  return hold;
}

void Interior::loadStreams(Evaluator& item, Value position) const {
  for (const Stream& stream : streams) {
    for (const auto& [offset, result] : stream.resultsByOffset) item.bind(result, stream.load(item, position, offset));
  }
}

void Interior::assumeGuards(Evaluator& item) const {
  for (const auto& guard : lengthOfGuard) item.bind(guard.first, item.emitter().boolean(true));
  for (const ir::Value test : testsForFirst) item.bind(test, item.emitter().boolean(false));
}

}  // namespace pipec::codegen
