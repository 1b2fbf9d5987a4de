#include "compiler/codegen/gpu/GpuEmitter.h"

namespace pipec::codegen {

Pointer GpuEmitter::sharedArray(Scalar item, int64_t count) {
  constexpr int64_t kAlignment = 16;
  const Pointer array = (sharedMemory() + sharedBytes_).as(item);
  sharedBytes_ += ((count * bytesOf(item)) + kAlignment - 1) / kAlignment * kAlignment;
  return array;
}

Table GpuEmitter::sharedTable(const Values& like, int64_t count) {
  Table table;
  for (const Value field : like) table.fields.push_back(sharedArray(field.type, count));
  return table;
}

}  // namespace pipec::codegen
