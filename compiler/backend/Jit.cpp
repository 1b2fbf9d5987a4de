#include "compiler/backend/Jit.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>
#include <stdexcept>
#include <utility>

#include "compiler/backend/Passes.h"

namespace pipec::backend {
namespace {

namespace orc = llvm::orc;

// Kernels have no calls to inline and are shaped for the vectoriser, so one round is as good as `default<O3>`.
constexpr std::string_view kFullPipeline =
    "always-inline,globaldce,"
    "function("
    "sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,correlated-propagation,simplifycfg,"
    "loop-mssa(loop-rotate,licm,simple-loop-unswitch<nontrivial>),simplifycfg,"
    "loop(indvars,loop-idiom,loop-deletion,loop-unroll-full),sroa,early-cse<memssa>,adce,"
    "loop-vectorize,infer-alignment,instcombine<no-verify-fixpoint>,simplifycfg,loop-unroll<O2>,div-rem-pairs"
    ")";

struct Recipe {
  std::string_view pipeline;
  llvm::CodeGenOptLevel level;
};

Recipe recipeFor(Effort effort) {
  constexpr Recipe kByEffort[] = {
      {"always-inline,function(sroa,early-cse,simplifycfg),globaldce", llvm::CodeGenOptLevel::None},
      {"always-inline,function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg),globaldce",
       llvm::CodeGenOptLevel::Less},
      {kFullPipeline, llvm::CodeGenOptLevel::Aggressive},
  };
  return kByEffort[static_cast<size_t>(effort)];
}

void require(llvm::Error error) {
  if (error) throw std::logic_error("host code generation failed: " + llvm::toString(std::move(error)));
}

template <typename T>
T require(llvm::Expected<T> result) {
  require(result.takeError());
  return std::move(*result);
}

/// The scheduler orders each store of a block after each earlier one, in cubic time, back to the last volatile one.
void breakRunsOfStores(llvm::Function& function) {
  constexpr int kLongestRun = 64;
  for (llvm::BasicBlock& block : function) {
    int stores = 0;
    for (llvm::Instruction& instruction : block) {
      auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
      if (store && ++stores % kLongestRun == 0) store->setVolatile(true);
    }
  }
}

orc::JITTargetMachineBuilder describeHost() {
  static std::once_flag initialised;
  std::call_once(initialised, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    // On x86, the loop that probes a large frame overwrites r11, which may be live once the prologue has left the
    // entry.
    setOption("enable-shrink-wrap", "false");
  });
  orc::JITTargetMachineBuilder host = require(orc::JITTargetMachineBuilder::detectHost());
  host.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
  // These extensions flush subnormal numbers to zero when they round to bf16.
  if (host.getTargetTriple().isX86()) host.addFeatures({"-avx512bf16", "-avxneconvert"});
  return host;
}

std::vector<llvm::StringRef> membersOf(llvm::StringRef file) {
  if (!file.starts_with(llvm::object::ArchiveMagic)) return {file};
  const std::unique_ptr<llvm::object::Archive> archive = require(llvm::object::Archive::create({file, "kernels"}));
  std::vector<llvm::StringRef> members;
  llvm::Error error = llvm::Error::success();
  for (const auto& child : archive->children(error)) members.push_back(require(child.getBuffer()));
  require(std::move(error));
  return members;
}

void define(orc::LLJIT& engine, std::span<const Symbol> symbols) {
  orc::SymbolMap table;
  for (const Symbol& symbol : symbols) {
    table[engine.mangleAndIntern(symbol.name)] = {orc::ExecutorAddr::fromPtr(symbol.address),
                                                  llvm::JITSymbolFlags::Callable};
  }
  require(engine.getMainJITDylib().define(orc::absoluteSymbols(std::move(table))));
}

}  // namespace

Unit makeHostUnit() { return Unit(require(describeHost().createTargetMachine())); }

void optimiseForHost(Unit& unit, Effort effort) { runPasses(unit, recipeFor(effort).pipeline); }

std::string emitObject(Unit& unit, Effort effort) {
  for (llvm::Function& function : *unit.module) {
    // A frame larger than a stack's guard page could otherwise step over it.
    function.addFnAttr("probe-stack", "inline-asm");
    breakRunsOfStores(function);
  }
  unit.machine->setOptLevel(recipeFor(effort).level);
  return require(orc::SimpleCompiler(*unit.machine)(*unit.module))->getBuffer().str();
}

std::string joinObjects(std::span<const std::string> objects) {
  std::vector<llvm::NewArchiveMember> members;
  for (const std::string& object : objects) members.emplace_back(llvm::MemoryBufferRef(object, "part.o"));
  return require(llvm::writeArchiveToBuffer(members, llvm::SymtabWritingMode::NoSymtab, llvm::object::Archive::K_GNU,
                                            /*Deterministic=*/true, /*Thin=*/false))
      ->getBuffer()
      .str();
}

std::string hostProcessor() {
  orc::JITTargetMachineBuilder host = describeHost();
  return host.getCPU() + ' ' + host.getFeatures().getString();
}

Jit::Jit(std::string_view object, std::span<const Symbol> imports)
    : engine_(require(orc::LLJITBuilder()
                          .setJITTargetMachineBuilder(describeHost())
                          .setPlatformSetUp(orc::setUpInactivePlatform)
                          .setLinkProcessSymbolsByDefault(false)
                          .create())) {
  // A failed look-up says only that linking failed. The reason comes here, and by default would be printed.
  engine_->getExecutionSession().setErrorReporter(
      [this](llvm::Error error) { linkErrors_ += llvm::toString(std::move(error)); });
  define(*engine_, librarySymbols());
  define(*engine_, imports);
  for (const llvm::StringRef member : membersOf(object)) {
    require(engine_->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(member)));
  }
}

Jit::~Jit() = default;

void* Jit::addressOf(std::string_view name) {
  llvm::Expected<orc::ExecutorAddr> address = engine_->lookup(name);
  if (address) return address->toPtr<void*>();
  std::string reason = llvm::toString(address.takeError());
  throw std::logic_error("cannot link host code: " + (linkErrors_.empty() ? reason : linkErrors_));
}

}  // namespace pipec::backend
