#include "compiler/check/Context.h"

namespace pipec::checker {

llvm::SaveAndRestore<Place> Context::at(Range range) {
  return {place, range.source->library ? place : Place{range, {}, place.nesting}};
}

llvm::SaveAndRestore<Nesting> Context::inside(Construct construct) {
  return {place.nesting, nestingInside(construct, place.nesting)};
}

void Context::check(ir::Value condition, std::string_view message, ir::Values values) {
  if (condition == builder.boolean(true)) return;
  Position position = locate(place.range);
  rt::Site site{.file = place.range.source->path,
                .line = position.line,
                .column = position.column,
                .width = position.width,
                .sourceLine = std::move(position.sourceLine),
                .message = withStage(message)};
  builder.check(condition, std::move(site), std::move(values));
}

ir::Origin Context::origin() {
  const Range range = place.range;
  if (!range.source) return {};
  ir::Origin& known = splitting.largeInputs.empty()
                          ? origins_[{range.source, range.source->text.rfind('\n', range.begin), 0, {}}]
                          : origins_[{range.source, range.begin, range.end, place.stage}];
  if (known.index == 0) {
    const Position position = locate(range);
    const size_t indent = std::min(position.sourceLine.find_first_not_of(" \t"), position.sourceLine.size());
    known.index = static_cast<uint32_t>(module.lines.size());
    module.lines.push_back({range.source->path, position.line, position.sourceLine.substr(indent)});
    splitting.places.push_back(place);
  }
  return known;
}

void Context::raise(std::string_view id, std::string_view message) const {
  throw CompileError(place.range, id, withStage(message));
}

std::string Context::withStage(std::string_view message) const {
  return place.stage.empty() ? std::string(message) : fmt::format("in `{}`: {}", place.stage, message);
}

}  // namespace pipec::checker
