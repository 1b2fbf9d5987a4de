#include "runtime/plan/LoopForecast.h"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/plan/Residence.h"

namespace pipec::rt {
namespace {

using Certainty = Facts::Certainty;
using Number = Facts::Number;

constexpr Number kVarying{0, Certainty::Varying};
/// Each level of loops multiplies the work of a forecast, and each of any kind takes some of the caller's stack.
constexpr int kDeepestBody = 32;
constexpr int64_t kMostSteps = 1 << 24;

constexpr Obstacle kTooIntricate = "is so large";
constexpr Obstacle kTooLarge = "has a long sort, a very wide row or a huge array";

struct Blocked {
  Obstacle obstacle;
};

Number either(Number a, Number b) {
  return a == b ? a : Number{0, std::max({a.certainty, b.certainty, Certainty::Varying})};
}

Facts either(Facts a, const Facts& b) {
  for (size_t i = 0; i < a.registers.size(); ++i) a.registers[i] = either(a.registers[i], b.registers[i]);
  for (size_t i = 0; i < a.buffers.size(); ++i) {
    const Facts::Room &x = a.buffers[i], &y = b.buffers[i];
    a.buffers[i] = {either(x.count, y.count), std::max(x.mostItems, y.mostItems),
                    x.mostItems > 0 ? x.itemBytes : y.itemBytes, x.mayBeAssigned || y.mayBeAssigned};
  }
  return a;
}

class Forecaster {
 public:
  Forecaster(const Plan& plan, const Loop& loop, Facts start, const std::function<int64_t(uint32_t)>& residency)
      : plan_(plan), loop_(loop), residency_(residency), now_(std::move(start)) {}

  LoopForecast run() && {
    follow(loop_);
    result_.end = std::move(now_);
    return std::move(result_);
  }

 private:
  static void require(bool condition, Obstacle obstacle) {
    if (!condition) throw Blocked{obstacle};
  }

  Number numberOf(const Operand& operand) const {
    const auto* name = std::get_if<Register>(&operand);
    const Number number = name ? now_.registers[name->id] : Number{std::get<int64_t>(operand)};
    require(number.certainty != Certainty::Lost, "uses a count that an earlier loop has made");
    return number;
  }

  int64_t sizeOf(const Operand& operand) const {
    const Number size = numberOf(operand);
    require(size.certainty == Certainty::Constant, "makes arrays whose sizes change from round to round");
    return size.value;
  }

  void follow(Body body) {
    steps_ += std::ssize(plan_[body]) + plan_.registers + plan_.buffers;
    require(++depth_ <= kDeepestBody && steps_ <= kMostSteps, kTooIntricate);
    for (const Instruction& instruction : plan_[body]) std::visit([&](const auto& op) { follow(op); }, instruction);
    --depth_;
  }

  void follow(const Loop& op) {
    for (Facts start = now_;; now_ = start) {
      follow(op.body);
      if (numberOf(op.again) == Number{0}) return;
      Facts wider = either(start, now_);
      if (wider == start) return;
      start = std::move(wider);
    }
  }

  void follow(const If& op) {
    const Number condition = numberOf(op.condition);
    if (condition != kVarying) return follow(condition.value != 0 ? op.then : op.otherwise);
    Facts other = now_;
    follow(op.then);
    std::swap(now_, other);
    follow(op.otherwise);
    now_ = either(std::move(other), now_);
  }

  void follow(const Compute& op) {
    std::array<Number, 3> x{};
    std::ranges::transform(op.operands, x.begin(), [&](const Operand& operand) { return numberOf(operand); });
    Number& result = now_.registers[op.result.id];
    if (op.op == Arithmetic::Select) {
      result = x[0] == kVarying ? either(x[1], x[2]) : x[x[0].value != 0 ? 1 : 2];
    } else if (std::ranges::count(x, kVarying) > 0) {
      result = kVarying;
    } else {
      result = {static_cast<int64_t>(apply(op.op, x[0].value, x[1].value, x[2].value))};
    }
  }

  void follow(const Allocate& op) {
    const int64_t count = std::max<int64_t>(sizeOf(op.count), 0);
    make(op.result, {{count}, count, op.itemBytes});
  }

  void follow(const Detach& op) { make(op.buffer, now_.buffers[op.buffer.id]); }

  void make(Buffer buffer, Facts::Room room) {
    require(room.mostItems <= kMostResidentItems, kTooLarge);
    const auto mayBeMade = [](const Facts::Room& other) { return other.mayBeAssigned && other.mostItems > 0; };
    result_.largestColumn = std::max(result_.largestColumn, room.mostItems * room.itemBytes);
    result_.mostColumns = std::max<int64_t>(result_.mostColumns, std::ranges::count_if(now_.buffers, mayBeMade) + 1);
    require(result_.mostColumns <= kMostParts, kTooIntricate);
    assign(buffer, room);
  }

  void assign(Buffer buffer, Facts::Room room) {
    room.mayBeAssigned = true;
    now_.buffers[buffer.id] = room;
  }

  void follow(const Launch& op) {
    require(std::ranges::count(loop_.copiedKernels, op.kernel) > 0, kTooLarge);
    for (const Argument& argument : op.arguments) {
      if (const auto* name = std::get_if<Register>(&argument)) numberOf(*name);
    }
    const Number blocks = numberOf(op.blocks);
    result_.mostBlocks = std::max(result_.mostBlocks, blocks == kVarying ? INT64_MAX : blocks.value);
    if (!op.block) return;
    const Kernel& kernel = plan_.kernels[op.kernel];
    const uint32_t resident = loop_.resident.value();
    require(std::min<int64_t>(sizeOf(op.block->threads), kernel.threads) <= plan_.kernels[resident].threads &&
                std::min<int64_t>(sizeOf(op.block->sharedBytes), kernel.sharedBytes) <= kMostResidentBytes &&
                sizeOf(op.block->crew) <= residency_(resident),
            kTooLarge);
  }

  void follow(const Require& op) const {
    numberOf(op.condition);
    for (const Operand& value : op.values) numberOf(value);
  }

  void follow(const Free& op) { now_.buffers[op.buffer.id] = {}; }
  void follow(const Share& op) { assign(op.result, now_.buffers[op.source.id]); }
  void follow(const Capacity& op) { now_.registers[op.result.id] = now_.buffers[op.buffer.id].count; }
  void follow(const Residency& op) { now_.registers[op.result.id] = {residency_(op.kernel)}; }
  void follow(const Read& op) { now_.registers[op.result.id] = kVarying; }
  void follow(const Patience& op) { now_.registers[op.result.id] = {0}; }
  static void follow(const Deliver& /*op*/) { throw Blocked{"prints"}; }
  static void follow(const Destination& /*op*/) { throw Blocked{"has an output"}; }

  const Plan& plan_;
  const Loop& loop_;
  const std::function<int64_t(uint32_t)>& residency_;
  Facts now_;
  LoopForecast result_;
  int depth_ = 0;
  int64_t steps_ = 0;
};

}  // namespace

std::variant<LoopForecast, Obstacle> forecast(const Plan& plan, const Loop& loop, Facts start,
                                              const std::function<int64_t(uint32_t)>& residency) {
  try {
    return Forecaster(plan, loop, std::move(start), residency).run();
  } catch (const Blocked& blocked) {
    return blocked.obstacle;
  }
}

}  // namespace pipec::rt
