#include "runtime/plan/Format1.h"

#include <utility>

namespace pipec::rt {
namespace {

constexpr char kLabel = 'L';
constexpr uint32_t kEndOfRehearsal = UINT32_MAX;
constexpr std::string_view kFindingPrefix = "--debug: ";

}  // namespace

bool Format1::read(syntax::Line& line) {
  if (line.accept("label")) {
    endStretch();
    if (!labels_.emplace(line.id(kLabel), stretches_.size()).second) syntax::damaged("a label is placed twice");
  } else if (line.accept("jump")) {
    const uint32_t label = line.id(kLabel);
    endStretch(line.after("unless").operand(), label);
  } else if (line.accept("note")) {
    if (!plan_.sites.empty() && line.accept("more-values")) {
      while (!line.atEnd()) plan_.sites.back().values.push_back(line.scalar());
    }
    while (!line.atEnd()) line.word();
  } else {
    return false;
  }
  return true;
}

void Format1::endStretch(Operand goesOn, std::optional<uint32_t> label) {
  stretches_.push_back({std::exchange(plan_[Plan::kMain], {}), goesOn, label});
}

void Format1::migrate() {
  endStretch();
  int64_t start = 0;
  if (const auto divider = labels_.find(kEndOfRehearsal); divider != labels_.end()) {
    start = divider->second;
    plan_.rehearsal = plan_.add(structure(0, start));
    for (Site& site : plan_.sites) site.fault = site.message.starts_with(kFindingPrefix) ? Fault::Finding : Fault::Run;
    moveLinesToKernels();
  }
  Instructions script = structure(start, std::ssize(stretches_));
  plan_[Plan::kMain] = std::move(script);
}

/// A register holds the number of the stretch that runs next, and each stretch is a branch on it. A jump forwards then
/// needs nothing more. One backwards becomes a loop around all that it crosses.
Instructions Format1::structure(int64_t begin, int64_t end) {
  const Register next{plan_.registers++};
  const Register test{plan_.registers++};
  Instructions code;
  code.emplace_back(Compute{next, Arithmetic::Move, {begin}});
  std::vector<int64_t> owners{begin - 1};  // For each instruction, the last stretch that it covers.
  for (int64_t i = begin; i < end; ++i) {
    auto& [instructions, goesOn, label] = stretches_[i];
    const int64_t target = !label ? i + 1 : labels_.contains(*label) ? labels_[*label] : -1;
    if (target < begin || target > end) syntax::damaged("a label is never placed");
    instructions.emplace_back(Compute{next, Arithmetic::Select, {goesOn, i + 1, target}});
    code.emplace_back(Compute{test, Arithmetic::Eq, {next, i}});
    code.emplace_back(If{test, plan_.add(std::move(instructions)), plan_.add()});
    if (target <= i) {
      code.emplace_back(Compute{test, Arithmetic::Lt, {next, i + 1}});
      owners.resize(std::ranges::lower_bound(owners, target) - owners.begin());
      const auto crossed = code.begin() + std::ssize(owners);
      Loop loop{plan_.add({std::move_iterator(crossed), std::move_iterator(code.end())}), test};
      code.erase(crossed, code.end());
      code.emplace_back(std::move(loop));
      // An estimate of memory cuts loops short, and must then go on after them.
      code.emplace_back(Compute{next, Arithmetic::Max, {next, i + 1}});
    }
    owners.resize(code.size(), i);
  }
  return code;
}

/// They are the last sites, which have a kernel's name for a message.
void Format1::moveLinesToKernels() {
  for (auto kernel = plan_.kernels.rbegin(); kernel != plan_.kernels.rend(); ++kernel) {
    for (; !plan_.sites.empty() && plan_.sites.back().message == kernel->name; plan_.sites.pop_back()) {
      kernel->lines.insert(kernel->lines.begin(), {plan_.sites.back().file, plan_.sites.back().line});
    }
  }
}

}  // namespace pipec::rt
