#include "compiler/plan/Teams.h"

#include "compiler/ir/RowPass.h"

namespace pipec::plan {
namespace {

using rt::Arithmetic;
using rt::Operand;

constexpr int64_t kWarp = 32;

class TeamSizer {
 public:
  TeamSizer(Assembler& out, const LaunchShape& launch, const TeamRows& team, Operand rows, Operand residency)
      : out_(out),
        launch_(launch),
        shape_(launch.team.value()),
        team_(team),
        rows_(rows),
        residency_(residency),
        resident_(times(residency, launch.threads)) {}

  TeamGrid size() const {
    const TeamChoice<rt::Register>& choice = team_.choice;
    const Operand busy = min(over(resident_, rows_), groups(team_.width, shape_.fewestItems));
    out_.move(choice.crew, shape_.mostCrew > 1 ? crewFor(busy) : Operand(1));
    // A crew's blocks hold no other teams, as those of a single warp would.
    const Operand least = times(below(1, choice.crew), 2 * kWarp);
    const Operand wanted =
        min(max(groups(max(busy, usualThreads()), choice.crew), least), shape_.mostCrew > 0 ? launch_.threads : kWarp);
    out_.move(choice.warps, groups(wanted, kWarp));
    Operand lanes = 1, laneBits = 0;
    for (int64_t half = 1; half < kWarp; half *= 2) {
      const Operand isTooFew = below(half, wanted);
      lanes = plus(lanes, times(isTooFew, half));
      laneBits = plus(laneBits, isTooFew);
    }
    out_.move(choice.laneBits, laneBits);
    out_.move(choice.teams, choose(below(1, choice.warps), 1, over(shape_.smallBlock, lanes)));
    const Operand threads = times(lanes, choice.warps);
    out_.move(choice.items, min(groups(team_.width, times(threads, choice.crew)), INT32_MAX / 2));
    out_.move(choice.ahead, times(below(launch_.threads / 2, threads), over(shape_.prefetchedItems, team_.width)));
    out_.move(choice.bytes, team_.bytes);
    out_.move(choice.launched, 0);

    const Operand blocks = times(groups(rows_, choice.teams), choice.crew);
    // The gap keeps neighbouring teams out of each other's banks.
    const Operand bytes = plus(times(choice.teams, plus(team_.bytes, ir::kBufferAlignment)), shape_.commonBytes);
    return {blocks, choose(below(1, choice.crew), blocks, -1), {times(threads, choice.teams), bytes, choice.crew}};
  }

 private:
  /// For rows that are many.
  Operand usualThreads() const {
    const Operand fewest = min(groups(team_.width, 2 * shape_.fewestItems), shape_.fewestThreads);
    const Operand inOneRound = min(groups(team_.width, shape_.items), shape_.mostThreads);
    return max(max(fewest, inOneRound), groups(team_.bytes, shape_.bytesPerThread));
  }

  /// Blocks that wait for each other must all be running.
  Operand crewFor(Operand busy) const {
    const Operand toHold = choose(below(shape_.mostItemsAlone, team_.width), groups(team_.width, shape_.crewItems), 1);
    const Operand toFill = over(min(busy, groups(team_.width, shape_.items)), launch_.threads);
    return min(max(toHold, toFill), min(residency_, shape_.mostCrew));
  }

  Operand groups(Operand count, Operand size) const { return out_.groups(count, size); }
  Operand plus(Operand a, Operand b) const { return out_.compute(Arithmetic::Add, {a, b}); }
  Operand times(Operand a, Operand b) const { return out_.compute(Arithmetic::Mul, {a, b}); }
  Operand over(Operand a, Operand b) const { return out_.compute(Arithmetic::Div, {a, b}); }
  Operand min(Operand a, Operand b) const { return out_.compute(Arithmetic::Min, {a, b}); }
  Operand max(Operand a, Operand b) const { return out_.compute(Arithmetic::Max, {a, b}); }
  Operand below(Operand a, Operand b) const { return out_.compute(Arithmetic::Lt, {a, b}); }
  Operand choose(Operand test, Operand a, Operand b) const { return out_.compute(Arithmetic::Select, {test, a, b}); }

  Assembler& out_;
  const LaunchShape& launch_;
  const TeamShape& shape_;
  const TeamRows& team_;
  Operand rows_, residency_;
  Operand resident_;  ///< Threads.
};

}  // namespace

TeamGrid sizeTeams(Assembler& out, const LaunchShape& shape, const TeamRows& team, Operand rows, Operand residency) {
  return TeamSizer(out, shape, team, rows, residency).size();
}

}  // namespace pipec::plan
