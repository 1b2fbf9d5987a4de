#include "compiler/stages/Compiler.h"

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "compiler/backend/Jit.h"
#include "compiler/backend/Parts.h"
#include "compiler/backend/Passes.h"
#include "compiler/backend/Ptx.h"
#include "compiler/check/Check.h"
#include "compiler/codegen/Targets.h"
#include "compiler/debug/DebugPlan.h"
#include "compiler/debug/Rehearsal.h"
#include "compiler/explain/Explain.h"
#include "compiler/externs/Bind.h"
#include "compiler/externs/Nvrtc.h"
#include "compiler/ir/Verifier.h"
#include "compiler/ir/text/Text.h"
#include "compiler/passes/pipeline/Pipeline.h"
#include "compiler/plan/Planner.h"
#include "compiler/split/Split.h"
#include "runtime/host/Resources.h"
#include "runtime/host/ThreadPool.h"
#include "runtime/plan/PlanText.h"

namespace pipec {
namespace {

ir::Module verified(ir::Module module) {
  ir::verify(module, ir::Form::Checked, "check");
  return module;
}

/// Gives the number of statements that make the rehearsal, if there is one.
std::optional<size_t> optimise(ir::Module& module, const CompileOptions& options) {
  ir::verify(module, options.debug ? ir::Form::Checked : ir::Form::Plain, "check");
  externs::bindExterns(module, options.target == Target::Gpu ? std::optional(options.arch) : std::nullopt);
  if (options.debug) return debug::optimise(module, options.fuse);
  passes::optimise(module, options.fuse);
  return std::nullopt;
}

ir::Module optimised(ir::Module module, const CompileOptions& options) {
  optimise(module, options);
  return module;
}

struct Program {
  backend::Unit unit;
  rt::Plan plan;
  std::vector<ir::ExternPtr> externs;
};

backend::Unit makeUnit(const CompileOptions& options) {
  return options.target == Target::Gpu ? backend::makeGpuUnit(options.arch) : backend::makeHostUnit();
}

std::unique_ptr<plan::Target> makeTarget(backend::Unit& unit, const ir::Module& module, const CompileOptions& options) {
  constexpr std::array kByTarget = {codegen::makeGpuTarget, codegen::makeSimTarget, codegen::makeCpuTarget};
  return kByTarget[static_cast<size_t>(options.target)](unit, module,
                                                        {codegen::Tuning(options.tuning), options.fastMath});
}

Program generate(ir::Module module, const CompileOptions& options) {
  const std::optional<size_t> rehearsed = optimise(module, options);
  backend::Unit unit = makeUnit(options);
  const std::unique_ptr<plan::Target> target = makeTarget(unit, module, options);
  rt::Plan plan = rehearsed ? debug::makePlan(module, *target, *rehearsed) : plan::makePlan(module, *target);
  backend::verify(unit);
  return {std::move(unit), std::move(plan), externs::externsOf(module)};
}

backend::Effort effortFor(const backend::Unit& unit, const CompileOptions& options) {
  // Kernels of this many instructions get less effort, so that the time to compile stays in proportion to their size.
  constexpr size_t kLarge = 12'000;
  constexpr size_t kHuge = 20'000;
  const size_t largest = backend::largestFunctionOf(unit);
  if (options.target == Target::Sim || largest > kHuge) return backend::Effort::Least;
  return options.quick || largest > kLarge ? backend::Effort::Quick : backend::Effort::Full;
}

void optimise(backend::Unit& unit, Target target, backend::Effort effort) {
  target == Target::Gpu ? backend::optimiseForGpu(unit) : backend::optimiseForHost(unit, effort);
}

/// PTX or an object file.
std::string translate(backend::Unit unit, const CompileOptions& options) {
  const backend::Effort effort = effortFor(unit, options);
  optimise(unit, options.target, effort);
  return options.target == Target::Gpu ? backend::emitPtx(unit) : backend::emitObject(unit, effort);
}

std::string translateInParts(backend::Unit unit, const CompileOptions& options) {
  backend::Parts parts(std::move(unit));
  const std::vector<size_t> order = parts.largestFirst();
  std::vector<std::string> code(parts.size());
  std::vector<std::exception_ptr> failures(parts.size());
  host::ThreadPool(std::min<size_t>(host::usableThreads(), parts.size())).forEach(std::ssize(order), [&](int64_t turn) {
    const size_t part = order[turn];
    try {
      code[part] = translate(parts.take(part), options);
    } catch (...) {
      failures[part] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return options.target == Target::Gpu ? backend::joinPtx(code) : backend::joinObjects(code);
}

}  // namespace

void check(const Source& script, const CompileOptions& options) {
  ir::Module module = verified(checkedIr(script, options));
  if (!externs::nvrtcPath().empty()) externs::bindExterns(module, options.arch);
}

ir::Module checkedIr(const Source& script, const CompileOptions& options, std::vector<Source>* imports,
                     std::vector<ir::Export>* exports) {
  checker::Options own{options.fastMath, options.debug, {}, options.params, options.layouts};
  own.read = [&](const std::string& path) {
    const auto known = std::ranges::find(options.imports, path, &Source::path);
    return known == options.imports.end() ? readSource(path) : *known;
  };
  if (options.part == Part::Whole) return checker::checkScript(script, own, imports, exports);
  // A test of `--debug` reads items from all over an array, which no part has.
  own.debug = false;
  own.largeInputs = options.split;
  // Less can be proved of a part, so its outputs could otherwise differ from the whole's in either way.
  own.layouts.evenOutputs = false;
  return split::split(verified(checker::checkScript(script, own, imports, exports)), options.part);
}

explain::Report report(ir::Module checked, CompileOptions options) {
  if (std::exchange(options.debug, false)) debug::separateRehearsal(checked);
  ir::Module module = optimised(std::move(checked), options);
  backend::Unit unit = makeUnit(options);
  return explain::makeReport(module, *makeTarget(unit, module, options), options.fuse);
}

explain::Report report(const Source& script, const CompileOptions& options) {
  return report(checkedIr(script, options), options);
}

std::string emit(const Source& script, Stage stage, const CompileOptions& options) {
  return emit(checkedIr(script, options), stage, options);
}

std::string emit(ir::Module checked, Stage stage, const CompileOptions& options) {
  if (stage == Stage::Ir) return ir::toString(verified(std::move(checked)));
  if (stage == Stage::Fused) return ir::toString(optimised(std::move(checked), options));
  if (stage == Stage::Plan) return rt::toString(generate(std::move(checked), options).plan);
  if (stage == Stage::Explanation) return toText(report(std::move(checked), options));
  if (stage == Stage::Dot) return toDot(report(std::move(checked), options));
  if (stage == Stage::Llvm) {
    Program program = generate(std::move(checked), options);
    optimise(program.unit, options.target, effortFor(program.unit, options));
    return backend::print(program.unit);
  }
  return build(std::move(checked), options).code;
}

rt::Plan planOf(const Source& script, const CompileOptions& options) {
  return generate(checkedIr(script, options), options).plan;
}

Executable build(ir::Module checked, const CompileOptions& options) {
  auto [unit, plan, externs] = generate(std::move(checked), options);
  // The simulator's code compiles hardly more slowly than it could be cut into parts.
  std::string code = (options.target == Target::Sim ? translate : translateInParts)(std::move(unit), options);
  if (options.target == Target::Gpu) code = rt::embedPlan(plan, externs::withDefinitions(std::move(code), externs));
  return {options.target, std::move(plan), std::move(code)};
}

}  // namespace pipec
