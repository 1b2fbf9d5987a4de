#include "compiler/stages/DeviceFunctions.h"

#include <llvm/ADT/StringRef.h>

#include "compiler/backend/Ptx.h"
#include "compiler/check/types/Diagnostics.h"
#include "compiler/codegen/exports/Exported.h"
#include "compiler/externs/Bind.h"
#include "compiler/externs/Inliner.h"
#include "compiler/passes/pipeline/Pipeline.h"

namespace pipec {
namespace {

/// Its tables go inside it, since inline assembly can define nothing outside.
std::string assemblyOf(const std::string& ptx, const std::string& name) {
  const externs::PtxFile file(ptx);
  const externs::Definition& function = *file.find(name);
  std::string tables;
  for (const externs::Definition* needed : file.neededBy(function)) {
    if (needed->kind != externs::Definition::Kind::Variable || needed->isExternal)
      throw codegen::NotExportable("it calls an `extern` function that calls others");
    llvm::StringRef text = needed->text;
    text.consume_front(".visible");
    tables += text.str() + '\n';
  }
  return externs::inlined(function, '%', tables);
}

}  // namespace

DeviceFunction compileExport(ir::Export function, const CompileOptions& options) {
  const std::string name = "pipe_export";
  externs::bindExterns(function.module, options.arch);
  passes::optimise(function.module, options.fuse);
  backend::Unit unit = backend::makeGpuUnit(options.arch);
  try {
    const uint32_t sharedBytes = codegen::emitExported(unit, function, name, options.fastMath);
    backend::verify(unit);
    backend::optimiseForGpu(unit, /*inlinesAll=*/true);
    const std::string ptx = externs::withDefinitions(backend::emitPtx(unit), externs::externsOf(function.module));
    std::string assembly = assemblyOf(ptx, name);
    return {std::move(function), std::move(assembly), sharedBytes};
  } catch (const codegen::NotExportable& reason) {
    const CompileError error = makeError({}, checker::kNotExportable, function.name, reason.what());
    throw CompileError(function.script, function.position, error.id(), error.message());
  }
}

}  // namespace pipec
