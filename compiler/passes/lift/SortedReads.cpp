#include "compiler/passes/lift/SortedReads.h"

#include <algorithm>

#include "compiler/ir/Tuning.h"
#include "compiler/ir/ValueSet.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// Selections count in 32 bits.
constexpr int64_t kLongestSelected = int64_t{1} << 30;

/// The loads of some buffers, by where their indices come from.
struct Loads {
  Values places;   ///< Indices that the row's own code has.
  Values lengths;  ///< Of the passes whose positions are the others.
  bool areAll = true;
};

void addLoads(Loads& loads, const ValueSet& buffers, const Stmt& outer) {
  if (!buffers.hasAnyOf(outer.inputs)) return;
  const auto* pass = outer.as<Pass>();
  ValueSet inner;
  walk({&outer}, [&](const Stmt& stmt) {
    const auto* load = stmt.as<Load>();
    if (load && buffers.has(load->buffer) && !inner.has(load->index)) {
      loads.places.push_back(load->index);
    } else if (load && buffers.has(load->buffer) && pass && load->index == pass->body.params[0]) {
      loads.lengths.push_back(pass->length);
    } else {
      loads.areAll &= !buffers.hasAnyOf(stmt.operands);
    }
    inner.add(stmt.results);
    for (const Region* region : stmt.regions) {
      inner.add(region->params);
      loads.areAll &= !buffers.hasAnyOf(region->results);
    }
  });
}

}  // namespace

Term SortedReads::bytes() const {
  const Term forPlaces = places.empty() ? longest.like(0) : Selection::bytesForPlace(longest);
  return first ? forPlaces + Selection::bytesForLeaders(*first) : forPlaces;
}

Term SortedReads::pays() const {
  const Term isPossible = atMost(longest, kLongestSelected);
  return first ? isPossible & first->pays : isPossible;
}

std::optional<SortedReads> readsOf(const Stmt& sort, const Region& body, Extents& extents) {
  const Sort& node = *sort.as<Sort>();
  const std::optional<Extent> whole = node.by == Sort::By::Key ? extents.of(node.length) : std::nullopt;
  if (!whole) return std::nullopt;
  Loads loads;
  for (const Stmt* stmt : body.body) addLoads(loads, ValueSet(sort.results), *stmt);
  if (!loads.areAll) return std::nullopt;

  SortedReads reads{whole->most};
  const Module& module = whole->most.b->module();
  // A short loop over the first items is straight code by now.
  const auto isEarly = [&](Value place) { return module.constantOf(place).value_or(~Word{0}) < tuning::kShortRow; };
  if (!loads.lengths.empty() || std::ranges::count_if(loads.places, isEarly) > 1) {
    for (const Value place : llvm::make_filter_range(loads.places, isEarly))
      loads.lengths.push_back(whole->most.like(place) + 1);
    llvm::erase_if(loads.places, isEarly);
  }
  for (const Value place : loads.places) {
    const Linear own = linearize(module, place, [](Value) { return true; });
    const auto previous = std::ranges::find_if(reads.places, [&](const auto& earlier) {
      const Linear other = linearize(module, earlier.first, [](Value) { return true; });
      return other.factors == own.factors && static_cast<Word>(own.constant) - other.constant == 1;
    });
    reads.places.emplace(place, previous == reads.places.end() ? Value{} : previous->first);
    if (reads.places.size() > tuning::kMostSelectedPlaces) return std::nullopt;
  }
  std::optional<Term> leaders;
  for (const Value length : loads.lengths) {
    const std::optional<Extent> extent = extents.of(length);
    if (!extent || extent->most.value == whole->most.value) return std::nullopt;
    leaders = leaders ? max(*leaders, extent->most) : extent->most;
  }
  if (leaders) reads.first.emplace(*leaders, whole->most);
  return reads;
}

}  // namespace pipec::passes::lift
