// A shared pass, as a team runs it: round by round, with the loads of a round in flight together.
#pragma once

#include "compiler/codegen/team/Team.h"
#include "compiler/codegen/team/TeamSchedule.h"

namespace pipec::codegen {

/// The registers that have the last round of a row's held streams, by the names in `TeamSchedule::held`.
using HeldRound = std::map<ir::Value, Vars>;

/// Every thread of the team must call, and gets the totals. So must those of the other teams in its warp.
States runByTeam(GpuEmitter& k, const Team& team, const TeamSchedule& schedule, const Evaluator& row,
                 const ir::Stmt& shared, Value active, HeldRound& held);

}  // namespace pipec::codegen
