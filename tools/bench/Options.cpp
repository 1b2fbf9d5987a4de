#include "tools/bench/Options.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>

namespace pipec::bench {
namespace {

std::vector<Variant> variantsNamed(const std::vector<std::string>& names) {
  std::vector<Variant> variants;
  for (size_t i = 0; i < kVariantNames.size(); ++i) {
    auto matches = [&](const std::string& name) { return name == "all" || name == kVariantNames[i]; };
    if (std::ranges::any_of(names, matches)) variants.push_back(static_cast<Variant>(i));
  }
  return variants;
}

}  // namespace

Options parseOptions(int argc, char** argv) {
  Options options;
  std::vector<std::string> variants{"plain"};
  std::vector<std::string> known(kVariantNames.begin(), kVariantNames.end());
  known.emplace_back("all");

  CLI::App app("Checks and times Pipe beside CUB and Thrust. A ratio above 1 means that Pipe is faster.");
  app.option_defaults()->always_capture_default();
  app.add_option("filters", options.filters, "Run only the jobs whose names contain one of these");
  app.add_option("--size", options.sizes, "Powers of two, as in 16,28: how many items each input has")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(2, 30));
  app.add_option("--variant", variants, "Kinds of input, as in plain,record")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(known));
  app.add_option("--tune", options.tunings, "A set of overrides, as in a=1,b=2, or default; each set gives a row")
      ->allow_extra_args(false);
  app.add_option("--runs", options.runs, "The most times to take the median of")->check(CLI::PositiveNumber);
  app.add_option("--timeout", options.timeoutSeconds, "Seconds before a row is given up, or 0 for never");
  app.add_option("--bandwidth", options.bandwidth, "The GB/s at which a job's least traffic gives its floor")
      ->check(CLI::PositiveNumber);
  app.add_flag("--misses", options.missesOnly, "Print only the rows that fail, or miss a target");
  app.add_option("--results", options.results, "Append every row to this file, as a line of JSON");
  auto* ptx = app.add_option("--ptx", options.ptx, "Keep the compiled scripts in this folder");
  app.add_flag("--compile-only", options.compileOnly, "Stop after compiling, which needs no GPU")->needs(ptx);
  app.add_flag("--jit", options.jit, "Let the driver assemble the PTX, one script at a time, in place of ptxas");
  app.add_option("--pipec", options.pipec, "The compiler");
  app.add_option("--jobs", options.jobs, "The folder of scripts")->take_last();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::exit(app.exit(error) == 0 ? 0 : 2);
  }
  options.variants = variantsNamed(variants);
  return options;
}

}  // namespace pipec::bench
