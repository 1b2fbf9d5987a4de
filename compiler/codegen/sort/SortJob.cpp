#include "compiler/codegen/sort/SortJob.h"

#include <algorithm>
#include <unordered_set>

#include "compiler/codegen/gpu/GpuEmitter.h"

namespace pipec::codegen {

using rt::Arithmetic;

SortJob::SortJob(plan::Context& context, const ir::Stmt& stmt, backend::Unit& unit, const Settings& settings)
    : module(context.module),
      sort(*stmt.as<ir::Sort>()),
      out(context.out),
      unit(unit),
      settings(settings),
      arguments(context.module, context.homes) {
  const rt::Operand lengthBound = sort.rows ? context.fetch(sort.length) : context.room(sort.length);
  context.launcher.launch();
  for (const ir::Value column : sort.columns) input.push_back(context.homes.bufferOf(column));
  for (const ir::Value column : sort.rest ? sort.rest->columns : ir::Values{})
    rest.push_back(context.homes.bufferOf(column));
  limit(lengthBound);
  if (sort.rows) measure(context, *sort.rows);
  lengthIsOnDevice = !context.homes.onHost(sort.length);
  supply(stmt);
  context.launcher.supplyThreadMemory(prologue, arguments);
  result = allocate();
  for (size_t i = 0; i < result.size(); ++i) context.homes[stmt.results[i]].buffer = result[i];
  if (sort.rest) context.homes[stmt.results.back()].buffer = disorder = allocateWords(1, true);
}

/// After a failed check, a length may be more than its columns hold.
void SortJob::limit(rt::Operand lengthBound) {
  if (const auto* known = std::get_if<int64_t>(&lengthBound)) constantBound = std::max<int64_t>(*known, 0);
  bound = out.compute(Arithmetic::Max, {lengthBound, 0});
  const auto roomIn = [&](const Buffers& array) {
    rt::Operand room = bound;
    for (const rt::Buffer column : array) {
      const rt::Register capacity = out.newRegister();
      out.emit(rt::Capacity{capacity, column});
      room = out.compute(Arithmetic::Min, {room, capacity});
    }
    return room;
  };
  inputRoom = roomIn(input);
  restRoom = roomIn(rest);
  bound = sort.rest ? out.compute(Arithmetic::Min, {bound, out.compute(Arithmetic::Add, {inputRoom, restRoom})})
                    : inputRoom;
}

void SortJob::measure(plan::Context& context, const ir::Sort::Rows& node) {
  rows = context.fetch(node.count);
  const rt::Operand longest = context.fetch(node.longest);
  longestRow = out.compute(Arithmetic::Min, {longest, bound});
  if (const auto* known = std::get_if<int64_t>(&longest))
    constantBound = std::min(*known, constantBound.value_or(*known));
}

/// The statement's inputs include its columns, which would then outlive the kernels that read them.
void SortJob::supply(const ir::Stmt& stmt) {
  ir::Values used;
  for (const ir::Region* region : stmt.regions) {
    used = ir::join(std::move(used), region->results);
    for (const ir::Stmt* inner : region->body) used = ir::join(std::move(used), inner->inputs);
  }
  if (lengthIsOnDevice) used.push_back(sort.length);
  if (sort.rest) used.push_back(sort.rest->start);
  std::unordered_set<ir::Value> known;
  for (const ir::Value value : used) {
    if (std::ranges::binary_search(stmt.inputs, value)) arguments.supply(value, prologue, known);
  }
}

int64_t SortJob::itemBytes() const {
  int64_t bytes = 0;
  for (const ir::Value column : sort.fields()) bytes += bytesOf(module.scalarOf(column));
  return bytes;
}

int64_t SortJob::heldBytes() const {
  int64_t bytes = 0;
  for (const ir::Value column : sort.fields())
    bytes += std::max<int64_t>(bytesOf(module.scalarOf(column)), kRegisterBytes);
  return bytes;
}

Buffers SortJob::allocate(rt::Operand count) const {
  Buffers array;
  for (const ir::Value column : sort.fields()) {
    const auto bytes = static_cast<uint32_t>(bytesOf(module.scalarOf(column)));
    out.emit(rt::Allocate{array.emplace_back(out.newBuffer()), count, bytes, false});
  }
  return array;
}

rt::Buffer SortJob::allocateWords(rt::Operand count, bool zeroed) const {
  const rt::Buffer words = out.newBuffer();
  out.emit(rt::Allocate{words, count, sizeof(Word), zeroed});
  return words;
}

Buffers SortJob::alias(const Buffers& array) const {
  Buffers names;
  for (const rt::Buffer column : array) out.emit(rt::Share{names.emplace_back(out.newBuffer()), column});
  return names;
}

void SortJob::assign(const Buffers& to, const Buffers& from) const {
  for (size_t i = 0; i < to.size(); ++i) out.emit(rt::Share{to[i], from[i]});
}

void SortJob::bySize(int64_t most, const std::function<void()>& small, const std::function<void()>& large) const {
  if (constantBound) return *constantBound <= most ? small() : large();
  out.when(out.compute(Arithmetic::Lt, {bound, most + 1}), small, large);
}

void SortJob::loop(rt::Operand first, rt::Operand end, Arithmetic op, int64_t step,
                   const std::function<void(rt::Register)>& body) const {
  const rt::Register counter = out.compute(Arithmetic::Move, {first});
  out.repeat([&] {
    body(counter);
    out.emit(rt::Compute{counter, op, {counter, step}});
    return out.compute(Arithmetic::Lt, {counter, end});
  });
}

}  // namespace pipec::codegen
