// Walks a column by steps, whatever its stride.
#pragma once

#include "compiler/codegen/Evaluator.h"
#include "compiler/codegen/gpu/GpuEmitter.h"

namespace pipec::codegen {

class Cursor {
 public:
  /// `dense` says that the column is known to be so.
  Cursor(GpuEmitter& k, const Column& column, Value index, bool dense)
      : k_(k),
        strided_(column.stride && !dense),
        stride_(strided_ ? *column.stride : k.i64(bytesOf(column.items.item))),
        at_((column.items.as(Scalar::U8) + (index * stride_)).as(column.items.item)) {}

  Pointer at() const { return at_; }

  void advance(Value items) {
    at_ = (at_.as(Scalar::U8) + (items * stride_)).as(at_.item);
    if (strided_) at_ = k_.settled(at_);
  }

 private:
  GpuEmitter& k_;
  bool strided_;
  Value stride_;
  Pointer at_;
};

}  // namespace pipec::codegen
