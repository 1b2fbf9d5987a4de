#include "compiler/check/intrinsics/Stages.h"

#include <algorithm>
#include <unordered_set>

#include "compiler/check/eval/Arrays.h"
#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Codes.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/Stored.h"

namespace pipec::checker {
namespace {

/// Whether the array is computed from such a statement. What a summary or a grouping of chunks gives is small again.
bool comesFrom(const Context& cx, const Array& array, const std::function<bool(const ir::Stmt&)>& isSource) {
  if (cx.options.largeInputs.empty() || cx.inChunkedStage) return false;
  std::unordered_set<const ir::Stmt*> seen;
  for (ir::Values unread = flatten(array); !unread.empty();) {
    const ir::Stmt* stmt = cx.module.definitionOf(unread.pop_back_val());
    if (!stmt || !seen.insert(stmt).second) continue;
    if (isSource(*stmt)) return true;
    if (stmt->is<ir::Slice>() || stmt->is<ir::Carry>() || !isChunkedStage(*stmt)) unread.append(stmt->inputs);
  }
  return false;
}

/// Builds the regions of a stage on a large array.
class StageCode {
 public:
  explicit StageCode(Context& cx) : cx_(cx) {}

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

  ir::Carrier carrier(const Value& like) {
    const Type type = like.type();
    ir::Carrier carrier{toRuntime(type)};
    carrier.store = over(typesOf(like), [&](const ir::Values& params) { return store(cx_, unflatten(type, params)); });
    carrier.load = over(cx_.module.typesOf(carrier.store.results),
                        [&](const ir::Values& params) { return flatten(load(cx_, type, params)); });
    return carrier;
  }

 private:
  /// What the region captures does not count as large either: the split refuses it if it is.
  ir::Region over(const std::vector<ir::Type>& types, const std::function<ir::Values(const ir::Values&)>& fill) {
    const llvm::SaveAndRestore inside(cx_.inChunkedStage, true);
    return cx_.builder.region(types, fill);
  }

  std::vector<ir::Type> typesOf(const Value& value) const {
    std::vector<ir::Type> types = cx_.module.typesOf(flatten(value));
    for (ir::Type& type : types) type.stored = false;
    return types;
  }

  Context& cx_;
  Value result_;
};

/// The region without its first result, which is an array's length.
ir::Region columnsOf(ir::Region region) {
  region.results.erase(region.results.begin());
  return region;
}

Value hashGroups(Context& cx, const Value& keys) {
  return settle(cx, callLibrary(cx, "_hashed_groups", {settle(cx, keys)}));
}

std::optional<ir::Region> ifItMayServe(Context& cx, ir::Region region) {
  return region.results[0] == cx.builder.boolean(false) ? std::nullopt : std::optional(std::move(region));
}

Value groupChunks(Context& cx, const Value& items, const Values& x) {
  StageCode code(cx);
  ir::GroupBy node{flatten(items), columnsOf(code.calling(x[1], {items})), code.calling(x[2], {items})};
  const Value groups = code.lastResult();
  // Only a model too, so its code is left in a region that nothing runs.
  code.region({groups}, [&](const Values& own) { return fieldOf(cx, own[0], "0"); });
  const Value keys = code.lastResult();
  node.hashed =
      ifItMayServe(cx, code.region({items}, [&](const Values& own) { return hashGroups(cx, call(cx, x[1], own)); }));
  const auto merge = [&](const Values& both) { return callLibrary(cx, "_merge_keys", both); };
  node.chunked =
      ir::Boxed(ir::GroupBy::Chunked{code.region({keys, keys}, merge), code.carrier(keys), code.carrier(items)});
  return unflatten(groups.type(), cx.builder.emit(std::move(node)));
}

}  // namespace

bool isLarge(const Context& cx, const Array& array) {
  return cx.place.nesting == Nesting::TopLevel && comesFrom(cx, array, [&](const ir::Stmt& stmt) {
           return stmt.is<ir::Input>() && cx.module.inputs[stmt.as<ir::Input>()->input].isLarge;
         });
}

bool isLargeRow(const Context& cx, const Array& array) {
  return cx.place.nesting != Nesting::TopLevel &&
         comesFrom(cx, array, [](const ir::Stmt& stmt) { return stmt.is<ir::GroupBy>() && isChunkedStage(stmt); });
}

Value slice(Context& cx, const Values& x) {
  const Value items = settle(cx, x[0]);
  StageCode code(cx);
  const Value number = cx.typed(items.get<Array>().length);
  const ir::Slice node{flatten(items), code.calling(x[1], {number}), code.calling(x[2], {number})};
  Type chosen = items.type();
  chosen.text = false;
  return unflatten(chosen, cx.builder.emit(node));
}

Value summary(Context& cx, const Values& x, bool isLeading) {
  const Value items = settle(cx, x[0]);
  StageCode code(cx);
  ir::Region compute = code.calling(x[1], {items});
  const Value like = code.lastResult();
  const ir::Summary node{flatten(items), std::move(compute), code.merging(x[2], like), ir::Boxed(code.carrier(like)),
                         isLeading};
  return unflatten(like.type(), cx.builder.emit(node));
}

Value carry(Context& cx, const Values& x) {
  const Value items = settle(cx, x[0]);
  StageCode code(cx);
  const Value flag = cx.typed(cx.builder.boolean(true));
  const ir::Carry node{flatten(items), code.calling(x[1], {items, items, flag}), ir::Boxed(code.carrier(items))};
  return unflatten(code.lastResult().type().parts[0], cx.builder.emit(node));
}

Value groupBy(Context& cx, const Values& x) {
  // First, so that a fault in the key is reported as it is for any other stage.
  const Value keys = call(cx, x[1], {x[0]});
  if (isLarge(cx, x[0].get<Array>())) return groupChunks(cx, settle(cx, x[0]), x);
  if (isCoded(cx, keys.get<Array>())) return callLibrary(cx, "_group_by_ranks", {x[0], keys});
  if (cx.keepsGroups || cx.place.nesting != Nesting::TopLevel) return call(cx, x[2], {x[0]});

  // The regions use the array directly, which keeps all that is known of it.
  ir::GroupBy node{flatten(settle(cx, x[0])), {.results = settle(cx, keys).get<Array>().columns}};
  Type type;
  node.sorted = cx.builder.region([&] {
    const Value groups = settle(cx, call(cx, x[2], {x[0]}));
    type = groups.type();
    return flatten(groups);
  });
  node.hashed = ifItMayServe(cx, cx.builder.region([&] { return flatten(hashGroups(cx, keys)); }));
  return unflatten(type, cx.builder.emit(std::move(node)));
}

}  // namespace pipec::checker
