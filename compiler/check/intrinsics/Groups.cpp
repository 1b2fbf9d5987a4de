#include "compiler/check/intrinsics/Groups.h"

#include "compiler/check/eval/Call.h"
#include "compiler/ir/Grouping.h"

namespace pipec::checker {

Value markGroups(Context& cx, const Array& keys, const Array& items, const Value& bySorting) {
  // The REPL keeps the sorted rows for later entries, whose needs are not known yet.
  const bool isInRepl = cx.printsPreviews;
  if (isInRepl || keys.columns.empty() || items.columns.empty()) return call(cx, bySorting, {});

  ir::Builder& b = cx.builder;
  const ir::Values columns = ir::join(keys.columns, items.columns);
  const ir::Map source{items.length, b.overPositions([&](ir::Value position) { return b.at(columns, position); })};
  Type type;
  const ir::Region sorted = b.region([&] {
    const Value groups = call(cx, bySorting, {});
    type = groups.type();
    return flatten(groups);
  });
  return unflatten(type, ir::emitGrouping(b, {source, sorted}));
}

}  // namespace pipec::checker
