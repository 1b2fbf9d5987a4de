#include "compiler/codegen/gpu/Expansion.h"

#include <algorithm>

#include "compiler/ir/RowPass.h"

namespace pipec::codegen {
namespace {

/// The last lane whose offset is at most the position. Offsets do not decrease, and the first is zero.
Value ownerOf(GpuEmitter& k, Value offset, Value position) {
  Value owner = k.u32(0);
  for (int64_t step = kWarpSize / 2; step > 0; step /= 2)
    owner = select(k.shuffle(Shuffle::Lane, {offset}, owner + step)[0] <= position, owner + step, owner);
  return owner;
}

/// What each item must compute: those values, and its checks.
ir::Block codeOfItem(const ir::Region& body, const ir::Block& stores) {
  ir::Values needed;
  for (const ir::Stmt* stmt : stores) needed.push_back(stmt->as<ir::Store>()->item);
  for (const ir::Stmt* stmt : body.body) {
    if (stmt->effects.fails) needed.append(stmt->inputs);
  }
  const ir::Block values = codeFor(body, needed);
  ir::Block code = body.body;
  std::erase_if(code, [&](const ir::Stmt* stmt) { return !stmt->effects.fails && !llvm::is_contained(values, stmt); });
  return code;
}

}  // namespace

void expandRows(GpuEmitter& k, const Prologue& prologue, const RowShare& share, Value row, Value active,
                int64_t depth) {
  const ir::Region& rows = prologue.pass.body;
  const ir::Stmt& shared = *ir::sharedPassesOf(rows)[0];
  const ir::Pass& pass = *shared.as<ir::Pass>();
  ir::Block stores = pass.body.body;
  std::erase_if(stores, std::not_fn(&ir::Stmt::positional));
  const ir::Block code = codeOfItem(pass.body, stores);

  Evaluator scope = prologue.scope.inner();
  scope.bind(rows.params[0], row);
  for (const ir::Stmt* stmt : rows.body) {
    if (stmt != &shared) scope.runWhere(active, *stmt);
  }
  ir::Values used;
  for (const ir::Stmt* stmt : code) used.append(stmt->inputs);
  for (const ir::Stmt* stmt : stores) used.push_back(stmt->as<ir::Store>()->item);
  ir::Values handed;
  std::ranges::copy_if(shared.inputs, std::back_inserter(handed),
                       [&](ir::Value value) { return scope.knows(value) && llvm::is_contained(used, value); });

  const RowShare::Part part = share.partOf(share.placeOf(row), max(scope[pass.length], 0));
  const Value start = scope[pass.sharing.value().start];
  const Value first = k.shuffle(Shuffle::Lane, {start + part.from}, k.u32(0))[0];
  const Value end = min(max(start + part.to - first, 0), INT32_MAX).to(Scalar::U32);
  const Value offset = select(active, (start + part.from - first).to(Scalar::U32), end);
  const Value total = k.shuffle(Shuffle::Lane, {end}, k.u32(kWarpSize - 1))[0];

  k.loop(k.u32(0), total, kWarpSize * depth, [&](Value round) {
    std::vector<std::pair<Value, Evaluator>> items;
    for (int64_t i = 0; i < depth; ++i) {
      const Value position = round + k.lane() + (i * kWarpSize);
      const Value owner = ownerOf(k, offset, position);
      Evaluator& item = items.emplace_back(position, prologue.scope.inner()).second;
      item.bind(handed, k.shuffle(Shuffle::Lane, scope[handed], owner));
      if (llvm::is_contained(used, pass.body.params[0]))
        item.bind(pass.body.params[0], k.shuffle(Shuffle::Lane, {first - start}, owner)[0] + position.to(Scalar::I64));
      for (const ir::Stmt* stmt : code) item.runWhere(position < total, *stmt);
    }
    for (const auto& [position, item] : items) {
      for (const ir::Stmt* stmt : stores) {
        item.column(stmt->results[0])
            .storeIf(position < total, first + position.to(Scalar::I64), item[stmt->as<ir::Store>()->item]);
      }
    }
  });
}

}  // namespace pipec::codegen
