#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/bench/Jobs.h"

namespace pipec::bench {

/// The set of overrides that has none.
constexpr std::string_view kDefaultTuning = "default";

struct Options {
  std::vector<std::string> filters;
  std::vector<int> sizes{28};
  std::vector<Variant> variants;
  std::vector<std::string> tunings{std::string(kDefaultTuning)};
  int runs = 51;
  unsigned timeoutSeconds = 20;
  double bandwidth = 3050;  ///< In GB/s: the most that an H100 has been seen to sustain.
  bool missesOnly = false;
  bool compileOnly = false;
  bool jit = false;
  std::string results;
  std::string ptx;
  std::string pipec = "build/bin/pipec";
  std::string jobs = "tools/bench/jobs";
};

/// Exits after `--help`, or a wrong call.
Options parseOptions(int argc, char** argv);

}  // namespace pipec::bench
