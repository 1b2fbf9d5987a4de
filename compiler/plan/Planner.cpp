#include "compiler/plan/Planner.h"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "compiler/ir/Size.h"
#include "compiler/ir/Tuning.h"
#include "compiler/plan/HostCode.h"
#include "compiler/plan/Lifetimes.h"
#include "compiler/plan/PassPlanner.h"
#include "compiler/plan/Residents.h"
#include "compiler/plan/Updates.h"

namespace pipec::plan {
namespace {

constexpr int64_t kRoundsBetweenPolls = 1024;

class Planner : Context {
 public:
  using Context::Context;

  rt::Plan run(std::optional<size_t> rehearsed) && {
    declarePorts();
    const auto divide = module.body.begin() + static_cast<ptrdiff_t>(rehearsed.value_or(0));
    if (rehearsed) out.plan.rehearsal = out.body([&] { wholeBlock({module.body.begin(), divide}); });
    wholeBlock({divide, module.body.end()});
    for (rt::Deliver& delivery : deliveries_) out.emit(std::move(delivery));
    if (!rehearsed) out.plan.updates = findUpdates(*this);
    insertFrees(out.plan);
    if (!rehearsed) addResidents(out.plan, scriptBodies_, target);
    for (rt::Kernel& kernel : out.plan.kernels) kernel.waitsItself = !kernel.isExtern && target.kernelsWaitThemselves();
    return std::move(out.plan);
  }

 private:
  void declarePorts() {
    for (const ir::Module::Port& port : module.inputs) {
      rt::Input input{port.name, port.type, {}, std::nullopt};
      for (const rt::Leaf leaf : rt::leavesOf(port.type)) {
        leaf.column ? input.leaves.emplace_back(out.newBuffer()) : input.leaves.emplace_back(out.newRegister());
      }
      if (port.hasDefault) input.supplied = out.newRegister();
      out.plan.inputs.push_back(std::move(input));
    }
    for (const ir::Module::Port& port : module.outputs) out.plan.outputs.push_back({port.name, port.type});
    out.plan.sites = module.sites;
    for (const rt::Site& site : module.sites) {
      out.plan.slots = std::max<uint32_t>(out.plan.slots, 1 + site.values.size());
    }
  }

  void wholeBlock(const ir::Block& statements) {
    block(statements);
    exportScalars(statements);
    launcher.launch();
  }

  /// The last kernel can spare the runtime one that copies the outputs' scalars to the caller's memory.
  void exportScalars(const ir::Block& statements) {
    std::vector<std::pair<ir::Value, rt::Destination>> scalars;
    for (const ir::Stmt* stmt : statements) {
      const auto* output = stmt->as<ir::Output>();
      if (!output || module.outputs[output->output].name.empty()) continue;
      for (const auto [leaf, value] : llvm::enumerate(output->leaves)) {
        if (module.typeOf(value).isScalar() && !homes.onHost(value))
          scalars.push_back({value, {{}, output->output, static_cast<uint32_t>(leaf)}});
      }
    }
    if (!launcher.hasEpilogue() || std::ssize(scalars) > tuning::kMostExportedScalars) return;
    for (auto& [value, destination] : scalars) {
      destination.result = out.newRegister();
      out.emit(destination);
      launcher.exportTo(value, destination.result);
    }
  }

  void block(const ir::Block& statements) {
    for (const ir::Stmt* stmt : statements) {
      std::visit(
          ir::Overloaded{
              [&](const ir::Input& n) { input(n, stmt->results[0]); },
              [&](const ir::Supplied& n) { homes[stmt->results[0]].word = out.plan.inputs[n.input].supplied.value(); },
              [&](const ir::Output& n) { output(n); },
              [&](const ir::Compute&) { scalarCode(*stmt); },
              [&](const ir::Lookup&) { scalarCode(*stmt); },
              [&](const ir::Call&) { scalarCode(*stmt); },
              [&](const ir::Load&) { scalarCode(*stmt); },
              [&](const ir::Check& n) { check(*stmt, n); },
              [&](const ir::If& n) { isControl(module, *stmt) ? branch(*stmt, n) : scalarCode(*stmt); },
              [&](const ir::Loop& n) { isControl(module, *stmt) ? loop(n, stmt->results) : oneThreadsLoop(*stmt); },
              [&](const ir::Pass&) { launcher.withThreadMemory(*stmt, [&] { planPass(*this, *stmt); }); },
              [&](const ir::Sort&) { launcher.withThreadMemory(*stmt, [&] { target.planSort(*this, *stmt); }); },
              [&](const ir::Claim&) { launcher.withThreadMemory(*stmt, [&] { target.planClaim(*this, *stmt); }); },
              [&](const ir::Launch&) { target.planLaunch(*this, *stmt); },
              [&](const auto&) { throw std::logic_error("the planner met IR that is not lowered"); },
          },
          stmt->node);
    }
  }

