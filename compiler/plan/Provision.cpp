#include "compiler/plan/Provision.h"

#include <algorithm>

#include "compiler/ir/Monoid.h"
#include "compiler/ir/Tuning.h"
#include "compiler/ir/ValueSet.h"

namespace pipec::plan {
namespace {

using rt::Arithmetic;

/// Keeps the products of sizes from wrapping. No such room is affordable.
constexpr int64_t kLargestRoom = int64_t{1} << 32;
/// A load from an empty room reads its first item, in any lane.
constexpr int64_t kPaddingBytes = 32 * sizeof(Word);

/// Finds what the host knows of the lengths inside a top-level statement.
class Estimator {
 public:
  Estimator(const ir::Module& module, Assembler& out, Homes& homes, const ir::Stmt& root)
      : module_(module), out_(out), homes_(homes) {
    ir::walk({&root}, [&](const ir::Stmt& stmt) {
      inner_.add(stmt.results);
      for (const ir::Region* region : stmt.regions) inner_.add(region->params);
    });
  }

  /// A bound that the length is likely to reach. One that is far too large would cost threads, so a minimum needs both.
  std::optional<rt::Operand> boundOf(ir::Value length) {
    if (!length) return std::nullopt;
    if (!inner_.has(length)) return homes_.boundOf(length);
    if (!known_.contains(length)) {
      const std::optional<rt::Operand> bound = derive(length);
      known_[length] = bound;
    }
    return known_[length];
  }

 private:
  std::optional<rt::Operand> derive(ir::Value length) {
    if (const auto* pass = module_.definedBy<ir::Pass>(length)) {
      const auto* total = module_.definedBy<ir::Combine>(module_.originOf(length));
      return total && ir::isCount(module_, *total) ? boundOf(pass->length) : std::nullopt;
    }
    const std::optional<ir::Ceiling> ceiling = ir::ceilingOf(module_, length);
    const auto left = ceiling ? boundOf(ceiling->left) : std::nullopt;
    const auto right = ceiling ? boundOf(ceiling->right) : std::nullopt;
    if (!ceiling || !left || !right) return std::nullopt;
    switch (ceiling->op) {
      case ir::Op::Add: return out_.compute(Arithmetic::Add, {*left, *right});
      case ir::Op::FloorDiv: return out_.compute(Arithmetic::Div, {*left, *right});
      case ir::Op::Min: return out_.compute(Arithmetic::Min, {*left, *right});
      default: return out_.compute(Arithmetic::Max, {*left, *right});
    }
  }

