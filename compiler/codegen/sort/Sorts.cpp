#include "compiler/codegen/sort/Sorts.h"

#include <stdexcept>

namespace pipec::codegen {

void planGpuSort(plan::Context&, const ir::Stmt&, GpuMachine, backend::Unit&, const Settings&) {
  throw std::logic_error("no sort kernels");
}
void planCpuSort(plan::Context&, const ir::Stmt&, backend::Unit&, const Settings&) {
  throw std::logic_error("no sort kernels");
}

}  // namespace pipec::codegen