  void input(const ir::Input& n, ir::Value value) {
    const rt::Input& port = out.plan.inputs[n.input];
    if (n.type.stored) {
      homes[value].buffer = std::get<rt::Buffer>(port.leaves[n.leaf]);
    } else {
      homes[value].word = std::get<rt::Register>(port.leaves[n.leaf]);
    }
  }

  void output(const ir::Output& n) {
    rt::Deliver delivery{n.output, {}};
    for (const ir::Value leaf : n.leaves) {
      if (module.typeOf(leaf).stored) {
        delivery.leaves.emplace_back(homes.bufferOf(leaf));
      } else {
        delivery.leaves.push_back(homes.onHost(leaf) ? widen<rt::Place>(homes.wordOf(leaf)) : launcher.slotOf(leaf));
      }
    }
    if (module.outputs[n.output].name.empty()) {
      launcher.launch();
      out.emit(std::move(delivery));
    } else {
      deliveries_.push_back(std::move(delivery));
    }
  }

  /// Harmless code waits until a kernel needs it, and is repeated in each that does. That is not done for a load from
  /// a temporary, which would keep the buffer alive.
  void scalarCode(const ir::Stmt& stmt) {
    const auto isTemporary = [&](ir::Value v) { return module.typeOf(v).stored && !module.definedBy<ir::Input>(v); };
    if (!stmt.effects.speculatable() || std::ranges::any_of(stmt.inputs, isTemporary)) launcher.addTask(stmt);
  }

  void oneThreadsLoop(const ir::Stmt& stmt) { stmt.effects.passes ? launcher.addLoop(stmt) : scalarCode(stmt); }

  void check(const ir::Stmt& stmt, const ir::Check& n) {
    if (!std::ranges::all_of(stmt.inputs, [&](ir::Value input) { return homes.onHost(input); })) {
      return launcher.addTask(stmt);
    }
    rt::Require require{homes.wordOf(n.condition), n.site, {}};
    for (const ir::Value value : n.values) require.values.push_back(homes.wordOf(value));
    out.emit(std::move(require));
  }

  /// What the host knows of a branch's result that lives on the device, which spares a wait if it is a length.
  struct Estimate {
    rt::Register word;
    bool isBound = true;
    bool isExact = true;
  };

  void branch(const ir::Stmt& stmt, const ir::If& n) {
    const ir::Values& results = stmt.results;
    std::vector<Home> variables;
    std::map<size_t, Estimate> estimates;
    for (size_t i = 0; i < results.size(); ++i) {
      if (!homes[results[i]].slot) homes[results[i]] = variableFor(results[i]);
      variables.push_back(homes[results[i]]);
      if (variables[i].slot && module.scalarOf(results[i]) == Scalar::I64) estimates[i] = {out.newRegister()};
    }
    // An arm without code needs no launch if the kernel before it saves its scalars. The other arm overwrites them.
    const ir::Region& shorter = n.then.body.empty() ? n.then : n.otherwise;
    const bool savesEarly = shorter.body.empty() && launcher.hasEpilogue();
    if (savesEarly) saveScalars(variables, shorter.results);
    if (!homes.onHost(n.condition)) fetchAll(integersAmong(module, stmt.inputs));
    const rt::Operand condition = homes.wordOf(n.condition);
    launcher.launch();

    const auto arm = [&](const ir::Region& region) {
      homes.conditionally([&] {
        lendSlots(variables, region);
        block(region.body);
        fetchWords(variables, region.results);
        if (!savesEarly || &region != &shorter) saveScalars(variables, region.results);
        assignOnHost(variables, region.results);
        for (auto& [i, estimate] : estimates) refine(estimate, region.results[i]);
      });
    };
    const rt::Body then = out.when(condition, [&] { arm(n.then); }, [&] { arm(n.otherwise); });
    if (n.isScripts) scriptBodies_.insert(then.id);
    for (const auto& [i, estimate] : estimates) {
      if (estimate.isBound) (estimate.isExact ? homes[results[i]].word : homes[results[i]].bound) = estimate.word;
    }
    llvm::copy_if(results, std::back_inserter(homes.unread), [&](ir::Value v) { return homes[v].slot.has_value(); });
  }

  /// A branch whose results an arm only hands on writes them straight to their final slots.
  void lendSlots(const std::vector<Home>& variables, const ir::Region& arm) {
    for (size_t i = 0; i < variables.size(); ++i) {
      const ir::Value value = arm.results[i];
      const ir::Stmt* inner = module.definitionOf(value);
      if (variables[i].slot && std::ranges::count(arm.body, inner) > 0 && inner->is<ir::If>() &&
          isControl(module, *inner) && !homes.onHost(value)) {
        homes[value].slot = variables[i].slot;
      }
    }
  }

