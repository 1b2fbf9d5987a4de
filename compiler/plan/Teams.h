// The host's choice of how many threads each row gets, which lets one kernel serve rows of any width.
#pragma once

#include "compiler/plan/Assembler.h"
#include "compiler/plan/Kernel.h"

namespace pipec::plan {

/// A pass that teams run, as the host knows it.
struct TeamRows {
  rt::Operand width, bytes;
  TeamChoice<rt::Register> choice;  ///< `sizeTeams` sets it.
};

struct TeamGrid {
  rt::Operand blocks, tiles;
  rt::Launch::Block block;
};

/// `residency` is that of the kernel's largest block.
TeamGrid sizeTeams(Assembler& out, const LaunchShape& shape, const TeamRows& team, rt::Operand rows,
                   rt::Operand residency);

}  // namespace pipec::plan
