#include "runtime/machine/Debugging.h"

#include <cstdio>

namespace pipec::rt {
namespace {

/// As `, from a.pipe:3,4 b.pipe:1`.
std::string linesOf(const Kernel& kernel) {
  std::string text;
  const Kernel::Line* previous = nullptr;
  for (const Kernel::Line& line : kernel.lines) {
    text += previous && previous->file == line.file ? "," : ' ' + line.file + ':';
    text += std::to_string(line.number);
    previous = &line;
  }
  return text.empty() ? text : ", from" + text;
}

/// In one write, so that the lines of several threads stay whole.
void log(const std::string& text) { std::fputs(("pipec: " + text + '\n').c_str(), stderr); }

}  // namespace

void logLaunches(Plan& plan) {
  if (plan.rehearsal) return;
  log("the file was compiled without --debug, so it has no tests and no script lines");
  plan.rehearsal = plan.add();
}

void LaunchLog::announce(int64_t number, uint32_t kernel, Grid grid) const {
  const Kernel& shape = plan_.kernels[kernel];
  log("launch " + std::to_string(number) + ": kernel " + shape.name + ", grid " + std::to_string(grid.blocks) +
      ", block " + std::to_string(grid.threads) + ", shared memory " + std::to_string(grid.sharedBytes) + " bytes" +
      linesOf(shape));
}

Error LaunchLog::blame(const Error& error, int64_t number, uint32_t kernel) const {
  return {error.kind(), std::string(error.what()) + "\nnote: in launch " + std::to_string(number) + ", of kernel " +
                            plan_.kernels[kernel].name};
}

void LaunchLog::noteEarlyEnd(const Error& reason) {
  const std::string_view text = reason.what();
  log("the tests of operators and comparators ended early, at " + std::string(text.substr(0, text.find('\n'))));
}

}  // namespace pipec::rt
