#include "compiler/codegen/exports/Holdings.h"

#include <algorithm>

#include "compiler/ir/Export.h"
#include "compiler/ir/RowPass.h"

namespace pipec::codegen {

void Holdings::meet() const {
  if (threads_ > 1) k_.barrier();
}

int64_t Holdings::mostOf(ir::Value length) const {
  const int64_t most = scope_.module().boundsOf(length).most;
  if (most > ir::Export::kMostItems || most > ir::Export::kMostItemsPerThread * threads_)
    throw NotExportable("one of its stages may be longer than its threads can hold");
  return std::max<int64_t>(most, 0);
}

int64_t Holdings::capacityOf(ir::Value buffer) const {
  const ir::Module& module = scope_.module();
  if (capacities_.contains(buffer)) return capacities_.at(buffer);
  const ir::Stmt* stmt = module.definitionOf(buffer);
  if (!stmt) return 0;
  const size_t place = module.positionOf(buffer);
  if (const auto* pass = stmt->as<ir::Pass>()) return mostOf(ir::capacityOf(module, *pass, pass->body.results[place]));
  if (const auto* loop = stmt->as<ir::Loop>()) return capacityOf(loop->initial[place]);
  if (const auto* branch = stmt->as<ir::If>())
    return std::max(capacityOf(branch->then.results[place]), capacityOf(branch->otherwise.results[place]));
  return mostOf(stmt->operands[0]);
}

bool Holdings::holdsRunsOf(ir::Value buffer, int64_t length) const {
  const auto found = runs_.find(buffer);
  return found != runs_.end() && (threads_ == 1 || std::ssize(found->second) == length);
}

Values Holdings::runFrom(ir::Value buffer, int64_t length) {
  const Value zero = k_.constant(scope_.module().scalarOf(buffer), 0);
  if (scope_.module().constantOf(buffer) || holdsRunsOf(buffer, length)) {
    Values run = runs_.contains(buffer) ? runs_.at(buffer) : Values();
    run.resize(length, zero);
    return run;
  }
  publish(buffer);
  return read(buffer, length);
}

void Holdings::publish(ir::Value buffer) {
  if (published_.contains(buffer) || (!runs_.contains(buffer) && !scope_.module().constantOf(buffer))) return;
  allocate(buffer, buffer);
  meet();
  published_.insert(buffer);
}

Column Holdings::allocate(ir::Value buffer, ir::Value into) {
  const Scalar item = scope_.module().scalarOf(buffer);
  const int64_t capacity = capacityOf(buffer), run = runOf(capacity);
  const Values first = into ? runFrom(into, run) : Values();
  const int64_t room = std::max<int64_t>(capacity, 1);
  const Pointer items = threads_ == 1 ? k_.localArray(item, room) : k_.sharedArray(item, room);
  const Column column{items, k_.i64(capacity), k_.i64(bytesOf(item)), /*isWritten=*/true};
  scope_.define(buffer, column);
  write(column, first);
  return column;
}

void Holdings::collect(ir::Value buffer) {
  hold(buffer, read(buffer, runOf(capacityOf(buffer))));
  published_.insert(buffer);
}

void Holdings::conditionally(const std::function<void()>& emit) {
  const std::set<ir::Value> published = published_;
  emit();
  published_ = published;
}

void Holdings::write(const Column& column, const Values& run) const {
  for (int64_t i = 0; i < std::ssize(run); ++i)
    column.storeIf(k_.boolean(true), (member() * std::ssize(run)) + i, run[i]);
}

Values Holdings::read(ir::Value buffer, int64_t length) const {
  Values run;
  for (int64_t i = 0; i < length; ++i) run.push_back(scope_.load(buffer, (member() * length) + i));
  return run;
}

}  // namespace pipec::codegen
