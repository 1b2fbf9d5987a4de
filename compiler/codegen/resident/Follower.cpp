#include "compiler/codegen/resident/Follower.h"

#include "compiler/codegen/Evaluator.h"

namespace pipec::codegen {
namespace {

using rt::Arithmetic;
using rt::ResidentArgument;
using rt::ResidentWords;

/// As `rt::apply`.
Value resultOf(Arithmetic op, const Values& x) {
  const auto as = [&](ir::Op same, Scalar type = Scalar::I64) {
    return compute(same, type, {x[0].as(type), x[1].as(type)}).as(Scalar::I64);
  };
  const auto quotient = [&](ir::Op same, Scalar type) { return select(x[1] != 0, as(same, type), 0); };
  switch (op) {
    case Arithmetic::Move: return x[0];
    case Arithmetic::Add: return as(ir::Op::Add);
    case Arithmetic::Sub: return as(ir::Op::Sub);
    case Arithmetic::Mul: return as(ir::Op::Mul);
    case Arithmetic::Div: return quotient(ir::Op::FloorDiv, Scalar::I64);
    case Arithmetic::Mod: return quotient(ir::Op::Mod, Scalar::I64);
    case Arithmetic::UDiv: return quotient(ir::Op::FloorDiv, Scalar::U64);
    case Arithmetic::Min: return min(x[0], x[1]);
    case Arithmetic::Max: return max(x[0], x[1]);
    case Arithmetic::And: return x[0] & x[1];
    case Arithmetic::Or: return x[0] | x[1];
    case Arithmetic::Xor: return x[0] ^ x[1];
    case Arithmetic::Eq: return (x[0] == x[1]).to(Scalar::I64);
    case Arithmetic::Lt: return (x[0] < x[1]).to(Scalar::I64);
    case Arithmetic::ULt: return (x[0].as(Scalar::U64) < x[1].as(Scalar::U64)).to(Scalar::I64);
    case Arithmetic::Select: break;
  }
  return select(x[0] != 0, x[1], x[2]);
}

}  // namespace

Follower::Follower(GpuEmitter& k, const rt::Plan& plan, const rt::Loop& loop, const Reach& reach, const Job& job,
                   int64_t sharedBytes)
    : k_(k),
      plan_(plan),
      loop_(loop),
      reach_(reach),
      job_(job),
      sharedBytes_(sharedBytes),
      state_(k, plan, reach),
      own_(k.sharedArray(Scalar::I64, kWords)) {
  for (const rt::Point& point : rt::pointsOf(plan, loop))
    points_.emplace(std::pair(point.body.id, point.index), points_.size());
}

void Follower::begin() const {
  state_.load();
  k_.when(k_.thread() == 0, [&] {
    k_.store(own_ + kEntry, argumentOf(k_, ResidentArgument::FirstPoint));
    k_.store(own_ + kLaunches, k_.i64(0));
    k_.store(own_ + kDeadline, k_.cycles() + Tuning::kLongestStayCycles);
  });
}

void Follower::end() const {
  state_.store();
  k_.when(k_.thread() == 0, [&] {
    const Pointer hosts = k_.globalArray(Scalar::I64, argumentOf(k_, ResidentArgument::Words));
    k_.store(hosts + ResidentWords::kLastPoint, k_.load(own_ + kEntry));
    k_.store(hosts + ResidentWords::kLaunches, k_.load(own_ + kLaunches));
    k_.when(isAlone(k_) & (k_.load(own_ + kEntry) != std::ssize(points_)), [&] { fail(rt::kStranded, {}); });
  });
}

// A point's number enters the round that starts there, and its complement what follows that point's job. A point with
// no entry is left to the host at once.
void Follower::findJob(Value workers) {
  workers_ = workers;
  job_.set(Job::kKernel, Job::kEnd);
  coroutine_.emplace(k_.load(own_ + kEntry));
  repeat(loop_);
  point_ = std::ssize(points_);
  stopIf(k_.boolean(true));
  coroutine_->end();
}

void Follower::follow(rt::Body body) {
  for (const auto [index, instruction] : llvm::enumerate(plan_[body])) {
    point_ = points_.at({body.id, index});
    if (reach_.isBlocked(body)) return stopIf(k_.boolean(true));
    std::visit([this](const auto& op) { run(op); }, instruction);
  }
}

void Follower::repeat(const rt::Loop& loop) {
  k_.repeat([&] {
    point_ = points_.at({loop.body.id, 0});
    // Only the host can heed Ctrl-C.
    preferHostIf(k_.cycles() > k_.load(own_ + kDeadline));
    coroutine_->enter(point_);
    follow(loop.body);
    return state_[loop.again] != 0;
  });
}

void Follower::run(const rt::If& op) {
  k_.branch(state_[op.condition] != 0, [&] { follow(op.then); }, [&] { follow(op.otherwise); });
}

void Follower::run(const rt::Compute& op) const {
  Values operands;
  for (const rt::Operand& operand : op.operands) operands.push_back(state_[operand]);
  state_.set(op.result, resultOf(op.op, operands));
}

Value Follower::allocate(Value bytes) const {
  const Value address = state_.allocate(bytes);
  stopIf(address == 0);
  return address;
}

Value Follower::blocksFor(Value bytes) const { return min(groupsOf(bytes, Tuning::kFilledBytesPerBlock), workers_); }

void Follower::run(const rt::Allocate& op) const {
  const Value count = state_[op.count];
  const auto make = [&] {
    const Value bytes = min(count, rt::kMostResidentItems) * op.itemBytes;
    const Value address = allocate(bytes);
    state_.set(op.result, {address, count, k_.i64(op.itemBytes), k_.i64(ResidentWords::kMadeHere)});
    if (op.zeroed) await(Job::kZero, blocksFor(bytes), k_.i64(k_.threads()), {address, groupsOf(bytes, sizeof(Word))});
  };
  k_.branch(count > 0, make, [&] { state_.free(op.result); });
}

void Follower::run(const rt::Share& op) const {
  Values fields;
  for (uint8_t field = 0; field < ResidentWords::kFields; ++field)
    fields.push_back(state_.get(op.source, State::Field{field}));
  state_.set(op.result, fields);
}

void Follower::run(const rt::Detach& op) const {
  const Value address = state_.get(op.buffer, ResidentWords::kAddress);
  Value needsCopy = (state_.get(op.buffer, ResidentWords::kOrigin) & 1) == 0;
  for (const rt::Buffer other : reach_.aliasesOf(op.buffer))
    needsCopy = needsCopy | (state_.get(other, ResidentWords::kAddress) == address);
  const Value count = state_.get(op.buffer, ResidentWords::kCount);
  k_.rarely(needsCopy & (count > 0), [&] {
    // The column may be strided, unless the kernel is alone.
    preferHostIf(k_.boolean(true));
    const Value itemBytes = state_.get(op.buffer, ResidentWords::kStride), bytes = count * itemBytes;
    const Value copy = allocate(bytes);
    state_.set(op.buffer, {copy, count, itemBytes, k_.i64(ResidentWords::kMadeHere)});
    await(Job::kCopy, blocksFor(bytes), k_.i64(k_.threads()), {copy, address, bytes});
  });
}

void Follower::run(const rt::Require& op) const {
  k_.rarely(state_[op.condition] == 0, [&] {
    Values values;
    for (const rt::Operand& value : op.values) values.push_back(state_[value]);
    k_.when(isAlone(k_), [&] { fail(op.site + 1, values); });
    stopIf(k_.boolean(true));
  });
}

void Follower::fail(Word failure, const Values& values) const {
  const Pointer slot = slotOf(k_, rt::kFailureSlot);
  k_.when(k_.load(slot, Access::Shared) == 0, [&] {
    k_.store(slot, k_.constant(Scalar::U64, failure));
    for (const auto [i, value] : llvm::enumerate(values)) k_.store(slot + static_cast<int64_t>(1 + i), toWord(value));
  });
}

void Follower::run(const rt::Launch& op) const {
  if (op.block) coroutine_->enter(retryEntry());
  const Value blocks = state_[op.blocks];
  k_.when(blocks > 0, [&] {
    Value threads = k_.i64(plan_.kernels[op.kernel].threads);
    preferHostIf(blocks > k_.blocks() * Tuning::kMostResidentWaves);
    if (op.block) {
      threads = min(threads, state_[op.block->threads]);
      const Value bytes = min(state_[op.block->sharedBytes], plan_.kernels[op.kernel].sharedBytes);
      const Value isShortOfBlocks = state_[op.block->crew] > workers_;
      stopIf((threads > k_.threads()) | (bytes > sharedBytes_));
      preferHostIf(isShortOfBlocks);
      k_.rarely(isShortOfBlocks, [&] { retry(); });
    }
    Values arguments;
    for (const rt::Argument& argument : op.arguments) arguments.push_back(state_[argument]);
    k_.store(own_ + kLaunches, k_.load(own_ + kLaunches) + 1);
    await(op.kernel, blocks, threads, arguments);
  });
}

void Follower::run(const rt::Read& op) const {
  // Both loads are then in flight together.
  const Value word = k_.load(slotOf(k_, op.slot), Access::Shared);
  stopIf(k_.load(slotOf(k_, rt::kFailureSlot), Access::Shared) != 0);
  state_.set(op.result, word.as(Scalar::I64));
}

void Follower::retry() const {
  job_.set(Job::kKernel, Job::kZero);
  job_.set(Job::kBlocks, 1);
  job_.set(Job::kThreads, 0);
  job_.set(Job::kArguments + 2, 0);
  k_.store(own_ + kEntry, k_.i64(retryEntry()));
  coroutine_->leave();
}

void Follower::stopIf(Value condition) const {
  k_.rarely(condition, [&] {
    k_.store(own_ + kEntry, k_.i64(point_));
    coroutine_->leave();
  });
}

void Follower::await(int64_t kernel, Value blocks, Value threads, const Values& arguments) const {
  job_.set(Job::kKernel, kernel);
  job_.set(Job::kBlocks, blocks);
  job_.set(Job::kThreads, threads);
  for (const auto [i, argument] : llvm::enumerate(join({k_.parameter(0)}, arguments)))
    job_.set(Job::kArguments + static_cast<int64_t>(i), argument);
  k_.store(own_ + kEntry, k_.i64(~point_));
  coroutine_->leave();
  coroutine_->enter(~point_);
}

}  // namespace pipec::codegen
