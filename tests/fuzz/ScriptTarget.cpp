// Any text is refused with a diagnostic, or passes every stage and verifier up to LLVM's own optimiser.
#include "compiler/driver/load/LargeStack.h"
#include "compiler/stages/Compiler.h"
#include "compiler/syntax/Diagnostic.h"
#include "tests/fuzz/Target.h"

using namespace pipec;

int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  const Source script{.path = "fuzz.pipe", .text = std::string(fuzz::textOf(bytes, size))};
  // An import could name any file or device.
  if (script.text.find("import") != std::string::npos) return -1;
  // The length chooses the options, so that an input is a plain script.
  const CompileOptions options{.target = size % 2 == 0 ? Target::Gpu : Target::Cpu, .fuse = size % 5 != 0};
  try {
    onLargeStack([&] {
      // The later stages take most of the time, so the front end has a search of its own.
      if (fuzz::fuzzerName() == "check") return check(script);
      emit(script, size % 3 == 0 ? Stage::Dot : Stage::Plan, options);
    });
  } catch (const CompileError& error) {
    fuzz::require(std::string_view(error.what()).starts_with(script.path + ':'),
                  std::string("an error has no place in the script: ") + error.what());
  }
  return 0;
}
