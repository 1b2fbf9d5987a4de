#include "runtime/machine/Debugging.h"

#include <algorithm>
#include <cstdio>

namespace pipec::rt {
namespace {

/// As `, from a.pipe:3,4 b.pipe:1`.
std::string linesOf(const Plan& plan, const Kernel& kernel) {
  std::string text;
  const Site* previous = nullptr;
  for (const Site& site : plan.sites) {
    if (site.message != kernel.name) continue;
    text += previous && previous->file == site.file ? "," : ' ' + site.file + ':';
    text += std::to_string(site.line);
    previous = &site;
  }
  return text.empty() ? text : ", from" + text;
}

/// In one write, so that the lines of several threads stay whole.
void log(const std::string& text) { std::fputs(("pipec: " + text + '\n').c_str(), stderr); }

}  // namespace

void logLaunches(Plan& plan) {
  const auto endsRehearsal = [](const Instruction& instruction) {
    const auto* label = std::get_if<Label>(&instruction);
    return label && label->id == kEndOfRehearsal.id;
  };
  if (std::ranges::any_of(plan.instructions, endsRehearsal)) return;
  log("the file was compiled without --debug, so it has no tests and no script lines");
  plan.instructions.emplace(plan.instructions.begin(), kEndOfRehearsal);
}

LaunchLog::LaunchLog(const Plan& plan) : plan_(plan) {
  for (const Kernel& kernel : plan.kernels) lines_.push_back(linesOf(plan, kernel));
}

void LaunchLog::announce(int64_t number, uint32_t kernel, int64_t blocks) const {
  const Kernel& shape = plan_.kernels[kernel];
  log("launch " + std::to_string(number) + ": kernel " + shape.name + ", grid " + std::to_string(blocks) + ", block " +
      std::to_string(shape.threads) + ", shared memory " + std::to_string(shape.sharedBytes) + " bytes" +
      lines_[kernel]);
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
