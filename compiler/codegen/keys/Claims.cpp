#include "compiler/codegen/keys/Claims.h"

#include "compiler/codegen/cpu/CpuEmitter.h"
#include "compiler/codegen/keys/Claimant.h"

namespace pipec::codegen {
namespace {

using rt::Arithmetic;

/// The host's side of a claim. Generate the kernel, and then launch it.
class ClaimCall {
 public:
  /// Launches the open kernel, and allocates the results.
  ClaimCall(plan::Context& context, const ir::Stmt& stmt) : c_(context), stmt_(stmt), node_(*stmt.as<ir::Claim>()) {
    bound_ = c_.out.compute(Arithmetic::Max, {c_.bound(node_.length), 0});
    const rt::Operand slots = c_.out.compute(Arithmetic::Max, {c_.fetch(node_.slots), 0});
    c_.launcher.launch();
    number_ = c_.out.plan.kernels.size();
    allocate(stmt.results[0], slots, /*zeroed=*/true);
    allocate(stmt.results[1], node_.same ? 0 : slots, false);
    allocate(stmt.results[2], node_.places ? bound_ : 0, false);

    plan::Arguments arguments(c_.module, c_.homes);
    std::unordered_set<ir::Value> known;
    for (const ir::Value value : ir::join(stmt.inputs, stmt.results)) arguments.supply(value, prologue_, known);
    c_.launcher.supplyThreadMemory(prologue_, arguments);
    boundArgument_ = arguments.pass(plan::widen<rt::Argument>(bound_));
    passed_ = arguments.take();
  }

  std::string name() const { return "pipe_claim_" + std::to_string(number_); }
  uint32_t arguments() const { return passed_.size(); }

  /// How many positions a thread takes at a time.
  int64_t items(const Tuning& tuning) const { return stmt_.effects.loops ? 1 : tuning.claimItems; }

  void generate(Emitter& k, const std::function<void(const Claimant&)>& body) const {
    Evaluator scope(k, c_.module, Access::Constant);
    scope.run(prologue_);
    body(Claimant(scope, stmt_, max(min(scope[node_.length], argumentOf(k, boundArgument_)), 0)));
    k.finish();
  }

  /// With a block for each tile, up to `waves` times as many as run at once.
  void launch(int64_t threads, uint32_t sharedBytes, int64_t tileItems, int64_t waves) const {
    plan::Assembler& out = c_.out;
    out.plan.kernels.push_back({name(), static_cast<uint32_t>(threads), sharedBytes, arguments()});
    const rt::Register residency = out.newRegister();
    out.emit(rt::Residency{residency, number_});
    const rt::Register most = out.compute(Arithmetic::Mul, {residency, waves});
    out.emit(rt::Launch{number_, out.compute(Arithmetic::Min, {out.groups(bound_, tileItems), most}), passed_});
  }

 private:
  void allocate(ir::Value result, rt::Operand count, bool zeroed) {
    const auto bytes = static_cast<uint32_t>(bytesOf(c_.module.scalarOf(result)));
    c_.out.emit(rt::Allocate{c_.homes[result].buffer.emplace(c_.out.newBuffer()), count, bytes, zeroed});
  }

  plan::Context& c_;
  const ir::Stmt& stmt_;
  const ir::Claim& node_;
  rt::Operand bound_;
  plan::Code prologue_;
  plan::Argument boundArgument_{};
  std::vector<rt::Argument> passed_;
  uint32_t number_ = 0;
};

}  // namespace

void planGpuClaim(plan::Context& context, const ir::Stmt& claim, GpuMachine machine, backend::Unit& unit,
                  const Settings& settings) {
  const Tuning& tuning = settings.tuning;
  const ClaimCall call(context, claim);
  const int64_t threads = tuning.claimThreads;
  const int64_t items = call.items(tuning);
  const std::unique_ptr<GpuEmitter> k =
      machine(unit, {call.name(), call.arguments(), threads, tuning.claimBlocks, tuning.pauseNanoseconds,
                     settings.fastMath, /*takesFewerThreads=*/false, /*isForLongArrays=*/true});
  call.generate(*k, [&](const Claimant& claimant) {
    const Claimant::Share share{(k->block() * (threads * items)) + k->thread().to(Scalar::I64), claimant.length(),
                                k->blocks() * (threads * items), items, threads};
    if (tuning.claimCopiedWords == 0) return claimant.claim(share);
    const Pointer copy = k->sharedArray(Scalar::U64, tuning.claimCopiedWords);
    const auto throughCopy = [&] {
      k->loop(k->thread(), claimant.slots().to(Scalar::U32), threads,
              [&](Value slot) { k->store(copy + slot, k->constant(Scalar::U64, 0)); });
      k->barrier();
      claimant.claim(share, copy);
    };
    k->branch(claimant.slots() <= tuning.claimCopiedWords, throughCopy, [&] { claimant.claim(share); });
  });
  call.launch(threads, k->sharedBytes(), threads * items, 1);
}

void planCpuClaim(plan::Context& context, const ir::Stmt& claim, backend::Unit& unit, const Settings& settings) {
  const ClaimCall call(context, claim);
  CpuEmitter k(unit, call.name(), settings.fastMath);
  call.generate(k, [&](const Claimant& claimant) {
    const Value share = groupsOf(claimant.length(), k.blocks());
    const Value first = k.block() * share;
    claimant.claimByBatches(first, min(first + share, claimant.length()), settings.tuning.claimBatch);
  });
  call.launch(1, 0, settings.tuning.chunk, Tuning::kCpuWaves);
}

}  // namespace pipec::codegen