  const ir::Module& module_;
  Assembler& out_;
  Homes& homes_;
  ir::ValueSet inner_;
  std::unordered_map<ir::Value, std::optional<rt::Operand>> known_;
};

rt::Operand budgetFor(const ir::Module& module, Assembler& out, Homes& homes, const ir::Stmt& root) {
  rt::Operand budget = tuning::kLeastThreadMemory;
  for (const ir::Value input : root.inputs) {
    if (!module.typeOf(input).stored) continue;
    const rt::Register items = out.newRegister();
    out.emit(rt::Capacity{items, homes.bufferOf(input)});
    const int64_t bytes = tuning::kThreadMemoryPerByte * bytesOf(module.scalarOf(input));
    const rt::Register counted = out.compute(Arithmetic::Min, {items, kLargestRoom});
    budget = out.compute(Arithmetic::Add, {budget, out.compute(Arithmetic::Mul, {counted, bytes})});
  }
  return out.compute(Arithmetic::Min, {budget, tuning::kMostThreadMemory});
}

}  // namespace

Provision::Provision(const ir::Module& module, Assembler& out, Homes& homes, const ir::Stmt& root)
    : out_(out), areas_(std::make_shared<Areas>(areasOf(module, root))) {
  if (std::ranges::none_of(areas_->list, &Area::isInDeviceMemory)) return;
  Estimator estimator(module, out, homes, root);
  bool guesses = false;
  for (const Area& area : areas_->list) {
    if (!area.isInDeviceMemory()) continue;
    rt::Operand items = 0;
    for (const ir::Value size : area.sizes) {
      const std::optional<rt::Operand> bound = estimator.boundOf(size);
      guesses |= !bound;
      items = out.compute(Arithmetic::Max, {items, bound.value_or(tuning::kGuessedRoom)});
    }
    // A multiple of eight items keeps the next room aligned.
    const rt::Register eights = out.groups(out.compute(Arithmetic::Min, {items, kLargestRoom}), 8);
    wanted_.emplace_back(out.compute(Arithmetic::Mul, {eights, 8 * area.halves}));
    rooms_.push_back(out.newRegister());
    const rt::Register bytes = out.compute(Arithmetic::Mul, {wanted_.back(), bytesOf(area.item)});
    threadBytes_ = out.compute(Arithmetic::Add, {threadBytes_, bytes});
  }
  budget_ = budgetFor(module, out, homes, root);
  threads_ = out.newRegister();
  heapBytes_ = out.compute(Arithmetic::Div, {guesses ? budget_ : 0, tuning::kFirstHeapsPerBudget});
  roomBuffer_ = out.newBuffer();
  heap_ = out.newBuffer();
  demand_ = out.newSlot();
}

void Provision::untilItFits(llvm::function_ref<rt::Operand()> attempt) const {
  out_.repeat([&] {
    out_.emit(rt::Allocate{roomBuffer_, kPaddingBytes, 1, false});
    out_.emit(rt::Allocate{heap_, heapBytes_, 1, false});
    const rt::Register ranOut = out_.compute(Arithmetic::Lt, {heapBytes_, attempt()});
    // The demand so far depends on timing. It must not decide the number of blocks, and so how totals round.
    const rt::Register first = out_.compute(Arithmetic::Div, {budget_, tuning::kFirstHeapsPerBudget});
    out_.emit(rt::Compute{heapBytes_, Arithmetic::Max, {out_.compute(Arithmetic::Mul, {heapBytes_, 2}), first}});
    return ranOut;
  });
}

void Provision::supply(Code& code, Arguments& arguments) const {
  if (areas_->list.empty()) return;
  code.memory = {areas_};
  if (!needsDeviceMemory()) return;
  const auto addressOf = [&](rt::Buffer buffer) {
    return arguments.pass(rt::BufferField{rt::BufferField::Kind::Address, buffer});
  };
  DeviceMemory& memory = code.memory->device.emplace(DeviceMemory{
      addressOf(roomBuffer_), arguments.pass(threads_), addressOf(heap_), arguments.pass(heapBytes_), demand_});
  for (const rt::Register room : rooms_) memory.rooms.push_back(arguments.pass(room));
}

rt::Operand Provision::allot(uint32_t kernel, rt::Operand blocks, rt::Operand threads) const {
  const auto compute = [&](Arithmetic op, rt::Operand a, rt::Operand b) { return out_.compute(op, {a, b}); };
  const rt::Register resident = out_.newRegister();
  out_.emit(rt::Residency{resident, kernel});
  const rt::Register blockBytes = compute(Arithmetic::Mul, threadBytes_, threads);
  const rt::Register affordable = compute(Arithmetic::Div, budget_, blockBytes);
  blocks = compute(Arithmetic::Min, blocks, compute(Arithmetic::Mul, resident, tuning::kWavesWithRooms));
  blocks = compute(Arithmetic::Min, blocks, affordable);
  // Past the budget, each doubling of the heap also halves the threads that draw on it.
  const rt::Register excess = compute(Arithmetic::Max, compute(Arithmetic::Div, heapBytes_, budget_), 1);
  blocks = compute(Arithmetic::Max, compute(Arithmetic::Div, blocks, excess), 1);

  const rt::Register hasRooms = compute(Arithmetic::Lt, 0, affordable);
  for (const auto [room, wanted] : llvm::zip_equal(rooms_, wanted_))
    out_.move(room, compute(Arithmetic::Mul, wanted, hasRooms));
  out_.move(threads_, threads);
  const rt::Register bytes = compute(Arithmetic::Mul, compute(Arithmetic::Mul, blockBytes, hasRooms), blocks);
  out_.emit(rt::Allocate{roomBuffer_, compute(Arithmetic::Add, bytes, kPaddingBytes), 1, false});
  return blocks;
}

}  // namespace pipec::plan
