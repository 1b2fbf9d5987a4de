#include "runtime/machine/Machine.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "runtime/plan/PlanSyntax.h"
#include "runtime/plan/PlanVerifier.h"
#include "runtime/values/Error.h"
#include "runtime/values/Excerpt.h"
#include "runtime/values/Overloaded.h"
#include "runtime/values/Word.h"

namespace pipec::rt {
namespace {

/// From its length, and words that hold its first bytes, from the most significant down.
std::string quoteText(Word length, std::span<const Word> words) {
  const size_t shown = std::min<Word>(length, words.size_bytes());
  std::string bytes;
  for (size_t i = 0; i < shown; ++i) bytes += static_cast<char>(words[i / 8] >> (56 - 8 * (i % 8)));
  return syntax::quote(bytes) + (shown < length ? "..." : "");
}

std::string messageOf(const Site& site, std::span<const Word> values) {
  constexpr std::string_view kTextHole = "{text}";
  std::string message = site.message;
  if (const size_t hole = message.find(kTextHole); hole != std::string::npos && !site.values.empty()) {
    return message.replace(hole, kTextHole.size(), quoteText(values[0], values.subspan(1, site.values.size() - 1)));
  }
  size_t hole = 0;
  for (size_t i = 0; i < site.values.size() && (hole = message.find("{}", hole)) != std::string::npos; ++i) {
    message.replace(hole, 2, formatWordSlowly(site.values[i], values[i]));
  }
  return message;
}

[[noreturn]] void fail(const Site& site, std::span<const Word> values) {
  const std::string message = messageOf(site, values);
  const auto excerpt = [&](const std::string& text) {
    return formatExcerpt(site.file, site.line, site.column, site.width, site.sourceLine, "error", text);
  };
  if (site.fault == Fault::Input) throw Error(Error::Kind::Call, message);
  if (site.fault == Fault::Run) throw Error(Error::Kind::Run, excerpt(message));
  const size_t details = std::min(message.find('\n'), message.size());
  throw Finding(excerpt(message.substr(0, details)) + message.substr(details));
}

[[noreturn]] void refuseToRecord(const std::string& reason) {
  throw Error(Error::Kind::Call,
              "the run must wait for the device, so it cannot be captured in a graph, nor its temporary memory known "
              "beforehand: " +
                  reason);
}

const Plan& verified(const Plan& plan) {
  if (std::optional<std::string> fault = findFault(plan)) throw std::logic_error("invalid plan: " + *fault);
  return plan;
}

uint32_t countOutputLeaves(const Plan& plan) {
  uint32_t leaves = 0;
  for (const Output& output : plan.outputs) leaves += leavesOf(output.type).size();
  return leaves;
}

}  // namespace

Machine::Machine(const Plan& plan, Device& device, Kernels& kernels, Placer* placer)
    : plan_(verified(plan)),
      device_(device),
      kernels_(kernels),
      placer_(placer),
      workspace_(device, plan, countOutputLeaves(plan), placer),
      places_(countOutputLeaves(plan)) {
  if (plan.rehearsal) log_.emplace(plan);
  frame_.resize(slotsWithOutputs(plan, places_.size()));
  for (const Instruction& instruction : plan.instructions()) {
    const auto* loop = std::get_if<Loop>(&instruction);
    if (loop && loop->resident) residents_.emplace_back(plan, *loop, device, kernels, workspace_);
  }
  for (const Output& output : plan.outputs) {
    const std::vector<Leaf> leaves = leavesOf(output.type);
    deliveries_.push_back({static_cast<uint32_t>(leaves_.size()), static_cast<uint32_t>(leaves.size()), false});
    leaves_.insert(leaves_.end(), leaves.begin(), leaves.end());
  }
}

void Machine::begin(bool recorded) {
  recorded_ = recorded;
  stats_ = {};
  for (Delivery& delivery : deliveries_) delivery.done = false;
  registers_.assign(plan_.registers, 0);
  distant_.clear();
  obstacle_ = nullptr;
  std::ranges::fill(frame_, 0);
  workspace_.begin(recorded);
  for (Resident& resident : residents_) resident.begin();
  // A run that stops halfway may leave anything in the frame, and a recorded clearing may never happen.
  const bool spoilt = std::exchange(frameIsSpoilt_, true);
  frameStaysSpoilt_ = spoilt && recorded;
  // A failure stays until it is reported.
  if (spoilt) clearSlots(kReservedSlots, plan_.slots);
}

void Machine::run(Body body) {
  cursors_.assign(1, {plan_[body]});
  resident_ = nullptr;
  while (!cursors_.empty()) {
    auto& [rest, loop] = cursors_.back();
    if (!rest.empty()) {
      std::visit([&](const auto& op) { execute(op); }, std::exchange(rest, rest.subspan(1)).front());
    } else if (loop && valueOf(loop->again) != 0) {
      endIfInterrupted();
      rest = plan_[loop->body];
      if (resident_) offerToResident();
    } else {
      cursors_.pop_back();
    }
    if (cursors_.size() == outerCursors_) resident_ = nullptr;
  }
}

void Machine::offerToResident() {
  const std::optional<Resident::Stay> stay = resident_->enter(*cursors_.back().loop, registers_);
  if (!stay) return;
  launch(*resident_, *stay);
  ++stats_.hostSyncs;
  const uint32_t last = resident_->leave(registers_);

  const std::vector<Point>& points = resident_->points();
  cursors_.resize(outerCursors_);
  for (uint32_t at = last; at < points.size(); at = points[at].parent) {
    const auto [body, index, parent] = points[at];
    const Loop* loop = parent == Point::kOutermost
                           ? &resident_->loop()
                           : std::get_if<Loop>(&plan_[points[parent].body][points[parent].index]);
    cursors_.push_back({std::span(plan_[body]).subspan(at == last ? index : index + 1), loop});
  }
  std::reverse(cursors_.begin() + static_cast<ptrdiff_t>(outerCursors_), cursors_.end());
}

void Machine::launch(const Resident& resident, const Resident::Stay& stay) {
  arguments_.assign(stay.arguments.begin(), stay.arguments.end());
  ++stats_.launches;
  launch(resident.loop().resident.value(), stay.grid);
}

void Machine::rehearse(Body rehearsal) {
  isRehearsing_ = true;
  try {
    run(rehearsal);
  } catch (const Finding&) {
    throw;
  } catch (const Error& error) {
    // The rehearsal may read what the script never does. If not, the script will report this in its own turn.
    if (error.kind() != Error::Kind::Run && error.kind() != Error::Kind::Memory) throw;
    LaunchLog::noteEarlyEnd(error);
    for (const Instruction& instruction : plan_.instructions()) {
      if (const auto* allocation = std::get_if<Allocate>(&instruction)) workspace_.free(allocation->result);
      if (const auto* share = std::get_if<Share>(&instruction)) workspace_.free(share->result);
    }
  }
  stats_ = {};
}

void Machine::run() {
  if (plan_.rehearsal && !recorded_) rehearse(*plan_.rehearsal);
  isRehearsing_ = false;
  run(Plan::kMain);
  frameIsSpoilt_ = frameStaysSpoilt_;
  for (uint32_t buffer = 0; buffer < plan_.buffers; ++buffer) workspace_.free({buffer});
  for (size_t i = 0; i < plan_.outputs.size(); ++i) {
    const std::string& name = plan_.outputs[i].name;
    if (!name.empty() && !deliveries_[i].done) throw std::logic_error("the plan did not deliver `" + name + '`');
  }
}

void Machine::end() {
  stats_.tempBytes = workspace_.peakTemporaryBytes();
  workspace_.end();
}

std::span<const Place> Machine::delivered(uint32_t output) const {
  return std::span(places_).subspan(deliveries_[output].firstLeaf, deliveries_[output].leaves);
}

Word Machine::wordAt(const Place& place) const {
  const auto* slot = std::get_if<Slot>(&place);
  return slot ? frame_[slot->id] : std::get<int64_t>(place);
}

void Machine::synchronize() {
  if (!frameIsStale_) return;
  device_.download(std::as_writable_bytes(std::span(frame_)), workspace_.frame());
  frameIsStale_ = false;
  ++stats_.hostSyncs;
  const Word failure = frame_[kFailureSlot.id];
  if (failure == 0) return;
  clearSlots(0, kReservedSlots);
  const auto values = std::span(frame_).subspan(kFailureSlot.id + 1);
  if (failure == kInterrupted) throw Interrupted();
  if (failure == kBadOffsets) throw badOffset(plan_.inputs.at(values[0]).name, values[1], values[2], values[3]);
  if (failure == kStranded) throw std::logic_error("a resident kernel needed the host in a recorded run");
  if (failure > plan_.sites.size()) throw std::logic_error("a kernel failed at a site that the plan lacks");
  fail(plan_.sites[failure - 1], values);
}

void Machine::finish() {
  if (frameMatters_ || !frameIsStale_) return synchronize();
  device_.finish();
  frameIsStale_ = false;
  ++stats_.hostSyncs;
}

Error badOffset(const std::string& input, Word position, Word offset, Word limit) {
  return {Error::Kind::Call, "input `" + input + "` has malformed rows: offset " + std::to_string(position) + " is " +
                                 std::to_string(static_cast<int64_t>(offset)) +
                                 ", but offsets must not decrease, and must lie from 0 to " + std::to_string(limit)};
}

void Machine::clearSlots(uint32_t first, uint32_t end) {
  if (first < end) device_.zero(addressOf({first}), (end - first) * sizeof(Word));
}

void Machine::execute(const Compute& op) {
  if (const std::optional<Address> address =
          op.op == Arithmetic::Move ? distantAddressOf(op.operands[0]) : std::nullopt) {
    distant_[op.result] = *address;
    return;
  }
  std::array<Word, 3> words{};
  std::ranges::transform(op.operands, words.begin(), [&](const Operand& operand) { return valueOf(operand); });
  set(op.result, apply(op.op, words[0], words[1], words[2]));
}

void Machine::execute(const Allocate& op) {
  workspace_.allocate(op.result, valueOf(op.count), op.itemBytes, op.zeroed);
  if (resident_) resident_->noteColumn(workspace_.column(op.result).count * op.itemBytes);
}

void Machine::execute(const Loop& op) {
  const auto own = std::ranges::find(residents_, &op, [](const Resident& resident) { return &resident.loop(); });
  if (op.resident && recorded_) {
    obstacle_ = own->runAlone(registers_, distant_, [&](const Resident::Stay& stay) { launch(*own, stay); });
    if (!obstacle_) return;
  } else if (op.resident && !resident_ && usesResidents && isPatient) {
    resident_ = &*own;
    outerCursors_ = cursors_.size();
  }
  cursors_.push_back({plan_[op.body], &op});
}

void Machine::execute(const Launch& op) {
  const Kernel& declared = plan_.kernels[op.kernel];
  Grid grid{valueOf(op.blocks), declared.threads, declared.sharedBytes};
  if (const auto& layers = op.layers) {
    grid.layers = {static_cast<uint32_t>(valueOf(layers->blocksY)), static_cast<uint32_t>(valueOf(layers->blocksZ)),
                   layers->threadsY, layers->threadsZ};
  }
  if (grid.blocks < 1 || grid.layers.blocksY == 0 || grid.layers.blocksZ == 0) return;
  if (resident_) resident_->noteLaunch(grid.blocks);
  if (op.block) {
    grid.threads = std::min<Word>(valueOf(op.block->threads), declared.threads);
    grid.sharedBytes = std::min<Word>(valueOf(op.block->sharedBytes), declared.sharedBytes);
  }
  arguments_.assign(1, workspace_.frame());
  for (const Argument& argument : op.arguments) arguments_.push_back(wordOf(argument));
  ++stats_.launches;
  if (log_ && !recorded_) return launchAlone(op.kernel, grid);
  launch(op.kernel, grid);
}

void Machine::launch(uint32_t kernel, Grid grid) {
  {
    std::optional<Stopper::Relay> relay;
    if (stopper && device_.kind() != "gpu") relay.emplace(*stopper, *reinterpret_cast<Word*>(addressOf(kFailureSlot)));
    frameMatters_ |= relay || plan_.kernels[kernel].mayFail;
    kernels_.launch(kernel, grid, arguments_);
  }
  noteWork();
  // No later kernel may read what this one left undone.
  endIfInterrupted();
}

void Machine::endIfInterrupted() {
  if (!stopper || !stopper->isRequested()) return;
  // The caller may free its inputs as soon as the run is over.
  synchronize();
  throw Interrupted();
}

void Machine::launchAlone(uint32_t kernel, Grid grid) {
  synchronize();
  if (!isRehearsing_) log_->announce(stats_.launches, kernel, grid);
  try {
    launch(kernel, grid);
    synchronize();
  } catch (const Error& error) {
    if (isRehearsing_) throw;
    throw log_->blame(error, stats_.launches, kernel);
  }
}

void Machine::execute(const Read& op) {
  if (obstacle_) refuseToRecord(std::string("it has a loop that ") + obstacle_);
  synchronize();
  set(op.result, frame_[op.slot.id]);
}

void Machine::execute(const Require& op) {
  if (valueOf(op.condition) != 0) return;
  if (!recorded_) synchronize();
  std::vector<Word> values;
  for (const Operand& value : op.values) values.push_back(valueOf(value));
  fail(plan_.sites[op.site], values);
}

void Machine::execute(const Deliver& op) {
  const bool prints = plan_.outputs[op.output].name.empty();
  if (prints && !printer) return;
  Delivery& delivery = deliveries_[op.output];
  for (uint32_t i = 0; i < delivery.leaves; ++i) {
    const uint32_t leaf = delivery.firstLeaf + i;
    const auto hold = [&](Buffer buffer) -> Place {
      // The verifier cannot tell, since a buffer may name one column after another.
      if (!workspace_.holds(buffer, bytesOf(leaves_[leaf].scalar))) {
        throw std::logic_error("the plan delivers a column of the wrong type");
      }
      workspace_.share(workspace_.outputBuffer(leaf), buffer);
      return workspace_.outputBuffer(leaf);
    };
    const auto fetch = [&](auto word) -> Place {
      const Address address = distantAddressOf(word).value_or(0);
      if (address == 0) return valueOf(word);
      const Slot slot{plan_.slots + leaf};
      device_.put({{{addressOf(slot), sizeof(Word), address, 0}}});
      return slot;
    };
    places_[leaf] = std::visit(Overloaded{hold, [](Slot slot) -> Place { return slot; }, fetch}, op.leaves[i]);
    frameMatters_ |= std::holds_alternative<Slot>(places_[leaf]);
  }
  delivery.done = true;
  if (!prints) return;
  synchronize();
  printer(op.output);
  for (uint32_t i = 0; i < delivery.leaves; ++i) workspace_.free(workspace_.outputBuffer(delivery.firstLeaf + i));
}

std::optional<Address> Machine::distantAddressOf(const Operand& operand) const {
  const auto* name = std::get_if<Register>(&operand);
  if (!name || distant_.empty()) return std::nullopt;
  const auto found = distant_.find(*name);
  return found == distant_.end() ? std::nullopt : std::optional(found->second);
}

int64_t Machine::valueOf(const Operand& operand) const {
  if (distantAddressOf(operand)) refuseToRecord("an integer that a loop has changed is used in more than an output");
  const auto* name = std::get_if<Register>(&operand);
  return name ? registers_[name->id] : std::get<int64_t>(operand);
}

Word Machine::wordOf(const Argument& argument) const {
  auto ofField = [&](BufferField field) -> Word {
    const Column& column = workspace_.column(field.buffer);
    if (field.kind == BufferField::Kind::Address) return column.address;
    return field.kind == BufferField::Kind::Capacity ? column.count : column.stride;
  };
  return std::visit(Overloaded{ofField, [&](auto operand) -> Word { return valueOf(operand); }}, argument);
}

}  // namespace pipec::rt
