#include "compiler/plan/Areas.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "compiler/ir/Phases.h"
#include "compiler/ir/Tuning.h"

namespace pipec::plan {
namespace {

using namespace ir;
using Buffers = std::set<Value>;

/// How many items a buffer has, if its definition says so.
Value sizeOf(const Module& module, Value buffer) {
  if (const auto* sort = module.definedBy<Sort>(buffer)) return sort->length;
  const auto* pass = module.definedBy<Pass>(buffer);
  if (!pass) return {};
  const Stmt& write = *module.definitionOf(module.originOf(buffer));
  const Value slots = write.is<Store>() ? write.as<Store>()->slots : write.as<Accumulate>()->slots;
  return slots ? slots : pass->length;
}

int64_t usesOf(const Stmt& user, Value buffer) {
  int64_t uses = 0;
  walk({&user}, [&](const Stmt& stmt) {
    uses += std::ranges::count(stmt.operands, buffer);
    for (const Region* region : stmt.regions) uses += std::ranges::count(region->results, buffer);
  });
  return uses;
}

class Allocator {
 public:
  explicit Allocator(const Module& module) : module_(module) {}

  Areas run(const Stmt& root) && {
    if (const auto* loop = root.as<Loop>()) {
      for (const Value result : root.results) {
        if (isBuffer(result)) areas_.list[assign(result, newArea(result))].given = result;
      }
      rounds(*loop, root.results);
    } else {
      root_ = &root;
      inside(root);
    }
    gatherSizes();
    chooseLocals();
    return std::move(areas_);
  }

 private:
  bool isBuffer(Value value) const { return module_.typeOf(value).stored; }

  size_t newArea(Value like) {
    areas_.list.push_back({module_.scalarOf(like)});
    return areas_.list.size() - 1;
  }

  size_t assign(Value buffer, size_t area) { return areas_.areaOf[buffer] = area; }

  Placement copy(Value source, size_t area, Value size = {}) const {
    const auto own = areas_.areaOf.find(source);
    return own == areas_.areaOf.end() ? Placement{area, size, {}, source} : Placement{area, size, own->second};
  }

  /// `owned` are the buffers that nothing reads after the region. Gives those, with the region's own.
  Buffers region(const Region& region, Buffers owned) {
    std::unordered_map<Value, const Stmt*> lastUser;
    for (const Stmt* stmt : region.body) {
      for (const Value input : stmt->inputs) {
        if (isBuffer(input)) lastUser[input] = stmt;
      }
    }
    for (const Value result : region.results) lastUser.erase(result);
    for (const Stmt* stmt : region.body) {
      Buffers dying;
      for (const Value input : stmt->inputs) {
        if (&region != unordered_ && owned.contains(input) && lastUser[input] == stmt) dying.insert(input);
      }
      statement(*stmt, dying);
      for (const Value result : stmt->results) {
        if (areas_.areaOf.contains(result)) owned.insert(result);
      }
    }
    return owned;
  }

  void statement(const Stmt& stmt, const Buffers& dying) {
    if (stmt.is<If>()) return branch(stmt, dying);
    for (size_t i = 0; i < stmt.results.size(); ++i) {
      const Value result = stmt.results[i];
      if (!isBuffer(result) || stmt.positional || handedOn_.contains(result)) continue;
      if (const auto* loop = stmt.as<Loop>()) {
        place(stmt, result, loop->initial[i], dying);
      } else if (stmt.is<Sort>()) {
        areas_.list[place(stmt, result, {}, dying)].halves = 2;
      } else if (!stmt.as<Pass>()->sharing) {
        const Value inner = module_.originOf(result);
        assign(inner, place(stmt, result, intoOf(*module_.definitionOf(inner), module_.positionOf(inner)), dying));
      }
    }
    stmt.is<Loop>() ? rounds(*stmt.as<Loop>(), stmt.results) : inside(stmt);
  }

  /// Gives the area of a result, which starts as a copy of `source`, if there is one.
  size_t place(const Stmt& stmt, Value result, Value source, const Buffers& dying) {
    if (dying.contains(source) && usesOf(stmt, source) == 1) return assign(result, areas_.areaOf.at(source));
    const size_t area = assign(result, newArea(result));
    areas_.before[&stmt].push_back(copy(source, area, sizeOf(module_, result)));
    return area;
  }

  void inside(const Stmt& stmt) {
    for (const Region* inner : stmt.regions) {
      // With scans, a position's statements run in phases, and not in their order.
      if (stmt.is<Pass>() && (&stmt == root_ || stmt.as<Pass>()->sharing) && phasesOf(*inner).depth > 0)
        unordered_ = inner;
      if (stmt.is<Pass>()) handedOn_.insert(inner->results.begin(), inner->results.end());
      region(*inner, {});
    }
  }

