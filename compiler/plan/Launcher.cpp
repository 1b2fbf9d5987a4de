#include "compiler/plan/Launcher.h"

#include <algorithm>
#include <utility>

namespace pipec::plan {

using rt::Arithmetic;
using Field = rt::BufferField::Kind;

void Launcher::addPass(const ir::Stmt& pass, rt::Operand bound) {
  Kernel& kernel = draft_.kernel;
  kernel.pass = &pass;
  kernel.arrivals = out_.newSlot();
  draft_.bound = bound;
  // A buffer that is only the `into` of a store stays out, so that the store may take it over.
  ir::Values needed = {pass.operands[0]};
  for (const ir::Stmt* stmt : pass.regions[0]->body) {
    const auto* store = stmt->as<ir::Store>();
    for (const ir::Value input : stmt->inputs) {
      if ((!store || input != store->into) && std::ranges::binary_search(pass.inputs, input)) needed.push_back(input);
    }
  }
  for (const ir::Value result : pass.results) {
    if (module_.typeOf(result).stored) needed.push_back(result);
  }
  for (const ir::Value value : needed) supply(value, kernel.prologue, draft_.inPrologue);
  keepResults(pass);
}

void Launcher::addTask(const ir::Stmt& stmt) {
  for (const ir::Value input : stmt.inputs) supplyEpilogue(input);
  draft_.kernel.epilogue.statements.push_back(&stmt);
  keepResults(stmt);
}

void Launcher::keepResults(const ir::Stmt& stmt) {
  for (const ir::Value result : stmt.results) {
    if (!module_.typeOf(result).isScalar()) continue;
    draft_.inEpilogue.insert(result);
    slotOf(result);
  }
}

void Launcher::save(ir::Value value, rt::Slot slot) {
  supplyEpilogue(value);
  draft_.kernel.saves.emplace_back(value, slot);
}

rt::Slot Launcher::slotOf(ir::Value value) {
  if (const auto slot = homes_[value].slot) return *slot;
  const rt::Slot slot = out_.newSlot();
  save(value, slot);
  return homes_[value].slot.emplace(slot);
}

void Launcher::supply(ir::Value value, Code& code, std::unordered_set<ir::Value>& known) {
  if (module_.constantOf(value) || !known.insert(value).second) return;
  if (module_.typeOf(value).stored) {
    code.sources[value] = passColumn(value);
  } else if (homes_.onHost(value)) {
    code.sources[value] = pass(widen<rt::Argument>(homes_.wordOf(value)));
  } else if (const auto slot = homes_[value].slot) {
    code.sources[value] = *slot;
  } else {
    const ir::Stmt* definition = module_.definitionOf(value);
    for (const ir::Value input : definition->inputs) supply(input, code, known);
    known.insert(definition->results.begin(), definition->results.end());
    code.statements.push_back(definition);
  }
}

Argument Launcher::pass(rt::Argument argument) {
  const auto [entry, added] = draft_.numbers.emplace(argument, Argument{draft_.kernel.arguments});
  if (added) {
    draft_.arguments.push_back(argument);
    ++draft_.kernel.arguments;
  }
  return entry->second;
}

ColumnArguments Launcher::passColumn(ir::Value buffer) {
  const auto field = [&](Field kind) { return pass(rt::BufferField{kind, homes_.bufferOf(buffer)}); };
  ColumnArguments column{field(Field::Address), field(Field::Capacity), std::nullopt};
  if (!module_.definedBy<ir::Pass>(buffer)) column.stride = field(Field::Stride);
  return column;
}

rt::Argument Launcher::scratch(rt::Operand shares, int64_t wordsPerShare, bool zeroed) {
  if (wordsPerShare == 0) return 0;
  const rt::Buffer buffer = out_.newBuffer();
  const rt::Register words = out_.compute(Arithmetic::Mul, {out_.compute(Arithmetic::Add, {shares, 1}), wordsPerShare});
  out_.emit(rt::Allocate{buffer, words, sizeof(Word), zeroed});
  return rt::BufferField{Field::Address, buffer};
}

void Launcher::launch() {
  Draft draft = std::exchange(draft_, {});
  if (!draft.kernel.pass && !draft.kernel.hasEpilogue()) return;
  const auto number = static_cast<uint32_t>(out_.plan.kernels.size());
  draft.kernel.name = (draft.kernel.pass ? "pipe_pass_" : "pipe_scalar_") + std::to_string(number);
  const Shape shape = target_.generate(draft.kernel);
  out_.plan.kernels.push_back({draft.kernel.name, shape.threads, shape.sharedBytes, draft.kernel.arguments});

  const rt::Operand tiles = shape.tileItems > 0 ? out_.groups(draft.bound, shape.tileItems) : rt::Operand(1);
  rt::Operand blocks = tiles;
  if (shape.waves > 0) {
    const rt::Register residency = out_.newRegister();
    out_.emit(rt::Residency{residency, number});
    blocks = out_.compute(Arithmetic::Min, {tiles, out_.compute(Arithmetic::Mul, {residency, shape.waves})});
  }
  std::vector<rt::Argument> arguments = {widen<rt::Argument>(draft.bound),
                                         scratch(tiles, shape.zeroedWordsPerTile, true),
                                         scratch(blocks, shape.scratchWordsPerBlock, false)};
  arguments.insert(arguments.end(), draft.arguments.begin(), draft.arguments.end());
  out_.emit(rt::Launch{number, blocks, std::move(arguments)});
}

}  // namespace pipec::plan
