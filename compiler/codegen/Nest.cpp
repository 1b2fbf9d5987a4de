#include "compiler/codegen/Nest.h"

#include <algorithm>

#include "compiler/limits/Budget.h"

namespace pipec::codegen {
namespace {

using ir::Op;

/// Products of sums can double in size at each step.
constexpr size_t kLargestIndex = 24;
constexpr size_t kMostPremises = 8;
/// Steps, counts and offsets below these keep the test's own arithmetic from wrapping.
constexpr int64_t kMostFactor = int64_t{1} << 31;
constexpr int64_t kMostReach = int64_t{1} << 56;
constexpr int64_t kMostNatural = int64_t{1} << 62;

Value isNear(Value value, int64_t limit) { return isWithin(value + limit, value.k->i64(2 * limit)); }

/// A value that equals this one if either is two or more. Lengths and divisors are kept from being less by `max`.
ir::Value unclamped(const ir::Module& module, ir::Value value) {
  while (const ir::Values* operands = module.operandsOf(value, Op::Max)) {
    if (module.constantOf((*operands)[1]).value_or(2) > 1) break;
    value = (*operands)[0];
  }
  return value;
}

/// The `i64` that a `u64` has the bits of, if there is a name for it.
ir::Value signedOf(const ir::Module& module, ir::Value value) {
  const ir::Values* operands = module.operandsOf(value, Op::Cast);
  return operands && module.scalarOf(value) == Scalar::U64 && module.scalarOf((*operands)[0]) == Scalar::I64
             ? (*operands)[0]
             : ir::Value{};
}

}  // namespace

std::optional<Grid> Grid::of(const ir::Module& module, const ir::Stmt& pass) {
  const ir::Region& body = *pass.regions[0];
  for (const ir::Stmt* stmt : body.body) {
    const auto* node = stmt->as<ir::Compute>();
    if (!node || node->op != Op::FloorDiv || node->operands[0] != body.params[0]) continue;
    const ir::Value width = node->operands[1];
    if (module.constantOf(width) || std::ranges::binary_search(pass.inputs, width))
      return Grid{stmt->results[0], width};
  }
  return std::nullopt;
}

ByAxis Grid::down(const ir::Module& module, ir::Value position) const {
  const std::optional<Word> known = module.constantOf(width);
  return {{row, 1}, {position, known ? Polynomial(static_cast<int64_t>(*known)) : Polynomial(width)}};
}

bool storesDensely(const ir::Module& module, const ir::Region& body) {
  return std::ranges::all_of(body.body, [&](const ir::Stmt* stmt) {
    const auto* store = stmt->as<ir::Store>();
    return !store || (!store->slots && store->index == body.params[0] && module.constantOf(store->guard) == 1);
  });
}

Nest::Nest(const ir::Module& module, const ir::Region& body, const std::optional<Grid>& grid)
    : module_(module), body_(body), grid_(grid), own_(body.params) {
  affine_[body.params[0]].steps[body.params[0]] = 1;
  if (grid) affine_[grid->row].steps[grid->row] = 1;
  // Beside loops, the position's own loads take little time, and are better not made a reason for the test to fail.
  visit(body.body, body.params[0], !ir::effectsOf(body.body).passes);
  decideComparisons();
}

void Nest::visit(const ir::Block& block, ir::Value loop, bool isCovered) {
  for (const ir::Stmt* stmt : block) {
    limits::spend(limits::cost::kObject);
    own_.add(stmt->results);
    if (stmt->is<ir::Compute>()) {
      visitCompute(*stmt, &block == &body_.body);
    } else if (const auto* load = stmt->as<ir::Load>(); load && isCovered && isFixed(load->buffer)) {
      const std::optional<Affine> index = relyOn(load->index);
      if (index && require(*index, load->buffer)) reads_[stmt->results[0]] = {load->buffer, *index, loop};
    } else if (const auto* check = stmt->as<ir::Check>(); check && isCovered) {
      visitCheck(*check);
    } else if (const auto* branch = stmt->as<ir::If>()) {
      isRegular_ &= !stmt->effects.passes || isFixed(branch->condition);
      // An arm that no position takes may well load from an empty buffer.
      for (const ir::Region* arm : stmt->regions) visit(arm->body, loop, isCovered && !isFixed(branch->condition));
    } else if (const auto* pass = stmt->as<ir::Pass>()) {
      visitPass(*pass);
    } else {
      isRegular_ &= !stmt->effects.passes;
    }
    const bool makesBuffer =
        !stmt->positional && !std::ranges::all_of(module_.typesOf(stmt->results), &ir::Type::isScalar);
    isRegular_ &= !stmt->effects.loops && !makesBuffer;
  }
}

void Nest::visitPass(const ir::Pass& pass) {
  const auto writes = [](const ir::Stmt* inner) { return inner->positional && !inner->is<ir::Combine>(); };
  const std::optional<Affine> length = relyOn(pass.length);
  isRegular_ &= length && length->steps.empty() && !pass.sharing && std::ranges::none_of(pass.body.body, writes);
  if (length && !isFixed(pass.length)) ownLengths_[pass.length] = length->base;
  const ir::Value position = pass.body.params[0];
  own_.add(position);
  affine_[position].steps[position] = 1;
  lengthOfLoop_[position] = pass.length;
  visit(pass.body.body, position, true);
}

void Nest::visitCompute(const ir::Stmt& stmt, bool atTop) {
  const ir::Compute& node = *stmt.as<ir::Compute>();
  const ir::Value result = stmt.results[0];
  if (node.type != Scalar::I64 || node.operands.size() != 2 || affine_.contains(result)) return;
  const std::optional<Affine> a = affineOf(node.operands[0]);
  const std::optional<Affine> b = affineOf(node.operands[1]);
  if (!a || !b) return;
  std::set<Affine> premises = premises_[node.operands[0]];
  premises.insert(premises_[node.operands[1]].begin(), premises_[node.operands[1]].end());
  std::optional<Affine> affine;
  if (node.op == Op::Add || node.op == Op::Sub) {
    affine = node.op == Op::Add ? *a + *b : *a - *b;
  } else if (node.op == Op::Mul && (a->steps.empty() || b->steps.empty())) {
    affine = a->steps.empty() ? *b * a->base : *a * b->base;
  } else if (node.op == Op::Min || node.op == Op::Max) {
    affine = assumeUnclamped(node, premises);
  } else if (node.op == Op::Mod && grid_ && node.operands == ir::Values{body_.params[0], grid_->width}) {
    affine = *a - (affine_.at(grid_->row) * b->base);
  } else if (node.op == Op::FloorDiv && grid_ && atTop && premises.empty()) {
    affine = assumeSteady(result, *a, node.operands[1]);
  }
  if (!affine || affine->size() > kLargestIndex || premises.size() > kMostPremises) return;
  affine_[result] = *affine;
  premises_[result] = std::move(premises);
}

/// A clamp of an index or of a slice's end does nothing away from the edges.
std::optional<Affine> Nest::assumeUnclamped(const ir::Compute& node, std::set<Affine>& premises) const {
  const bool boundIsFirst = isFixed(node.operands[0]);
  const ir::Value bound = node.operands[boundIsFirst ? 0 : 1];
  const std::optional<Affine> free = affineOf(node.operands[boundIsFirst ? 1 : 0]);
  if (!free || !isFixed(bound)) return std::nullopt;
  const Affine margin = *free - Affine{.steps = {}, .base = polynomialOf(bound)};
  premises.insert(node.op == Op::Max ? margin : margin * -1);
  // The margin cannot have wrapped if either end is small.
  if (module_.boundsOf(bound).least < -kMostNatural || module_.boundsOf(bound).most > kMostNatural)
    premises.insert(*free);
  return free;
}

std::optional<Affine> Nest::assumeSteady(ir::Value quotient, const Affine& dividend, ir::Value divisor) {
  const Affine axis{.steps = {{quotient, 1}}, .base = 0};
  if (!isFixed(divisor) || dividend.steps.contains(body_.params[0]) ||
      !require(dividend - (axis * polynomialOf(divisor)), divisor)) {
    return std::nullopt;
  }
  quotients_[quotient] = {dividend, divisor};
  return axis;
}

void Nest::visitCheck(const ir::Check& check) {
  const ir::Values* operands = module_.operandsOf(check.condition, Op::Lt);
  if (!operands || isFixed(check.condition) || !isFixed((*operands)[1])) return;
  const ir::Value unsignedIndex = signedOf(module_, (*operands)[0]);
  const std::optional<Affine> index = relyOn(unsignedIndex ? unsignedIndex : (*operands)[0]);
  if (index && require(*index, (*operands)[1])) truths_[check.condition] = true;
}

/// A script that pads an array compares its indices with the ends, just as the checks do.
void Nest::decideComparisons() {
  const auto sameLimit = [&](ir::Value limit, ir::Value other) {
    if (!limit || !module_.typeOf(limit).isScalar()) return false;
    const ir::Value named = signedOf(module_, limit) ? signedOf(module_, limit) : limit;
    return named == other || (module_.constantOf(limit) && module_.constantOf(limit) == module_.constantOf(other));
  };
  const auto isIn = [&](ir::Value value, const std::function<bool(ir::Value limit)>& accepts) {
    const std::optional<Affine> index = affineOf(value);
    return index && premises_[value].empty() && std::ranges::any_of(ranges_, [&](const auto& entry) {
             const int64_t offset = index->base.constantTerm();
             return entry.first.index == Affine{index->steps, index->base.withoutConstant()} &&
                    entry.second.lowest <= offset && offset <= entry.second.highest && accepts(entry.first.limit);
           });
  };
  ir::walk(body_.body, [&](const ir::Stmt& stmt) {
    const auto* node = stmt.as<ir::Compute>();
    if (!node || (node->op != Op::Lt && node->op != Op::Le)) return;
    // `a <= b` is the opposite of `b < a`.
    const bool isStrict = node->op == Op::Lt;
    const ir::Value index = node->operands[isStrict ? 0 : 1], bound = node->operands[isStrict ? 1 : 0];
    if (module_.constantOf(bound) == 0 && isIn(index, [](ir::Value) { return true; })) {
      truths_[stmt.results[0]] = !isStrict;
    } else if (isIn(index, [&](ir::Value limit) { return sameLimit(limit, bound); })) {
      truths_[stmt.results[0]] = isStrict;
    }
  });
}

std::optional<Affine> Nest::affineOf(ir::Value value) const {
  if (module_.typeOf(value) != ir::Type{Scalar::I64}) return std::nullopt;
  if (const auto found = affine_.find(value); found != affine_.end()) return found->second;
  return isFixed(value) ? std::optional(Affine{.steps = {}, .base = polynomialOf(value)}) : std::nullopt;
}

Polynomial Nest::polynomialOf(ir::Value fixed) const {
  if (const auto word = module_.constantOf(fixed)) return static_cast<int64_t>(*word);
  const bool isWidth = grid_ && unclamped(module_, fixed) == unclamped(module_, grid_->width);
  return Polynomial(isWidth ? grid_->width : fixed);
}

std::optional<Affine> Nest::relyOn(ir::Value value) {
  const bool isCovered =
      std::ranges::all_of(premises_[value], [&](const Affine& premise) { return require(premise, {}); });
  return isCovered ? affineOf(value) : std::nullopt;
}

bool Nest::require(const Affine& index, ir::Value limit) {
  const int64_t offset = index.base.constantTerm();
  if (offset < -kMostReach || offset > kMostReach) return false;
  const Range range{{index.steps, index.base.withoutConstant()}, limit};
  Offsets& offsets = ranges_.try_emplace(range, Offsets{offset, offset}).first->second;
  offsets = {std::min(offsets.lowest, offset), std::max(offsets.highest, offset)};
  return true;
}

ir::Values Nest::turnedReads() const {
  ir::Values turned;
  const ir::Value position = body_.params[0];
  for (const auto& [result, read] : reads_) {
    if (grid_ && read.index.changeBy(grid_->down(module_, position)) == 1 && read.index.stepOf(position) != 0 &&
        read.index.stepOf(position) != 1) {
      turned.push_back(result);
    }
  }
  return turned;
}

bool Nest::usesRow() const {
  return grid_ &&
         std::ranges::any_of(ranges_, [&](const auto& entry) { return entry.first.index.steps.contains(grid_->row); });
}

bool Nest::settles(const ir::Stmt& stmt) const {
  if (!stmt.is<ir::Compute>()) return false;
  const ir::Value result = stmt.results[0];
  return truths_.contains(result) || quotients_.contains(result) || ownLengths_.contains(result);
}

void Nest::assume(Evaluator& corner) const {
  Emitter& k = corner.emitter();
  for (const auto& [result, truth] : truths_) corner.bind(result, k.boolean(truth));
  for (const auto& [result, length] : ownLengths_) corner.bind(result, length.in(corner));
  for (const auto& [result, division] : quotients_)
    corner.bind(result, corner.quotient(division.index.in(corner), division.limit, false));
}

Value Nest::longestLoop(const Evaluator& corner) const {
  Value longest = corner.emitter().i64(0);
  for (const auto& loop : lengthOfLoop_) longest = max(longest, corner[loop.second]);
  return longest;
}

Value Nest::test(const Evaluator& corner, std::span<const Side> sides) const {
  Emitter& k = corner.emitter();
  Evaluator start = corner.inner();
  std::vector<Side> all(sides.begin(), sides.end());
  for (const auto& [position, length] : lengthOfLoop_) {
    start.bind(position, k.i64(0));
    all.push_back({{{position, 1}}, corner[length]});
  }
  Value passes = k.boolean(true);
  for (const auto& [range, offsets] : ranges_) passes = passes & holds(start, range, offsets, all);
  return passes;
}

Value Nest::holds(const Evaluator& corner, const Range& range, Offsets offsets, std::span<const Side> sides) const {
  Emitter& k = corner.emitter();
  Value isSmall = k.boolean(true), below = k.i64(offsets.lowest), above = k.i64(offsets.highest);
  for (const Side& side : sides) {
    const Polynomial change = range.index.changeBy(side.move);
    if (change == 0) continue;
    const Value step = change.in(corner), last = max(side.count, 1) - 1;
    const Value reach = step * last;
    isSmall = isSmall & isNear(step, kMostFactor) & (last < kMostFactor) & isNear(reach, kMostReach);
    below = below + min(reach, 0);
    above = above + max(reach, 0);
  }
  Value limit = k.i64(kMostNatural);
  if (range.limit)
    limit = module_.typeOf(range.limit).stored ? corner.anyColumn(range.limit).capacity
                                               : corner[range.limit].as(Scalar::I64);
  // How many values the lowest index may have.
  const Value room = select(isSmall, max(max(limit, 0) - (above - below), 0), 0);
  return isWithin(range.index.in(corner) + below, room);
}

}  // namespace pipec::codegen
