// What a run of the benchmark does, in order.
#pragma once

#include <string>
#include <vector>

#include "tools/bench/Jobs.h"
#include "tools/bench/Options.h"

namespace pipec::bench {

/// One compilation of a job's script, which serves every size and every variant with the same items.
struct Program {
  std::string script;
  Variant variant;  ///< Plain, unless the items are of another type.
  Item item;
  std::string tuning;
  std::string name;  ///< Of its files.
};

struct Row {
  Case what;
  int size;
  size_t program;
  bool sharesTrial;  ///< With the row before, from which it differs only in its tuning.
};

struct Schedule {
  explicit Schedule(const Options& options);

  std::vector<Program> programs;
  std::vector<Row> rows;
};

}  // namespace pipec::bench
