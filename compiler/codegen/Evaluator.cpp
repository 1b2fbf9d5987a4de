#include "compiler/codegen/Evaluator.h"

#include <algorithm>
#include <stdexcept>

#include "compiler/codegen/Lowering.h"
#include "compiler/codegen/Serial.h"
#include "compiler/codegen/ThreadMemory.h"
#include "compiler/codegen/ThreadSort.h"
#include "compiler/codegen/Tuning.h"
#include "compiler/codegen/WordLoad.h"
#include "compiler/limits/Budget.h"

namespace pipec::codegen {

Pointer Column::after(Pointer start, Value count, bool isDense) const {
  return stride && !isDense ? (start.as(Scalar::U8) + (count * *stride)).as(items.item) : start + count;
}

Value Column::load(Value index, Access access) const {
  return items.k->load(placeOf(select(isWithin(index, capacity), index, 0)), isWritten ? Access::Plain : access);
}

void Column::storeIf(Value guard, Value index, Value item) const {
  items.k->when(guard & isWithin(index, capacity), [&] { items.k->store(placeOf(index), item); });
}

Evaluator::Evaluator(Emitter& k, const ir::Module& module, Access access)
    : kernel_(std::make_shared<Shared>(Shared{&k, &module, access, {}})) {}

Evaluator Evaluator::inner() const {
  Evaluator scope;
  scope.kernel_ = kernel_;
  scope.outer_ = this;
  scope.failed_ = failed_;
  return scope;
}

Value Evaluator::operator[](ir::Value value) const {
  if (const auto word = module().constantOf(value)) return emitter().constant(module().scalarOf(value), *word);
  // Buffers are found by their names, so any value can hold the place of one.
  if (module().typeOf(value).stored) return emitter().constant(module().scalarOf(value), 0);
  for (const Evaluator* scope = this; scope; scope = scope->outer_) {
    if (const auto found = scope->values_.find(value); found != scope->values_.end()) return found->second;
  }
  throw std::logic_error("a kernel uses a value that it was not given");
}

Values Evaluator::operator[](const ir::Values& values) const {
  Values found;
  found.reserve(values.size());
  for (const ir::Value value : values) found.push_back((*this)[value]);
  return found;
}

bool Evaluator::isOwn(ir::Value buffer) const { return kernel_->memory && kernel_->memory->holds(buffer); }

Column Evaluator::anyColumn(ir::Value buffer) const {
  return isOwn(buffer) ? kernel_->memory->columnOf(buffer) : column(buffer);
}

Value Evaluator::load(ir::Value buffer, Value index, bool once) const {
  const Column from = anyColumn(buffer);
  return loadAt(buffer, from.placeOf(select(isWithin(index, from.capacity), index, 0)), 1, once)[0];
}

Values Evaluator::loadAt(ir::Value buffer, Pointer from, int64_t count, bool once) const {
  const Access access = once && kernel_->access == Access::Constant ? Access::Once : kernel_->access;
  const bool isWritten = isOwn(buffer) || column(buffer).isWritten;
  Values items = emitter().load(from, static_cast<int>(count), isWritten ? Access::Plain : access);
  if (!isWritten) return items;
  // LLVM may otherwise give each use of an item that was never written a different value.
  for (Value& item : items) item.raw = builderOf(item).CreateFreeze(item.raw);
  return items;
}

void Evaluator::bind(const ir::Values& names, const Values& values) {
  for (size_t i = 0; i < names.size(); ++i) bind(names[i], values.at(i));
}

void Evaluator::run(const plan::Code& code) {
  Emitter& k = emitter();
  for (const auto& entry : code.sources) {
    const ir::Value value = entry.first;
    const Scalar type = module().scalarOf(value);
    std::visit(ir::Overloaded{
                   [&](plan::Argument argument) { bind(value, fromWord(type, argumentOf(k, argument))); },
                   [&](rt::Slot slot) { bind(value, fromWord(type, k.load(slotOf(k, slot)))); },
                   [&](const plan::ColumnArguments& from) {
                     Column& column = kernel_->columns[value];
                     column.items = k.globalArray(type, argumentOf(k, from.address));
                     column.capacity = argumentOf(k, from.capacity);
                     if (from.stride) column.stride = argumentOf(k, *from.stride);
                   },
               },
               entry.second);
  }
  if (code.memory) kernel_->memory = std::make_shared<ThreadMemory>(*this, *code.memory);
  for (const ir::Stmt* stmt : code.statements) run(*stmt);
}

void Evaluator::run(const ir::Stmt& stmt) {
  if (stmt.results.empty() || !values_.contains(stmt.results[0])) bind(stmt.results, evaluate(stmt));
}

void Evaluator::runWhere(Value active, const ir::Stmt& stmt) {
  if (stmt.effects.speculatable() || (!stmt.results.empty() && knows(stmt.results[0]))) return run(stmt);
  if (const auto* node = stmt.as<ir::Check>()) return check(*node, active);
  Values unspecified;
  for (const ir::Value result : stmt.results) unspecified.push_back(emitter().constant(module().scalarOf(result), 0));
  bind(stmt.results, emitter().choose(active, [&] { return evaluate(stmt); }, [&] { return unspecified; }));
}

Values Evaluator::apply(const ir::Region& region, const Values& arguments) const {
  Evaluator scope = inner();
  scope.bind(region.params, arguments);
  for (const ir::Stmt* stmt : region.body) scope.run(*stmt);
  if (kernel_->memory) kernel_->memory->leave(scope, region);
  return scope[region.results];
}

Values Evaluator::evaluate(const ir::Stmt& stmt) const {
  limits::spend(limits::cost::kStep, 8);
  Emitter& k = emitter();
  const Evaluator& known = *this;
  if (const auto* n = stmt.as<ir::Compute>()) return {evaluate(*n)};
  if (const auto* n = stmt.as<ir::Load>()) return {load(n->buffer, known[n->index], n->once)};
  if (const auto* n = stmt.as<ir::Lookup>()) {
    const ir::LookupTable& table = module().tables[n->table];
    return {
        Column{k.constantArray(table), k.i64(std::ssize(table.entries)), {}}.load(known[n->index], Access::Constant)};
  }
  if (const auto* n = stmt.as<ir::Call>())
    return k.assembly(n->callee->code.value().text, known[n->arguments], n->results.size(), stmt.effects.loops);
  if (const auto* n = stmt.as<ir::If>()) {
    return k.choose(known[n->condition], [&] { return apply(n->then, {}); }, [&] { return apply(n->otherwise, {}); });
  }
  if (kernel_->memory) kernel_->memory->enter(known, stmt);
  if (const auto* n = stmt.as<ir::Loop>()) return evaluate(*n);
  if (const auto* n = stmt.as<ir::Pass>()) return evaluate(*n);
  if (const auto* n = stmt.as<ir::Check>()) {
    check(*n, k.boolean(true));
  } else if (const auto* store = stmt.as<ir::Store>()) {
    anyColumn(stmt.results[0]).storeIf(known[store->guard], known[store->index], known[store->item]);
  } else if (stmt.is<ir::Accumulate>()) {
    accumulate(stmt);
  } else if (stmt.is<ir::Sort>()) {
    sortAlone(known, stmt);
  } else {
    throw std::logic_error("a statement that one thread cannot run reached a kernel");
  }
  return known[stmt.results];
}

Values Evaluator::evaluate(const ir::Pass& node) const {
  Value length = (*this)[node.length];
  if (hasHeap() && !module().constantOf(node.length)) length = select(!kernel_->memory->isStarved(), length, 0);
  Values results = totalsOf(node, module(), runSerially(*this, node, length));
  for (const auto [i, result] : llvm::enumerate(node.body.results)) {
    if (module().typeOf(result).stored) results.insert(results.begin() + static_cast<ptrdiff_t>(i), (*this)[result]);
  }
  return results;
}

void Evaluator::accumulate(const ir::Stmt& stmt) const {
  const ir::Accumulate& node = *stmt.as<ir::Accumulate>();
  const Value index = (*this)[node.index];
  emitter().when((*this)[node.guard], [&] {
    Values slot;
    for (const ir::Value buffer : stmt.results) slot.push_back(load(buffer, index));
    slot = apply(node.op, join(slot, (*this)[node.items]));
    for (size_t i = 0; i < slot.size(); ++i)
      anyColumn(stmt.results[i]).storeIf(emitter().boolean(true), index, slot[i]);
  });
}

bool Evaluator::hasHeap() const { return kernel_->memory && kernel_->memory->hasHeap(); }

Value Evaluator::evaluate(const ir::Compute& node) const {
  if (const std::optional<Value> word = asWordLoad(*this, node)) return *word;
  const Values operands = (*this)[node.operands];
  if (!isLongDivision(node)) return compute(node.op, node.type, operands);
  const auto isNatural = [&](ir::Value v) { return module().boundsOf(v).isNatural(); };
  const Value whole = quotient(operands[0], node.operands[1], std::ranges::all_of(node.operands, isNatural));
  return node.op == ir::Op::FloorDiv ? whole : operands[0] - (whole * operands[1]);
}

void Evaluator::prepareDivisor(ir::Value divisor) const { kernel_->divisors.try_emplace(divisor, (*this)[divisor]); }

Value Evaluator::quotient(Value dividend, ir::Value divisor, bool areNatural) const {
  if (kernel_->divisors.contains(divisor)) return kernel_->divisors.at(divisor).quotientOf(dividend, areNatural);
  const Scalar type = areNatural ? Scalar::U64 : dividend.type;
  return compute(ir::Op::FloorDiv, type, {dividend.as(type), (*this)[divisor].as(type)}).as(dividend.type);
}

Values Evaluator::evaluate(const ir::Loop& node) const {
  Emitter& k = emitter();
  const Vars state((*this)[node.initial]);
  const Var rounds(k.u32(0));
  k.repeat([&] {
    k.heedInterrupt();
    const Values yielded = apply(node.body, state.get());
    state.set({yielded.begin() + 1, yielded.end()});
    const Var again(yielded[0]);
    rounds.set(rounds.get() + 1);
    if (mayFail())
      k.rarely(rounds.get() % Tuning::kRoundsBetweenPolls == 0, [&] { again.set(yielded[0] & !runHasFailed()); });
    return hasHeap() ? again.get() & !kernel_->memory->isStarved() : again.get();
  });
  return state.get();
}

bool Evaluator::mayFail() const { return (!module().sites.empty() && !emitter().trapsOnFailure()) || hasHeap(); }

Value Evaluator::runHasFailed() const {
  Emitter& k = emitter();
  const Value failed = module().sites.empty() || k.trapsOnFailure()
                           ? k.boolean(false)
                           : k.load(slotOf(k, rt::kFailureSlot), Access::Shared) != 0;
  return hasHeap() ? failed | kernel_->memory->heapRanOut() : failed;
}

void Evaluator::check(const ir::Check& node, Value active) const {
  failWhere(active & !(*this)[node.condition], node.site, node.values);
}

void Evaluator::failWhere(Value fails, uint32_t site, const ir::Values& values) const {
  Emitter& k = emitter();
  if (failed_) return failed_->set(failed_->get() | fails);
  if (k.trapsOnFailure()) return k.rarely(fails, [&] { k.trap(); });
  k.rarely(fails, [&] {
    // Looking first spares the memory system when every item fails.
    k.when(!runHasFailed(), [&] {
      const Pointer slot = slotOf(k, rt::kFailureSlot);
      const Value earlier = k.compareAndSwap(slot, k.constant(Scalar::U64, 0), k.constant(Scalar::U64, site + 1));
      k.when(earlier == 0, [&] {
        for (int i = 0; i < std::ssize(values); ++i) k.store(slot + (1 + i), toWord((*this)[values[i]]));
      });
    });
  });
}

}  // namespace pipec::codegen
