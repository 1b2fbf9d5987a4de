// The two inputs of a merge, which a kernel sees as two runs side by side.
#pragma once

#include "compiler/codegen/sort/MergePath.h"
#include "compiler/codegen/sort/SortCall.h"

namespace pipec::codegen {

class MergeInputs {
 public:
  MergeInputs(SortCall& call, const SortJob& job)
      : start_(job.sort.rest.value().start),
        first_(call.pass(job.input)),
        second_(call.pass(job.rest)),
        firstRoom_(call.pass(job.inputRoom)),
        secondRoom_(call.pass(job.restRoom)),
        disorder_(call.addressOf(job.disorder)) {}

  /// Whatever the lengths say, neither run leaves its buffers.
  Runs runs(const SortScope& scope) const {
    const Value wanted = max(scope.order.scope()[start_], max(scope.length - scope[secondRoom_], 0));
    return {scope.k.i64(0), min(wanted, min(scope.length, scope[firstRoom_])), scope.length};
  }

  RunSources sources(const SortScope& scope) const {
    return {scope.source(first_), scope.source(second_).after(runs(scope).middle * -1)};
  }

  void reportDisorder(const SortScope& scope, Value isFound) const {
    scope.k.rarely(isFound,
                   [&] { scope.k.store(scope.words(disorder_), scope.k.constant(Scalar::U64, 1), Access::Shared); });
  }

 private:
  ir::Value start_;
  ArrayArguments first_, second_;
  plan::Argument firstRoom_, secondRoom_, disorder_;
};

}  // namespace pipec::codegen
