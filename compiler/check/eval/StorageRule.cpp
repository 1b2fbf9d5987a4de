#include "compiler/check/eval/StorageRule.h"

namespace pipec::checker {
namespace {

struct Explanation {
  std::string_view where;
  std::string_view remedy;
};

Explanation explain(Nesting nesting) {
  if (nesting == Nesting::InTwoMaps) {
    return {"inside two maps", "`flatten` the outer rows first, so that a single `map` is left"};
  }
  if (nesting == Nesting::UnderControlFlow) {
    return {"under an `if` or a loop inside a map", "move it before the `if` or the loop, directly into the map"};
  }
  return {"inside a predicate, key or operator", "compute it beforehand in a `map`, and `zip` the results in"};
}

const Place* markOf(const Value& value) {
  if (const auto* array = value.as<Array>()) return array->type.unstored;
  if (const auto* fields = value.as<Fields>()) {
    for (const Value& field : fields->values) {
      if (const Place* mark = markOf(field)) return mark;
    }
  }
  return nullptr;
}

Value withMark(const Value& value, const Place* mark) {
  if (const auto* array = value.as<Array>()) {
    Array marked = *array;
    if (!marked.type.unstored) marked.type.unstored = mark;
    return marked;
  }
  if (const auto* fields = value.as<Fields>()) {
    Fields marked = *fields;
    for (Value& field : marked.values) field = withMark(field, mark);
    return marked;
  }
  return value;
}

}  // namespace

void requireStorage(const Context& cx, std::string_view what) {
  if (allowsStorage(cx.place.nesting)) return;
  const Explanation explanation = explain(cx.place.nesting);
  fail(cx.place.range, kNeedsStorage, what, explanation.where, explanation.remedy);
}

Value markFiltered(Context& cx, const Value& result) {
  return allowsStorage(cx.place.nesting) ? result : withMark(result, &cx.unstoredFilters.emplace_back(cx.place));
}

Value inheritMark(const Values& sources, const Value& result) {
  for (const Value& source : sources) {
    if (const Place* mark = markOf(source)) return withMark(result, mark);
  }
  return result;
}

void requireStored(const Context& cx, const Value& value) {
  const Place* filter = markOf(value);
  if (!filter) return;
  const Explanation explanation = explain(filter->nesting);
  const std::string what = filter->stage.empty() ? "a filter by mask" : fmt::format("`{}`", filter->stage);
  CompileError error = makeError(filter->range, kFilterNeedsStorage, what, explanation.where, explanation.remedy);
  error.addNote(cx.place.range, "its result is indexed or returned here");
  throw error;
}

}  // namespace pipec::checker
