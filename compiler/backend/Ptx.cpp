#include "compiler/backend/Ptx.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include "compiler/backend/Passes.h"
#include "compiler/backend/Wrapping.h"

namespace pipec::backend {
namespace {

constexpr int kOldestArch = 75;
constexpr const char* kTriple = "nvptx64-nvidia-cuda";

constexpr std::string_view kEndOfHeader = "\n.address_size 64\n";

constexpr uint64_t kClassicParameterBytes = 4096;
constexpr uint64_t kMostParameterBytes = 32764;
constexpr std::string_view kLargeParameterVersion = "8.1";
constexpr std::string_view kBulkCopyVersion = "8.0";

// Kernels arrive unrolled and with their vector accesses chosen, and ptxas optimises them again. So one round of scalar
// optimisation is enough, without the costly passes whose work ptxas repeats: `gvn`, `sccp` and `dse`.
constexpr std::string_view kPipeline =
    "nvvm-reflect,"  // Prunes libdevice before its functions are copied.
    "function(nvvm-intr-range,lower-expect,sroa,early-cse,simplifycfg),"
    "always-inline,"
    "cgscc(inline,function-attrs),"
    "globaldce,"
    "function("
    "sroa,infer-address-spaces,instcombine<no-verify-fixpoint>,simplifycfg,correlated-propagation,reassociate,"
    "loop-mssa(loop-rotate,licm,simple-loop-unswitch),loop(indvars,loop-deletion,loop-unroll-full),"
    "sroa,early-cse<memssa>,adce,infer-alignment,div-rem-pairs,"
    "simplifycfg<no-keep-loops>,instcombine<no-verify-fixpoint>"
    "),"
    "globaldce";

/// For kernels of more instructions than this, where the passes on loops and ranges would take most of the time.
constexpr size_t kHugeKernel = 30'000;
constexpr std::string_view kShortPipeline =
    "nvvm-reflect,function(nvvm-intr-range,lower-expect,sroa,early-cse,simplifycfg),always-inline,"
    "cgscc(inline,function-attrs),function(sroa,infer-address-spaces,early-cse,adce,infer-alignment),globaldce";

const llvm::Target& nvptx() {
  static const llvm::Target* const target = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    setOption("nvptx-short-ptr", "true");
    // Otherwise libdevice would approximate square roots. It keeps subnormal numbers without being asked.
    setOption("nvvm-reflect-add", "__CUDA_PREC_SQRT=1");
    // These look for related addresses, in time that grows with the square of a block's length. A kernel's addresses
    // are already constant offsets from a few bases.
    setOption("disable-nvptx-load-store-vectorizer", "true");
    setOption("opt-disable", "slsr");
    setOption("opt-disable", "nary-reassociate");
    std::string error;
    return llvm::TargetRegistry::lookupTarget(llvm::Triple(kTriple), error);
  }();
  return *target;
}

bool isOpaqueAssembly(const llvm::CallInst& call) {
  const auto* assembly = llvm::dyn_cast<llvm::InlineAsm>(call.getCalledOperand());
  return assembly && assembly->hasSideEffects();
}

/// Errs on the safe side, as CUDA compilers do: `function-attrs` clears the mark wherever it is not needed.
void assumeConvergent(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) function.setConvergent();
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call && isOpaqueAssembly(*call)) call->setConvergent();
    }
  }
}

uint64_t parameterBytesOf(const llvm::Function& function) {
  if (function.getCallingConv() != llvm::CallingConv::PTX_Kernel) return 0;
  const llvm::DataLayout& layout = function.getDataLayout();
  uint64_t bytes = 0;
  for (const llvm::Argument& parameter : function.args()) {
    llvm::Type* type = parameter.hasByValAttr() ? parameter.getParamByValType() : parameter.getType();
    bytes = llvm::alignTo(bytes, layout.getABITypeAlign(type)) + layout.getTypeAllocSize(type);
  }
  return bytes;
}

/// So that the PTX of several units can stand in one file.
void nameLocalsAfterKernel(llvm::Module& module) {
  const auto kernel = std::ranges::find_if(
      module, [](const llvm::Function& function) { return !function.isDeclaration() && !function.hasLocalLinkage(); });
  if (kernel == module.end()) return;
  for (llvm::GlobalValue& value : module.global_values()) {
    if (value.hasLocalLinkage()) value.setName(value.getName().str() + "_of_" + kernel->getName());
  }
}

