// The migration of plans of format 1. docs/internals/plan-format.md says how that format differs.
#pragma once

#include <map>
#include <vector>

#include "runtime/plan/PlanLine.h"

namespace pipec::rt {

class Format1 {
 public:
  /// The reader gives the plan the lines that both formats have.
  explicit Format1(Plan& plan) : plan_(plan) {}

  /// Returns false unless it is a line that only format 1 has.
  bool read(syntax::Line& line);
  /// After the last line.
  void migrate();

 private:
  /// Instructions with no label or jump among them, which end by going on to the next stretch or to a label.
  struct Stretch {
    Instructions instructions;
    Operand goesOn = 1;
    std::optional<uint32_t> label;
  };

  void endStretch(Operand goesOn = 1, std::optional<uint32_t> label = std::nullopt);
  Instructions structure(int64_t begin, int64_t end);
  void moveLinesToKernels();

  Plan& plan_;
  std::vector<Stretch> stretches_;
  std::map<uint32_t, int64_t> labels_;  ///< The stretch that each one starts.
};

}  // namespace pipec::rt