  void refine(Estimate& estimate, ir::Value value) {
    const std::optional<rt::Operand> bound = homes.boundOf(value);
    if (bound) out.move(estimate.word, *bound);
    estimate.isBound &= bound.has_value();
    estimate.isExact &= homes.onHost(value);
  }

  void loop(const ir::Loop& n, const ir::Values& results) {
    const std::vector<Home> state = declare(n.body.params);
    assign(state, n.initial);
    const auto round = [&]() -> rt::Operand {
      block(n.body.body);
      // The condition is assigned along with the state, since it may depend on the old one.
      const Home goOn{.word = out.newRegister()};
      std::vector<Home> variables = state;
      variables.insert(variables.begin(), goOn);
      const bool waits = !homes.onHost(n.body.results[0]);
      assign(variables, n.body.results);
      if (!waits && ir::effectsOf(n.body.body).fails) pollForFailure();
      return goOn.word.value();
    };
    homes.conditionally([&] { scriptBodies_.insert(out.repeat(round).id); });
    for (size_t i = 0; i < results.size(); ++i) homes[results[i]] = state[i];
  }

  /// A loop that never waits would otherwise run on long after a kernel has failed, perhaps for ever.
  void pollForFailure() {
    const rt::Register rounds = out.newRegister();
    out.emit(rt::Compute{rounds, rt::Arithmetic::Add, {rounds, 1}});
    out.when(out.negation(out.compute(rt::Arithmetic::Mod, {rounds, kRoundsBetweenPolls})),
             [&] { out.read(rt::kFailureSlot); });
  }

  Home variableFor(ir::Value value) {
    Home home;
    if (module.typeOf(value).stored) {
      home.buffer = out.newBuffer();
    } else if (homes.onHost(value)) {
      home.word = out.newRegister();
    } else {
      home.slot = out.newSlot();
    }
    return home;
  }

  std::vector<Home> declare(const ir::Values& values) {
    std::vector<Home> variables;
    for (const ir::Value value : values) variables.push_back(homes[value] = variableFor(value));
    return variables;
  }

  /// Assigns all at once, so the values may be the variables' old ones. Leaves no kernel open.
  void assign(const std::vector<Home>& variables, const ir::Values& values) {
    // One kernel then serves for both, unless the host wants a scalar whose slot may be overwritten.
    const bool savesFirst = llvm::none_of(llvm::zip_equal(variables, values), [&](const auto& pair) {
      return std::get<0>(pair).slot && !isFloat(module.scalarOf(std::get<1>(pair)));
    });
    if (savesFirst) saveScalars(variables, values);
    fetchWords(variables, values);
    if (!savesFirst) saveScalars(variables, values);
    assignOnHost(variables, values);
  }

  void fetchWords(const std::vector<Home>& variables, const ir::Values& values) {
    ir::Values words;
    for (const auto [variable, value] : llvm::zip_equal(variables, values)) {
      if (variable.word) words.push_back(value);
    }
    fetchAll(words);
  }

  void saveScalars(const std::vector<Home>& variables, const ir::Values& values) {
    for (size_t i = 0; i < values.size(); ++i) {
      const std::optional<rt::Slot> slot = variables[i].slot;
      const std::optional<rt::Slot> own = homes[values[i]].slot;
      if (slot && !(own && own->id == slot->id)) launcher.save(values[i], *slot);
    }
  }

  void assignOnHost(const std::vector<Home>& variables, const ir::Values& values) {
    launcher.launch();
    std::vector<rt::Instruction> writes;
    for (size_t i = 0; i < values.size(); ++i) {
      if (const auto buffer = variables[i].buffer) {
        const rt::Buffer held = out.newBuffer();
        out.emit(rt::Share{held, homes.bufferOf(values[i])});
        writes.emplace_back(rt::Share{*buffer, held});
      } else if (const auto word = variables[i].word) {
        const rt::Register held = out.compute(rt::Arithmetic::Move, {homes.wordOf(values[i])});
        writes.emplace_back(rt::Compute{std::get<rt::Register>(*word), rt::Arithmetic::Move, {held}});
      }
    }
    for (rt::Instruction& write : writes) out.emit(std::move(write));
  }

  std::vector<rt::Deliver> deliveries_;
  std::set<uint32_t> scriptBodies_;  ///< Of its loops and branches. The plan's other loops take only a round or two.
};

}  // namespace

rt::Plan makePlan(const ir::Module& module, Target& target, std::optional<size_t> rehearsed) {
  ir::requireFewKernels(module);
  const limits::Budget budget = ir::budgetFor(module);
  return Planner(module, target).run(rehearsed);
}

}  // namespace pipec::plan