  void rounds(const Loop& loop, const Values& results) {
    Buffers state;
    for (const auto [param, result] : llvm::zip_equal(loop.body.params, results)) {
      if (!areas_.areaOf.contains(result)) continue;
      assign(param, areas_.areaOf.at(result));
      state.insert(param);
    }
    region(loop.body, std::move(state));
    yield(loop.body, std::span(loop.body.results).subspan(1), results);
  }

  void branch(const Stmt& stmt, const Buffers& dying) {
    const Buffers owned[] = {region(*stmt.regions[0], dying), region(*stmt.regions[1], dying)};
    std::set<size_t> taken;
    for (const auto [i, result] : llvm::enumerate(stmt.results)) {
      if (!isBuffer(result)) continue;
      // The oldest area is the likeliest to be the one that a loop around the branch wants the result in.
      size_t area = areas_.list.size();
      for (size_t arm = 0; arm < 2; ++arm) {
        const Value value = stmt.regions[arm]->results[i];
        if (owned[arm].contains(value) && !taken.contains(areas_.areaOf.at(value)))
          area = std::min(area, areas_.areaOf.at(value));
      }
      taken.insert(assign(result, area < areas_.list.size() ? area : newArea(result)));
    }
    for (const Region* arm : stmt.regions) yield(*arm, arm->results, stmt.results);
  }

  /// Copies all at once, so an area that is both read and written is first set aside.
  void yield(const Region& region, std::span<const Value> values, const Values& results) {
    std::vector<Placement> copies, steps;
    for (const auto [value, result] : llvm::zip_equal(values, results)) {
      if (!areas_.areaOf.contains(result)) continue;
      const Placement placement = copy(value, areas_.areaOf.at(result));
      if (placement.sourceArea != placement.area) copies.push_back(placement);
    }
    for (Placement& placement : copies) {
      if (std::ranges::none_of(copies, [&](const Placement& other) { return other.area == placement.sourceArea; }))
        continue;
      areas_.list.push_back({areas_.list[placement.area].item});
      steps.push_back({areas_.list.size() - 1, {}, placement.sourceArea});
      placement.sourceArea = steps.back().area;
    }
    llvm::append_range(steps, copies);
    if (!steps.empty()) areas_.after[&region] = std::move(steps);
  }

  void gatherSizes() {
    std::vector<Placement> placements;
    for (const auto& entry : areas_.before) llvm::append_range(placements, entry.second);
    for (const auto& entry : areas_.after) llvm::append_range(placements, entry.second);
    for (bool grew = true; std::exchange(grew, false);) {
      for (const Placement& placement : placements) {
        std::set<Value>& sizes = areas_.list[placement.area].sizes;
        const size_t known = sizes.size();
        if (placement.size) {
          sizes.insert(placement.size);
        } else if (placement.sourceArea) {
          const Area& source = areas_.list[*placement.sourceArea];
          source.given ? void(sizes.insert(Value{})) : sizes.insert(source.sizes.begin(), source.sizes.end());
        } else if (!module_.constantOf(placement.sourceBuffer)) {
          sizes.insert(sizeOf(module_, placement.sourceBuffer));
        }
        grew |= sizes.size() > known;
      }
    }
  }

  void chooseLocals() {
    int64_t left = tuning::kMostLocalBytes;
    for (Area& area : areas_.list) {
      int64_t most = 1;
      for (const Value size : area.sizes) most = std::max(most, size ? module_.boundsOf(size).most : INT64_MAX);
      const int64_t bytes = area.halves * bytesOf(area.item);
      if (area.given || most > left / bytes) continue;
      area.local = most;
      left -= most * bytes;
    }
  }

  const Module& module_;
  Areas areas_;
  /// Buffers that an enclosing pass yields as its own.
  std::unordered_set<Value> handedOn_;
  const Stmt* root_ = nullptr;
  const Region* unordered_ = nullptr;
};

}  // namespace

Areas areasOf(const Module& module, const Stmt& root) { return Allocator(module).run(root); }

bool runsInOneThread(const Module& module, const Stmt& stmt) {
  if (!stmt.is<Loop>() || !stmt.effects.passes || stmt.effects.outputs) return false;
  bool isShort = true;
  walk({&stmt}, [&](const Stmt& inner) {
    const auto* pass = inner.as<Pass>();
    isShort &= !isSweep(inner) ||
               (pass && !pass->sharing && module.boundsOf(pass->length).most <= tuning::kLongestInOneThread);
  });
  if (!isShort) return false;
  const Areas areas = areasOf(module, stmt);
  const auto replacesGiven = [&](const Placement& placement) { return bool(areas.list[placement.area].given); };
  return std::ranges::none_of(areas.list, &Area::isInDeviceMemory) &&
         std::ranges::none_of(areas.after,
                              [&](const auto& entry) { return llvm::any_of(entry.second, replacesGiven); });
}

}  // namespace pipec::plan
