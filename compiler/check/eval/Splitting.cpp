#include "compiler/check/eval/Splitting.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>
#include <unordered_set>

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Stored.h"
#include "compiler/split/Obstacle.h"
#include "compiler/split/Split.h"

namespace pipec::checker {
namespace {

/// Whether the array is computed from a large input's items, or else from the results of a mark of this stage.
template <class Stage>
bool comesFrom(const Context& cx, const Array& array, bool fromInputs) {
  const split::Marks& marks = cx.splitting.marks;
  if (marks.large.empty()) return false;
  std::unordered_set<const ir::Stmt*> seen;
  for (ir::Values unread = flatten(array); !unread.empty();) {
    const ir::Stmt* stmt = cx.module.definitionOf(unread.back());
    unread.pop_back();
    if (!stmt || !seen.insert(stmt).second) continue;
    const auto* input = stmt->as<ir::Input>();
    if (fromInputs && input && std::ranges::count(marks.large, input->input) > 0) return true;
    if (const split::Mark* mark = marks.find(*stmt); mark && std::holds_alternative<Stage>(mark->stage)) return true;
    unread.insert(unread.end(), stmt->inputs.begin(), stmt->inputs.end());
  }
  return false;
}

/// Builds a mark's regions, whose parameters are never large, and then its results.
class Marker {
 public:
  Marker(Context& cx, const Array& items) : cx_(cx), items_(settle(cx, items)) {}

  const Value& items() const { return items_; }
  /// Outside its region, it is good only as a model of a value.
  const Value& lastResult() const { return result_; }

  /// A region that takes values like these.
  ir::Region region(const Values& like, const Operation& body) {
    const Value models = Fields{like};
    return over(typesOf(models), [&](const ir::Values& params) {
      result_ = settle(cx_, body(unflatten(models.type(), params).get<Fields>().values));
      return flatten(result_);
    });
  }

  ir::Region calling(const Value& function, const Values& like) {
    return region(like, [&](const Values& arguments) { return call(cx_, function, arguments); });
  }

  ir::Region merging(const Value& merge, const Value& like) {
    return region({like, like}, [&](const Values& both) { return coerce(cx_, call(cx_, merge, both), like.type()); });
  }

  split::Carrier carrier(const Value& like) {
    const Type type = like.type();
    split::Carrier carrier{toRuntime(type)};
    carrier.store = over(typesOf(like), [&](const ir::Values& params) { return store(cx_, unflatten(type, params)); });
    carrier.load = over(cx_.module.typesOf(carrier.store.results),
                        [&](const ir::Values& params) { return flatten(load(cx_, type, params)); });
    return carrier;
  }

  Value mark(decltype(split::Mark::stage) stage, const Value& like) {
    const auto input = static_cast<uint32_t>(cx_.module.inputs.size());
    cx_.module.inputs.emplace_back();
    cx_.splitting.marks.stages[input] = {std::move(stage), flatten(items_), captured_};
    ir::Values leaves;
    for (const ir::Value model : flatten(like)) {
      const ir::Input leaf{input, static_cast<uint32_t>(leaves.size()), viewLike(model),
                           like.as<Array>() && leaves.empty()};
      leaves.push_back(cx_.builder.emit(leaf)[0]);
    }
    return unflatten(like.type(), leaves);
  }

 private:
  ir::Region over(const std::vector<ir::Type>& types, const std::function<ir::Values(const ir::Values&)>& fill) {
    // What a region captures cannot be marked either: the split refuses it if it is large.
    const llvm::SaveAndRestore whole(cx_.splitting.marks.large, {});
    ir::Region region = cx_.builder.region(types, fill);
    captured_ = ir::join(std::move(captured_), cx_.module.add(ir::Loop{{}, region}, {})->inputs);
    return region;
  }

  ir::Type viewLike(ir::Value value) const { return {cx_.module.scalarOf(value), cx_.module.typeOf(value).rank}; }

  std::vector<ir::Type> typesOf(const Value& value) const {
    std::vector<ir::Type> types;
    for (const ir::Value leaf : flatten(value)) types.push_back(viewLike(leaf));
    return types;
  }

  Context& cx_;
  Value items_;
  Value result_;
  ir::Values captured_;
};

}  // namespace

bool isLarge(const Context& cx, const Array& array) {
  return cx.place.nesting == Nesting::TopLevel && comesFrom<split::Slice>(cx, array, /*fromInputs=*/true);
}

bool isLargeRow(const Context& cx, const Array& array) {
  return cx.place.nesting != Nesting::TopLevel && comesFrom<split::Groups>(cx, array, /*fromInputs=*/false);
}

Value markSlice(Context& cx, const Array& items, const Value& count, const Value& index) {
  Marker marker(cx, items);
  const Value number = cx.typed(items.length);
  Array chosen = marker.items().get<Array>();
  chosen.type.text = false;
  return marker.mark(split::Slice{marker.calling(count, {number}), marker.calling(index, {number})}, chosen);
}

Value markSummary(Context& cx, const Array& items, const Value& compute, const Value& merge) {
  Marker marker(cx, items);
  ir::Region ofChunk = marker.calling(compute, {marker.items()});
  const Value summary = marker.lastResult();
  return marker.mark(split::Summary{std::move(ofChunk), marker.merging(merge, summary), marker.carrier(summary)},
                     summary);
}

Value markChunkGroups(Context& cx, const Array& items, const Value& group, const Value& merge, const Value& locate) {
  Marker marker(cx, items);
  ir::Region ofChunk = marker.calling(group, {marker.items()});
  const Value groups = marker.lastResult();
  const Value keys = fieldOf(cx, groups, "0");
  split::Groups stage{std::move(ofChunk), marker.merging(merge, keys), marker.calling(locate, {keys, keys}),
                      marker.carrier(keys), marker.carrier(marker.items())};
  stage.locate.results.erase(stage.locate.results.begin());
  return marker.mark(std::move(stage), groups);
}

ir::Module splitModule(Context& cx, Part part) {
  const Splitting& splitting = cx.splitting;
  for (const std::string& name : splitting.largeInputs) {
    const auto isNamed = [&](uint32_t input) { return cx.module.inputs[input].name == name; };
    if (std::ranges::none_of(splitting.marks.large, isNamed)) {
      throw std::invalid_argument(fmt::format("--split: the script has no input `{}` that is an array", name));
    }
  }
  try {
    return split::split(std::move(cx.module), splitting.marks, part);
  } catch (const split::Obstacle& obstacle) {
    cx.place = splitting.places[obstacle.origin().index];
    cx.fail(kCannotSplit, fmt::format("{}", fmt::join(splitting.largeInputs, "`, `")), obstacle.what());
  }
}

}  // namespace pipec::checker
