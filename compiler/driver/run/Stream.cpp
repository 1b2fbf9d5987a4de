#include "compiler/driver/run/Stream.h"

#include <algorithm>

#include "compiler/driver/run/Feeder.h"
#include "compiler/driver/run/States.h"
#include "compiler/driver/run/Stopwatch.h"
#include "compiler/split/Part.h"

namespace pipec::driver {
namespace {

/// Hands one chunk's outputs on while the next is computed.
class Writer {
 public:
  using Values = std::vector<std::pair<std::string, rt::HostValue>>;

  explicit Writer(OutputSink& outputs) : outputs_(outputs) {}

  void write(Values values) {
    if (values.empty()) return;
    finish();
    values_ = std::move(values);
    written_ = worker_.submit([this] {
      for (const auto& [name, value] : values_) outputs_.addChunk(name, value);
    });
  }

  void finish() {
    if (written_.valid()) written_.get();
  }

 private:
  OutputSink& outputs_;
  Values values_;  ///< They may be a device's memory, so it is not the worker that lets go of them.
  std::future<void> written_;
  host::ThreadPool worker_{2};  ///< With one worker. Last, so that it ends first.
};

class Stream {
 public:
  Stream(const Job& job, const Split& split)
      : job_(job),
        split_(split),
        feeder_(split, *job.device),
        chunk_(job, split.chunk, shared_, totals_),
        combine_(job, split.combine, shared_, totals_),
        states_(combine_, split.chunkFootprint / 4),
        writer_(job.outputs) {
    chunk_.cap() = std::max(split.chunkFootprint, kLeastCap);
  }

  pipec_run_stats run() {
    shareWidths();
    for (const LargeInput& large : split_.large) large.input->beginChunks();
    for (const auto& input : job_.inputs) {
      if (!findLarge(input->declared.name)) shared_[input->declared.name] = input->uploadWhole(*job_.device);
    }
    countIfNeeded();
    sweep();
    finish();
    return totals_;
  }

 private:
  InputSource* findLarge(const std::string& name) const {
    const auto found =
        std::ranges::find(split_.large, name, [](LargeInput large) { return large.input->declared.name; });
    return found == split_.large.end() ? nullptr : found->input;
  }

  void countIfNeeded() {
    const rt::Input* lengths = chunk_.findInput("$length");
    if (!lengths) lengths = combine_.findInput("$length");
    if (!lengths) return;
    rt::DeviceValue& value = shared_["$length"];
    for (const std::string& name : lengths->type.names) value.emplace_back(static_cast<Word>(findLarge(name)->count()));
  }

  void shareWidths() {
    for (const LargeInput& large : split_.large) {
      const rt::HostValue sample = large.input->survey().sample;
      for (size_t leaf = 1; leaf < sample.size(); ++leaf) {
        const auto* width = std::get_if<Word>(&sample[leaf]);
        if (width) shared_[widthInputOf(large.input->declared.name, leaf)] = {*width};
      }
    }
  }

  void sweep() {
    const std::function<void(double)> reach = job_.outputs.followChunks();
    while (true) {
      const Chunk chunk = feeder_.next();
      if (chunk.upload) chunk.upload->wait();
      // Only an empty chunk shows that the inputs have ended.
      const bool isLast = chunk.length == 0;
      if (!isLast || totals_.chunks == 0 || chunk_.findInput("$last")) compute(chunk, isLast);
      if (isLast) break;
      reach(chunk.share);
    }
    writer_.finish();
  }

  /// A chunk that turns out to need too much, as a `flat_map`'s may, is done in halves.
  void compute(const Chunk& chunk, bool isLast = false) {
    std::optional<NamedValues> results = attempt(chunk, isLast);
    if (!results) {
      compute(partOf(chunk, 0, chunk.length / 2));
      return compute(partOf(chunk, chunk.length / 2, chunk.length));
    }
    offset_ += chunk.length;
    ++totals_.chunks;
    Writer::Values values;
    for (const auto& [name, _] : chunk_.plan().outputs) {
      if (name != "$state") values.emplace_back(name, chunk_.fetch(name, *results));
    }
    writer_.write(std::move(values));
    if (results->contains("$state")) states_.add(std::move(results->at("$state")));
  }

  /// Gives nothing if the chunk is too large.
  std::optional<NamedValues> attempt(const Chunk& chunk, bool isLast) {
    NamedValues inputs{{"$offset", {static_cast<Word>(offset_)}}, {"$last", {static_cast<Word>(isLast)}}};
    if (auto before = chunk_.findInput("$before") ? states_.before() : std::nullopt) inputs["$before"] = *before;
    for (size_t i = 0; i < split_.large.size(); ++i) {
      const rt::Input& input = split_.large[i].input->declared;
      inputs[input.name] = chunk.upload ? chunk.upload->values[i] : upload(*job_.device, input.type, chunk.values[i]);
    }
    try {
      return chunk_.run(inputs);
    } catch (const rt::ArrayTooLarge& array) {
      if (chunk.length > 1) return std::nullopt;
      // A single item gets whatever it needs, and more, lest a tail that grows make every later chunk a single item.
      chunk_.cap() = array.bytes + array.bytes / 2;
      return attempt(chunk, isLast);
    } catch (const rt::Error& error) {
      if (error.kind() != rt::Error::Kind::Memory || chunk.length <= 1) throw;
      return std::nullopt;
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
    NamedCall finish(job_, split_.finish, shared_, totals_);
    NamedValues inputs;
    if (std::optional<rt::DeviceValue> state = states_.total()) inputs["$state"] = std::move(*state);
    finish.deliver(finish.run(inputs));
  }

  const Job& job_;
  const Split& split_;
  pipec_run_stats totals_{};
  int64_t offset_ = 0;
  // Each of these may hold memory of the ones above it.
  Feeder feeder_;
  NamedValues shared_;
  NamedCall chunk_;
  NamedCall combine_;
  States states_;
  Writer writer_;
};

}  // namespace

Statistics stream(const Job& job, const Split& split) {
  const Stopwatch starting;
  Stream stream(job, split);
  const double prepareMs = starting.milliseconds();
  return {stream.run(), prepareMs, starting.milliseconds() - prepareMs};
}

}  // namespace pipec::driver
