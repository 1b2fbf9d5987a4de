#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pipec::bench {

/// The set of overrides that has none.
constexpr std::string_view kDefaultTuning = "default";

struct Options {
  std::vector<std::string> filters;
  std::vector<int> sizes{28};
  std::vector<std::string> tunings{std::string(kDefaultTuning)};
  int runs = 21;
  unsigned timeoutSeconds = 20;
  std::string pipec = "build/bin/pipec";
  std::string jobs = "tools/bench/jobs";
};

/// Exits after `--help`, or a wrong call.
Options parseOptions(int argc, char** argv);

}  // namespace pipec::bench
