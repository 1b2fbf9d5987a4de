#include "compiler/plan/PassPlanner.h"

#include <algorithm>
#include <map>

#include "compiler/ir/Linear.h"
#include "compiler/ir/Tuning.h"

namespace pipec::plan {
namespace {

using rt::Arithmetic;

class PassPlanner {
 public:
  PassPlanner(Context& context, const ir::Stmt& stmt) : c_(context), stmt_(stmt), pass_(*stmt.as<ir::Pass>()) {}

  void plan() {
    bound_ = c_.bound(pass_.length);
    if (pass_.team) team_ = {c_.bound(pass_.team->width), c_.bound(pass_.team->bytes)};
    findRooms();
    if (c_.launcher.hasPass() || !onlyFills()) c_.launcher.launch();
    int64_t packedBytes = 0;
    for (const ir::Value result : stmt_.results) {
      if (!c_.module.typeOf(result).stored) continue;
      c_.homes[result].buffer = c_.out.newBuffer();
      if (const ir::Value count = countOf(result)) {
        counts_.push_back(count);
        packedBytes += bytesOf(c_.module.scalarOf(result));
      }
    }
    if (const std::optional<rt::Operand> enough = pass_.enough ? c_.homes.boundOf(pass_.enough) : std::nullopt)
      return open(c_.out.compute(Arithmetic::Min, {room_, *enough}));
    const int64_t affordable = tuning::kSpeculativeBytes / std::max<int64_t>(packedBytes, 1);
    const auto* known = std::get_if<int64_t>(&bound_);
    if (counts_.empty() || (known && *known <= affordable)) return open(room_);
    if (!ir::walksBuffer(c_.module, pass_.body)) return runUntilItFits(longestRead(affordable), /*isOptional=*/false);

    const int64_t allowedBytes = tuning::kSpeculativeBytesPerByte * bytesLoaded();
    if (packedBytes <= allowedBytes) return open(room_);
    Assembler& out = c_.out;
    const rt::Register share = out.compute(Arithmetic::Mul, {out.groups(room_, packedBytes), allowedBytes});
    const rt::Register guess = out.compute(Arithmetic::Max, {share, affordable});
    runUntilItFits(out.compute(Arithmetic::Select, {out.mayWaitFor(room_, affordable), guess, room_}),
                   /*isOptional=*/true);
  }

 private:
  /// Finds how long the new buffers are, which may take a wait.
  void findRooms() {
    room_ = bound_;
    for (const ir::Value result : stmt_.results) {
      if (!c_.module.typeOf(result).stored || intoOf(result)) continue;
      const ir::Value slots = slotsOf(result);
      (slots ? slotRooms_[result] : room_) = c_.room(slots ? slots : pass_.length);
    }
  }

  /// By one position, if it reads each buffer once.
  int64_t bytesLoaded() const {
    int64_t bytes = 0;
    for (const ir::Value input : stmt_.inputs)
      bytes += c_.module.typeOf(input).stored ? bytesOf(c_.module.scalarOf(input)) : 0;
    return bytes;
  }

  /// The items of the longest buffer that the pass reads, if they are more than `least`.
  rt::Operand longestRead(rt::Operand least) {
    for (const ir::Value input : stmt_.inputs) {
      if (!c_.module.typeOf(input).stored) continue;
      const rt::Register items = c_.out.newRegister();
      c_.out.emit(rt::Capacity{items, c_.homes.bufferOf(input)});
      least = c_.out.compute(Arithmetic::Max, {least, items});
    }
    return least;
  }

  /// Such a pass may overtake scalar code, which then needs no launch of its own.
  bool onlyFills() const {
    return std::ranges::all_of(pass_.body.body, &ir::Stmt::is<ir::Store>) &&
           std::ranges::all_of(stmt_.inputs,
                               [&](ir::Value v) { return c_.module.typeOf(v).isScalar() && c_.homes.onHost(v); });
  }

  ir::Value innerOf(ir::Value result) const { return c_.module.originOf(result); }

  ir::Value intoOf(ir::Value buffer) const {
    const ir::Value inner = innerOf(buffer);
    return ir::intoOf(*c_.module.definitionOf(inner), c_.module.positionOf(inner));
  }

  /// How many items a new buffer has, if it is not one for each position or kept item.
  ir::Value slotsOf(ir::Value buffer) const { return c_.module.definedBy<ir::Store>(innerOf(buffer))->slots; }

  /// The result of the pass that says how many items a packed buffer gets, if there is one.
  ir::Value countOf(ir::Value buffer) const {
    if (intoOf(buffer) || slotsOf(buffer)) return {};
    const ir::Stmt* count = c_.module.definitionOf(c_.module.definedBy<ir::Store>(innerOf(buffer))->index);
    if (!count) return {};
    const ir::Values& yielded = pass_.body.results;
    const auto found = std::ranges::find(yielded, count->results.back());
    return found == yielded.end() ? ir::Value{} : stmt_.results[found - yielded.begin()];
  }

  /// Allocates the buffers, packed ones with `room` items, and opens the kernel.
  void open(rt::Operand room) {
    for (const ir::Value result : stmt_.results) {
      if (!c_.module.typeOf(result).stored) continue;
      const rt::Buffer buffer = c_.homes.bufferOf(result);
      if (const ir::Value into = intoOf(result)) {
        c_.out.emit(rt::Share{buffer, c_.homes.bufferOf(into)});
        c_.out.emit(rt::Detach{buffer});
      } else {
        const auto itemBytes = static_cast<uint32_t>(bytesOf(c_.module.scalarOf(result)));
        const rt::Operand usual = countOf(result) ? room : room_;
        c_.out.emit(rt::Allocate{buffer, slotsOf(result) ? slotRooms_.at(result) : usual, itemBytes, false});
      }
    }
    for (const ir::Value count : counts_) c_.homes[count].bound = bound_;
    c_.launcher.addPass(stmt_, bound_);
    if (team_) c_.launcher.launchTeams(team_->first, team_->second);
  }

  /// Stores past the room are dropped while counts stay exact, so a second run has just enough.
  void runUntilItFits(rt::Operand first, bool isOptional) {
    Assembler& out = c_.out;
    const rt::Register room = out.compute(Arithmetic::Min, {room_, first});
    out.repeat([&] {
      open(room);
      c_.launcher.launch();
      const rt::Register again = out.compute(Arithmetic::Lt, {room, room_});
      out.when(again, [&] {
        rt::Operand needed = room;
        for (const ir::Value count : counts_)
          needed = out.compute(Arithmetic::Max, {needed, out.read(c_.launcher.slotOf(count), isOptional)});
        out.emit(rt::Compute{again, Arithmetic::Lt, {room, needed}});
        out.move(room, needed);
      });
      return again;
    });
    for (const ir::Value count : counts_) {
      if (!isOptional) c_.homes[count].bound = room;
    }
  }

  Context& c_;
  const ir::Stmt& stmt_;
  const ir::Pass& pass_;
  rt::Operand bound_;
  rt::Operand room_;  ///< For an item at each position.
  std::map<ir::Value, rt::Operand> slotRooms_;
  std::optional<std::pair<rt::Operand, rt::Operand>> team_;  ///< Its width and bytes.
  ir::Values counts_;
};

}  // namespace

void planPass(Context& context, const ir::Stmt& stmt) { PassPlanner(context, stmt).plan(); }

}  // namespace pipec::plan