std::string_view versionOf(std::string_view ptx) {
  constexpr std::string_view kDirective = "\n.version ";
  const size_t start = ptx.find(kDirective) + kDirective.size();
  return ptx.substr(start, ptx.find('\n', start) - start);
}

/// Edits the text because LLVM can only be given an exact version, and aborts if the architecture needs a later one.
void requireVersion(std::string& ptx, std::string_view version) {
  const std::string_view current = versionOf(ptx);
  if (current.size() == version.size() && current < version) {
    ptx.replace(current.data() - ptx.data(), current.size(), version);
  }
}

}  // namespace

int supportedArch(int arch) {
  if (arch < kOldestArch) {
    throw std::invalid_argument(fmt::format("sm_{} is too old: the oldest architecture is sm_{}", arch, kOldestArch));
  }
  std::unique_ptr<llvm::MCSubtargetInfo> info(nvptx().createMCSubtargetInfo(llvm::Triple(kTriple), "", ""));
  int best = kOldestArch;
  for (const llvm::SubtargetSubTypeKV& processor : info->getAllProcessorDescriptions()) {
    // Names with a suffix, such as sm_90a, do not parse: their code does not run on later GPUs.
    llvm::StringRef name = processor.Key;
    int number = 0;
    if (name.consume_front("sm_") && !name.getAsInteger(10, number) && number <= arch) best = std::max(best, number);
  }
  return best;
}

Unit makeGpuUnit(int arch) {
  if (int nearest = supportedArch(arch); nearest != arch) {
    throw std::invalid_argument(
        fmt::format("unknown architecture sm_{}: the nearest before it is sm_{}", arch, nearest));
  }
  return Unit(std::unique_ptr<llvm::TargetMachine>(
      nvptx().createTargetMachine(llvm::Triple(kTriple), fmt::format("sm_{}", arch), "", {}, std::nullopt)));
}

void optimiseForGpu(Unit& unit, bool inlinesAll) {
  assumeConvergent(*unit.module);
  const bool isHuge = largestFunctionOf(unit) > kHugeKernel;
  linkLibdevice(unit);
  for (llvm::Function& function : *unit.module) {
    if (!inlinesAll || !function.hasLocalLinkage()) continue;
    function.removeFnAttr(llvm::Attribute::NoInline);
    function.addFnAttr(llvm::Attribute::AlwaysInline);
  }
  runPasses(unit, isHuge ? kShortPipeline : kPipeline);
}

std::string emitPtx(Unit& unit) {
  uint64_t parameterBytes = 0;
  for (const llvm::Function& function : *unit.module) {
    parameterBytes = std::max(parameterBytes, parameterBytesOf(function));
  }
  if (parameterBytes > kMostParameterBytes) {
    throw TooLargeForGpu(
        fmt::format("a stage uses so many columns that its kernel needs {} bytes of parameters, and a GPU allows {}",
                    parameterBytes, kMostParameterBytes));
  }
  nameLocalsAfterKernel(*unit.module);
  llvm::SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  llvm::legacy::PassManager passes;
  if (unit.machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::AssemblyFile)) {
    throw std::logic_error("LLVM cannot emit PTX");
  }
  passes.run(*unit.module);

  std::string ptx = withWrappingIntegers(text.str());
  if (ptx.find("cp.async.bulk") != std::string::npos) requireVersion(ptx, kBulkCopyVersion);
  if (parameterBytes > kClassicParameterBytes) requireVersion(ptx, kLargeParameterVersion);
  return ptx;
}

std::string joinPtx(std::span<const std::string> parts) {
  std::string ptx = parts.front();
  for (const std::string& part : parts.subspan(1)) {
    requireVersion(ptx, versionOf(part));
    ptx.append(part, part.find(kEndOfHeader) + kEndOfHeader.size());
  }
  return ptx;
}

void addToPtx(std::string& ptx, std::string_view definitions, std::string_view version) {
  requireVersion(ptx, version);
  ptx.insert(ptx.find(kEndOfHeader) + kEndOfHeader.size(), definitions);
}

}  // namespace pipec::backend
