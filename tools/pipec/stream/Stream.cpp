#include "tools/pipec/stream/Stream.h"

#include <algorithm>

#include "tools/data/files/Progress.h"
#include "tools/data/values/Slices.h"
#include "tools/pipec/Stopwatch.h"
#include "tools/pipec/stream/Feeder.h"
#include "tools/pipec/stream/States.h"

namespace pipec::stream {
namespace {

constexpr double kProgressSteps = 1e6;

/// Hands one chunk's outputs on while the next is computed.
class Writer {
 public:
  using Values = std::vector<std::pair<std::string, rt::HostValue>>;

  explicit Writer(cli::Outputs& outputs) : outputs_(outputs) {}

  void write(Values values) {
    if (values.empty()) return;
    finish();
    values_ = std::move(values);
    written_ = worker_.submit([this](size_t) {
      for (const auto& [name, value] : values_) outputs_.addChunk(name, value);
    });
  }

  void finish() {
    if (written_.valid()) written_.get();
  }

 private:
  cli::Outputs& outputs_;
  Values values_;  ///< They may be a device's memory, so it is not the worker that lets go of them.
  std::future<void> written_;
  Workers worker_{1};  ///< Last, so that it ends first.
};

class Stream {
 public:
  Stream(const Split& split, CappedDevice& device, cli::Outputs& outputs)
      : split_(split),
        capped_(device),
        device_(device.uncapped()),
        outputs_(outputs),
        feeder_(split, device.kind() == "gpu"),
        chunk_(split.chunk, capped_, shared_, totals_.stats),
        combine_(split.combine, device_, shared_, totals_.stats),
        states_(combine_, split.chunkFootprint / 4),
        writer_(outputs) {
    capped_.capAt(split.chunkFootprint);
  }

  Totals run(std::span<const cli::Input> inputs) {
    const cli::Stopwatch running;
    loadSmallInputs(inputs);
    countIfNeeded();
    sweep();
    finish();
    totals_.runMs = running.milliseconds();
    return totals_;
  }

 private:
  const cli::Input* findLarge(const std::string& name) const {
    const auto found =
        std::ranges::find(split_.large, name, [](LargeInput large) { return large.input->declared.name; });
    return found == split_.large.end() ? nullptr : found->input;
  }

  void loadSmallInputs(std::span<const cli::Input> inputs) {
    const data::ReadAhead none({});
    for (const cli::Input& input : inputs) {
      if (!findLarge(input.declared.name)) shared_[input.declared.name] = input.uploadWhole(device_, none);
    }
  }

  void countIfNeeded() {
    const rt::Input* lengths = chunk_.findInput("$length");
    if (!lengths) lengths = combine_.findInput("$length");
    if (!lengths) return;
    rt::DeviceValue& value = shared_["$length"];
    for (const std::string& name : lengths->type.names) {
      const cli::Input& input = *findLarge(name);
      value.emplace_back(static_cast<Word>(input.reading([&] { return input.reader->count(); })));
    }
  }

  void sweep() {
    data::Progress progress("streaming", kProgressSteps);
    while (true) {
      const Chunk chunk = feeder_.next();
      if (chunk.upload) chunk.upload->wait();
      if (chunk.length == 0 && totals_.chunks > 0) break;
      compute(chunk);
      progress.reach(static_cast<uint64_t>(chunk.share * kProgressSteps));
    }
    writer_.finish();
  }

  /// A chunk that turns out to need too much, as a `flat_map`'s may, is done in halves.
  void compute(const Chunk& chunk) {
    std::optional<NamedValues> results = attempt(chunk);
    if (!results) {
      compute(partOf(chunk, 0, chunk.length / 2));
      return compute(partOf(chunk, chunk.length / 2, chunk.length));
    }
    offset_ += chunk.length;
    ++totals_.chunks;
    Writer::Values values;
    for (const auto& [name, type] : chunk_.plan().outputs) {
      if (name != "$state") values.emplace_back(name, download(device_, type, results->at(name)));
    }
    writer_.write(std::move(values));
    if (results->contains("$state")) states_.add(std::move(results->at("$state")));
  }

  /// Gives nothing if the chunk is too large.
  std::optional<NamedValues> attempt(const Chunk& chunk) {
    NamedValues inputs{{"$offset", {static_cast<Word>(offset_)}}};
    if (auto before = chunk_.findInput("$before") ? states_.total() : std::nullopt) inputs["$before"] = *before;
    for (size_t i = 0; i < split_.large.size(); ++i) {
      const rt::Input& input = split_.large[i].input->declared;
      inputs[input.name] = chunk.upload ? chunk.upload->values[i] : upload(device_, input.type, chunk.values[i]);
    }
    try {
      return chunk_.run(inputs);
    } catch (const rt::Error& error) {
      if (error.kind() != rt::Error::Kind::Memory) throw;
      if (chunk.length > 1) return std::nullopt;
      // A single item gets whatever it needs.
      if (!capped_.relent()) throw;
      return attempt(chunk);
    }
  }

  Chunk partOf(const Chunk& chunk, int64_t begin, int64_t end) const {
    Chunk part{end - begin};
    for (size_t i = 0; i < split_.large.size(); ++i) {
      const int64_t length = rt::lengthOf(chunk.values[i]);
      part.values.push_back(
          slice(split_.large[i].input->declared.type, chunk.values[i], std::min(begin, length), std::min(end, length)));
    }
    return part;
  }

  void finish() {
    PartRunner finish(split_.finish, device_, shared_, totals_.stats, outputs_.printerFor(device_));
    NamedValues inputs;
    if (std::optional<rt::DeviceValue> state = states_.total()) inputs["$state"] = std::move(*state);
    const NamedValues results = finish.run(inputs);
    for (const auto& [name, type] : finish.plan().outputs) {
      if (!name.empty()) outputs_.set(name, download(device_, type, results.at(name)));
    }
  }

  const Split& split_;
  CappedDevice& capped_;  ///< For chunks, which can be made smaller.
  rt::Device& device_;
  cli::Outputs& outputs_;
  Totals totals_;
  int64_t offset_ = 0;
  // Each of these may hold memory of the ones above it.
  Feeder feeder_;
  NamedValues shared_;
  PartRunner chunk_;
  PartRunner combine_;
  States states_;
  Writer writer_;
};

}  // namespace

Totals run(const Split& split, CappedDevice& device, std::span<const cli::Input> inputs, cli::Outputs& outputs) {
  const cli::Stopwatch starting;
  Stream stream(split, device, outputs);
  const double startMs = starting.milliseconds();
  Totals totals = stream.run(inputs);
  totals.startMs = startMs;
  return totals;
}

}  // namespace pipec::stream
