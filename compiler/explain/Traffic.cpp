#include "compiler/explain/Traffic.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <span>

#include "compiler/codegen/Streams.h"

namespace pipec::explain {
namespace {

using Per = Traffic::Per;

/// Memory moves in pieces of this size, so a short stride reads what it skips.
constexpr int64_t kSectorBytes = 32;

void add(std::vector<Traffic>& list, Traffic traffic) {
  const auto same = std::ranges::find_if(list, [&](const Traffic& other) {
    return other.array == traffic.array && other.per == traffic.per && other.count == traffic.count;
  });
  if (same == list.end()) {
    list.push_back(std::move(traffic));
  } else {
    same->bytes += traffic.bytes;
  }
}

void addWrite(Step& step, const ir::Module& module, const Names& names, ir::Value buffer, Per per,
              std::optional<rt::Slot> count = {}) {
  const std::string name = names.array(buffer);
  add(step.writes, {name, bytesOf(module.scalarOf(buffer)), per, count});
  if (!names.isOutput(buffer) && step.temporaries.empty()) step.temporaries.push_back(name);
}

void addGathers(Step& step, const ir::Module& module, const Names& names, const ir::Block& code,
                const std::set<ir::Value>& streamed) {
  std::set<ir::Value> gathered;
  ir::walk(code, [&](const ir::Stmt& stmt) {
    const auto* load = stmt.as<ir::Load>();
    if (load && !streamed.contains(stmt.results[0]) && gathered.insert(load->buffer).second) {
      add(step.reads, {names.array(load->buffer), bytesOf(module.scalarOf(load->buffer)), Per::Access});
    }
  });
}

void addReads(Step& step, const ir::Module& module, const Names& names, const ir::Stmt& pass) {
  std::set<ir::Value> streamed;
  for (const codegen::Stream& stream : codegen::Interior(module, pass).streams) {
    const int64_t stride = std::abs(stream.step) * bytesOf(module.scalarOf(stream.buffer));
    add(step.reads, {names.array(stream.buffer), std::min(stride, kSectorBytes * std::ssize(stream.resultsByOffset)),
                     Per::Position});
    for (const auto& load : stream.resultsByOffset) streamed.insert(load.second);
  }
  addGathers(step, module, names, pass.regions[0]->body, streamed);
}

/// Where the kernel leaves the total of the count that gives this index.
std::optional<rt::Slot> slotOfCount(const ir::Module& module, const plan::Kernel& kernel, ir::Value index) {
  for (const auto& [value, slot] : kernel.saves) {
    if (module.definitionOf(value) == kernel.pass &&
        module.definitionOf(module.originOf(value)) == module.definitionOf(index))
      return slot;
  }
  return std::nullopt;
}

}  // namespace

void addPassTraffic(Step& step, const ir::Module& module, const Names& names, const plan::Kernel& kernel) {
  const ir::Stmt& pass = *kernel.pass;
  addReads(step, module, names, pass);
  for (const ir::Value result : pass.results) {
    if (!module.typeOf(result).stored) continue;
    const auto* store = module.definedBy<ir::Store>(module.originOf(result));
    if (!store || store->slots) {
      addWrite(step, module, names, result, store ? Per::Access : Per::Slot);
    } else if (store->index == pass.regions[0]->params[0]) {
      addWrite(step, module, names, result, Per::Position);
    } else {
      addWrite(step, module, names, result, Per::Kept, slotOfCount(module, kernel, store->index));
    }
  }
}

void addSortTraffic(Step& step, const ir::Module& module, const Names& names, const ir::Stmt& sort) {
  for (const ir::Value column : sort.as<ir::Sort>()->columns)
    add(step.reads, {names.array(column), bytesOf(module.scalarOf(column)), Per::Position});
  if (const auto& rest = sort.as<ir::Sort>()->rest) {
    for (const ir::Value column : rest->columns)
      add(step.reads, {names.array(column), bytesOf(module.scalarOf(column)), Per::Access});
    for (auto& read : step.reads) read.per = Per::Access;
  }
  if (const auto& rows = sort.as<ir::Sort>()->rows) addGathers(step, module, names, rows->item.body, {});
  for (const ir::Value result : std::span(sort.results).first(sort.as<ir::Sort>()->fields().size()))
    addWrite(step, module, names, result, Per::Position);
}

void addClaimTraffic(Step& step, const ir::Module& module, const Names& names, const ir::Stmt& claim) {
  addGathers(step, module, names, {&claim}, {});
  addWrite(step, module, names, claim.results[0], Per::Slot);
  if (claim.as<ir::Claim>()->places) addWrite(step, module, names, claim.results.back(), Per::Position);
}

void addLaunchTraffic(Step& step, const ir::Module& module, const Names& names, const ir::Stmt& launch) {
  for (const ir::Value argument : launch.as<ir::Launch>()->arguments) {
    if (module.typeOf(argument).stored)
      add(step.reads, {names.array(argument), bytesOf(module.scalarOf(argument)), Per::Access});
  }
  for (const ir::Value result : launch.results) addWrite(step, module, names, result, Per::Access);
}

}  // namespace pipec::explain
