#include "tools/bench/Options.h"

#include <CLI/CLI.hpp>
#include <cstdlib>

namespace pipec::bench {

Options parseOptions(int argc, char** argv) {
  Options options;
  CLI::App app("Checks and times Pipe beside CUB and Thrust. A ratio above 1 means that Pipe is faster.");
  app.option_defaults()->always_capture_default();
  app.add_option("filters", options.filters, "Run only the jobs whose names contain one of these");
  // Peers count items in an `int`, with which CUB is at its fastest.
  app.add_option("--size", options.sizes, "Powers of two, as in 16,28: how many items each input has")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(2, 30));
  app.add_option("--tune", options.tunings, "A set of overrides, as in a=1,b=2, or default; each set gives a row")
      ->allow_extra_args(false);
  app.add_option("--runs", options.runs, "How many times to take the median of")->check(CLI::PositiveNumber);
  app.add_option("--timeout", options.timeoutSeconds, "Seconds before a row is given up, or 0 for never");
  app.add_option("--pipec", options.pipec, "The compiler");
  app.add_option("--jobs", options.jobs, "The folder of scripts")->take_last();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::exit(app.exit(error) == 0 ? 0 : 2);
  }
  return options;
}

}  // namespace pipec::bench
