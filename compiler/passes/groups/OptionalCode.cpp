#include "compiler/passes/groups/OptionalCode.h"

namespace pipec::passes::groups {

using namespace ir;

OptionalCode::OptionalCode(Builder& builder, const Region& code) : Rewriter(builder), code_(code) {
  for (const Stmt* stmt : code_.body) {
    if (!stmt->is<Map>()) stored_ = join(std::move(stored_), stmt->results);
  }
}

Values OptionalCode::resume(llvm::ArrayRef<Value>& yielded, Value isSkipped) {
  bind(stored_, Values(yielded.take_front(stored_.size())));
  yielded = yielded.drop_front(stored_.size());
  for (const Stmt* stmt : code_.body) {
    if (!stmt->is<Map>()) continue;
    Map map = std::get<Map>(copy(*stmt));
    map.length = b_.select(isSkipped, b_.integer(0), map.length);
    bind(stmt->results, b_.emit(std::move(map)));
  }
  return mapped(code_.results);
}

}  // namespace pipec::passes::groups
