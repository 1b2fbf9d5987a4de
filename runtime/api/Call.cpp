#include "runtime/api/Call.h"

#include <cstring>
#include <stdexcept>
#include <utility>

#include "runtime/machine/DryDevice.h"

namespace pipec::rt {
namespace {

// Where a dry run pretends that its temporaries are: apart from any real address.
constexpr TempBlock kEndlessBlock{Address{1} << 62, size_t{1} << 62};

// Beyond any memory, and few enough that their bytes can be counted.
constexpr int64_t kMaxOutputItems = int64_t{1} << 56;

[[noreturn]] void refuse(const std::string& message) { throw Error(Error::Kind::Call, message); }

}  // namespace

Call::Call(const std::shared_ptr<const Program>& program, void* stream)
    : Call(program, program->loaded().openDevice(), stream) {}

Call::Call(const std::shared_ptr<const Program>& program, const std::shared_ptr<Device>& device, void* stream)
    : program_(program),
      stream_(stream),
      device_(device),
      bindings_(program->interface()),
      runner_(*program, bindings_, device, program->loaded().kernelsOn(*device)) {
  device->join(stream);
}

Call::Call(std::shared_ptr<const Program> program, const std::shared_ptr<Device>& device,
           const std::shared_ptr<Kernels>& kernels)
    : program_(std::move(program)),
      device_(device),
      bindings_(program_->interface()),
      runner_(*program_, bindings_, device, kernels ? kernels : program_->loaded().kernelsOn(*device), true) {}

Bindings& Call::bindings() {
  requireIdle();
  return bindings_;
}

void Call::setTemp(const TempSource& source) {
  requireIdle();
  temp_ = source;
}

void Call::setPrinter(std::function<void(int32_t output)> printer) {
  requireIdle();
  printer_ = std::move(printer);
  machine().printer = nullptr;
  if (!printer_) return;
  machine().printer = [this](uint32_t output) {
    runner_.inspect(output);
    print(output);
  };
}

void Call::print(uint32_t output) {
  hasPrinted_ = true;
  printing_ = output;
  printer_(static_cast<int32_t>(output));
  printing_.reset();
}

void Call::setDirector(Director director) {
  requireIdle();
  director_ = std::move(director);
}

void Call::adopt(uint32_t output, const HostValue& value) {
  runner_.adopt(output, value);
  if (printer_ && program_->plan().outputs[output].name.empty()) print(output);
}

/// A director may start a run again, which needs the inputs as they were.
void Call::resolve() { bindings().resolve(director_ ? std::span<const UpdatedLeaf>() : program_->updates()); }

size_t Call::tempBytes() {
  resolve();
  const auto nothing = std::make_shared<DryDevice>(device()->sharesHostMemory(), &runner_.kernels());
  Runner dry(*program_, bindings_, nothing, nothing);
  dry.start(kEndlessBlock, true);
  return dry.blockBytesNeeded();
}

void Call::start() {
  requireIdle();
  state_ = State::NoRun;
  resolve();
  const TempBlock block = std::holds_alternative<TempBlock>(temp_) ? std::get<TempBlock>(temp_) : TempBlock{};
  bindings_.checkMemory(block.address, block.bytes);
  try {
    run();
  } catch (const BlockTooSmall&) {
    if (program_->info().may_wait) throw;
    throw BlockTooSmall(block.bytes, std::to_string(tempBytes()));
  }
  checkRoom(false);
}

void Call::run() {
  state_ = State::Starting;
  failure_ = nullptr;
  hasPrinted_ = false;
  directorsStats_.reset();
  runner_.forget();
  // To stop it would leave an input half updated.
  if (bindings_.updatesInPlace()) machine().stopper = nullptr;
  try {
    recorded_ = device()->isRecording();
    // A caller's block is large enough for the sizes that a dry run finds, and it may not be for others.
    machine().isPatient = (allowsWaits_ || program_->info().may_wait) && !std::holds_alternative<TempBlock>(temp_);
    const auto whole = [this] { runner_.start(temp_, recorded_); };
    if (director_) {
      directorsStats_ = director_(whole);
    } else {
      whole();
    }
  } catch (...) {
    state_ = State::NoRun;
    printing_.reset();
    throw;
  }
  state_ = State::Started;
}

void Call::finish() {
  requireIdle();
  if (state_ == State::NoRun) refuse("there is no run to finish");
  if (!failure_) wait();
  // The next launch of a graph is another run.
  if (failure_) std::rethrow_exception(recorded_ ? std::exchange(failure_, nullptr) : failure_);
  checkRoom(true);
}

void Call::wait() {
  // Outputs may have been copied since the last wait, and a graph may have repeated the run.
  if (!runner_.sharesOutputs()) machine().noteWork();
  try {
    machine().finish();
    state_ = State::Finished;
  } catch (...) {
    state_ = State::Failed;
    failure_ = std::current_exception();
  }
}

void Call::settle() {
  if (state_ != State::Started) return;
  wait();
  if (failure_) std::rethrow_exception(failure_);
}

void Call::checkRoom(bool all) {
  const Interface& interface = program_->interface();
  for (int32_t leaf = interface.firstOutputLeaf(); leaf < std::ssize(interface.leaves()); ++leaf) {
    const Outcome& outcome = runner_.outcome(leaf);
    if (!outcome.isCut) continue;
    if (all || runner_.itemsUnder(interface.leaves()[leaf].parent)) {
      within(leaf, count(leaf), outcome.column.count);
    }
  }
}

int64_t Call::count(int32_t leaf) {
  const pipec_leaf_info& info = requireOutput(leaf);
  if (!isColumn(info)) return 1;
  if (const std::optional<HostColumn>& column = adopted(leaf)) return column->count;
  return itemsUnder(info.parent) + (info.role == PIPEC_OFFSETS);
}

int64_t Call::itemsUnder(int32_t leaf) {
  const Place& place = runner_.outcome(leaf).place;
  if (!std::holds_alternative<int64_t>(place)) settle();
  int64_t items = 0;
  if (!std::holds_alternative<Buffer>(place)) {
    const int32_t parent = program_->interface().leaves()[leaf].parent;
    const int64_t arrays = parent < 0 ? 1 : itemsUnder(parent);
    if (__builtin_mul_overflow(arrays, machine().wordAt(place), &items)) items = -1;
  } else if (const std::optional<HostColumn>& gathered = adopted(leaf)) {
    items = static_cast<int64_t>(gathered->at(gathered->count - 1, Scalar::I64));
  } else if (const int64_t bounds = count(leaf); bounds > 1) {
    const Column& offsets = runner_.outcome(leaf).column;
    const int64_t last = within(leaf, bounds, offsets.count) - 1;
    device()->download(std::as_writable_bytes(std::span(&items, 1)), offsets.address + last * offsets.stride);
  }
  if (items < 0 || items > kMaxOutputItems) throw std::logic_error("an output has an impossible length");
  return items;
}

std::optional<Word> Call::knownWord(int32_t leaf) {
  requireOutput(leaf);
  const auto* word = std::get_if<int64_t>(&runner_.outcome(leaf).place);
  return word ? std::optional<Word>(*word) : std::nullopt;
}

int64_t Call::within(int32_t leaf, int64_t items, int64_t room) const {
  if (items <= room) return items;
  throw Error(Error::Kind::TooSmall, program_->interface().describe(leaf) + " needs room for " + std::to_string(items) +
                                         " items, but its buffer has room for " + std::to_string(room));
}

void Call::read(int32_t leaf, void* to, int64_t capacity) {
  const pipec_leaf_info& info = requireOutput(leaf);
  settle();
  const size_t bytes = within(leaf, count(leaf), capacity) * info.item_bytes;
  if (bytes == 0) return;
  if (!to) refuse("there is nowhere to put " + program_->interface().describe(leaf));
  const bool noRows = info.role == PIPEC_OFFSETS && bytes == sizeof(Word);
  if (!isColumn(info) || noRows) {
    const Word word = noRows ? 0 : machine().wordAt(runner_.outcome(leaf).place);
    std::memcpy(to, &word, bytes);
    return;
  }
  Column items = columnOf(leaf);
  if (const std::optional<HostColumn>& column = adopted(leaf)) {
    std::memcpy(to, column->data, bytes);
    return;
  }
  items.count = within(leaf, count(leaf), items.count);
  download(*device(), {static_cast<std::byte*>(to), bytes}, items, info.item_bytes);
}

std::unique_ptr<pipec_buffer> Call::take(int32_t leaf) {
  requireIdle();
  requireOutput(leaf);
  Outcome& outcome = runner_.outcome(leaf);
  const DeviceColumn& column = columnOf(leaf);
  if (outcome.adopted && column.address == 0) outcome.column = runner_.toDevice(*outcome.adopted);
  if (!column.owner) refuse(program_->interface().describe(leaf) + " is not a column that the call holds");
  auto buffer = std::make_unique<pipec_buffer>(pipec_buffer{device(), column, stream_, !pool().defers()});
  outcome.isTaken = true;
  if (outcome.adopted) outcome.adopted->owner.reset();
  // The counts of the columns under offsets are read from them.
  if (program_->interface().leaves()[leaf].role != PIPEC_OFFSETS) outcome.column.owner.reset();
  return buffer;
}

DeviceValue Call::takeValue(uint32_t output) {
  const pipec_port_info& port = program_->interface().outputs()[output];
  DeviceValue value;
  for (int32_t leaf = port.first_leaf; leaf < port.first_leaf + port.leaves; ++leaf) {
    Outcome& outcome = runner_.outcome(leaf);
    if (isColumn(requireOutput(leaf))) {
      value.emplace_back(std::move(outcome.column));
      outcome.isTaken = *port.name != '\0';
    } else {
      value.emplace_back(machine().wordAt(outcome.place));
    }
  }
  return value;
}

const pipec_run_stats& Call::stats() {
  if (directorsStats_) return stats_ = *directorsStats_;
  const Stats& stats = machine().stats();
  return stats_ = {stats.launches, stats.hostSyncs, static_cast<int64_t>(stats.tempBytes)};
}

const DeviceColumn& Call::columnOf(int32_t leaf) {
  if (runner_.outcome(leaf).isTaken) refuse(program_->interface().describe(leaf) + " has been taken");
  return runner_.outcome(leaf).column;
}

void Call::requireIdle() const {
  if (state_ == State::Starting) refuse("the call is in the middle of pipec_start");
}

const pipec_leaf_info& Call::requireOutput(int32_t leaf) const {
  const pipec_leaf_info& info = bindings_.infoOf(leaf, true);
  const Interface& interface = program_->interface();
  if (printing_ == interface.portOf(leaf)) return info;
  requireIdle();
  if (*interface.outputs()[interface.portOf(leaf)].name == '\0') refuse("a printed value exists only in the printer");
  if (state_ == State::NoRun) refuse("there is no run, so " + interface.describe(leaf) + " has no value");
  if (state_ == State::Failed) refuse("the run failed, so " + interface.describe(leaf) + " has no value");
  return info;
}

}  // namespace pipec::rt
