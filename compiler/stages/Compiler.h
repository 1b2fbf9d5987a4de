// The compiler's stages, from a script to code. Every function throws `CompileError` for a fault in the script.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/check/eval/Options.h"
#include "compiler/explain/Report.h"
#include "compiler/split/Part.h"
#include "compiler/syntax/Source.h"
#include "runtime/plan/Plan.h"

namespace pipec {
namespace ir {
class Module;
struct Export;
}  // namespace ir

enum class Target : uint8_t { Gpu, Sim, Cpu };

enum class Stage : uint8_t { Ir, Fused, Plan, Llvm, Ptx, Explanation, Dot };

struct CompileOptions {
  Target target = Target::Gpu;
  int arch = 90;  ///< The compute capability to compile for: 90 is sm_90.
  bool fuse = true;
  bool fastMath = false;
  bool debug = false;  ///< Tests the script's operators and comparators, and logs each launch.
  bool quick = false;  ///< For the CPU: compile faster, to slower code with the same results.
  /// `name=value` overrides of the tuning table. A wrong one throws `std::invalid_argument`.
  std::vector<std::string> tuning;
  /// Orders the simulator's threads.
  uint64_t seed = 0;
  bool cache = true;  ///< Whether `cache::findOrBuild` may use the disk.
  Part part = Part::Whole;
  std::vector<std::string> split;   ///< For any other part: the inputs that come in chunks.
  std::vector<std::string> params;  ///< Each `name=value`. A wrong one throws `std::invalid_argument`.
  checker::Layouts layouts;
  std::vector<Source> imports;  ///< As an earlier compilation of the script read them.
};

/// Parses and checks. Where there is NVRTC, it also holds `extern`s to their files.
void check(const Source& script, const CompileOptions& options = {});

/// The IR of the script, or of one part of it. The other files that it reads are listed in `imports`.
ir::Module checkedIr(const Source& script, const CompileOptions& options, std::vector<Source>* imports = nullptr,
                     std::vector<ir::Export>* exports = nullptr);

/// The script as it stands after a stage. `Stage::Ptx` is the whole compiled file, with its plan.
std::string emit(const Source& script, Stage stage, const CompileOptions& options);
std::string emit(ir::Module checked, Stage stage, const CompileOptions& options);

/// The costs that `Stage::Explanation` prints and `Stage::Dot` draws. They leave out the tests of `--debug`.
explain::Report report(ir::Module checked, CompileOptions options);
explain::Report report(const Source& script, const CompileOptions& options);

/// The plan alone, which needs no machine code.
rt::Plan planOf(const Source& script, const CompileOptions& options);

/// A script compiled for one target, and not yet loaded.
struct Executable {
  Target target = Target::Gpu;
  rt::Plan plan;
  std::string code;  ///< A compiled file for the GPU, and an object file for the others.
  std::vector<Source> imports;
};

Executable build(ir::Module checked, const CompileOptions& options);

}  // namespace pipec
