#include "tools/bench/Schedule.h"

#include <algorithm>

namespace pipec::bench {
namespace {

std::vector<Case> selectCases(const Options& options) {
  std::vector<Case> cases;
  for (const Job& job : allJobs()) {
    auto matches = [&](const std::string& filter) { return job.name.find(filter) != std::string::npos; };
    if (!options.filters.empty() && std::ranges::none_of(options.filters, matches)) continue;
    for (Variant variant : options.variants) {
      if (const std::optional<Case> found = Case::of(job, variant)) cases.push_back(*found);
    }
  }
  return cases;
}

Program programFor(const Case& what, const std::string& tuning) {
  const std::string script(what.job->name.substr(0, what.job->name.find('/')));
  const Variant variant = what.item == what.job->items.plain ? Variant::Plain : what.variant;
  std::string name = script + '.' + std::string(nameOf(variant));
  if (tuning != kDefaultTuning) name += '.' + tuning;
  return {script, variant, what.item, tuning, name};
}

}  // namespace

Schedule::Schedule(const Options& options) {
  const std::vector<Case> cases = selectCases(options);
  for (int size : options.sizes) {
    for (const Case& what : cases) {
      for (const std::string& tuning : options.tunings) {
        Program program = programFor(what, tuning);
        const size_t index = std::ranges::find(programs, program.name, &Program::name) - programs.begin();
        if (index == programs.size()) programs.push_back(std::move(program));
        rows.push_back({what, size, index, &tuning != options.tunings.data()});
      }
    }
  }
}

}  // namespace pipec::bench
