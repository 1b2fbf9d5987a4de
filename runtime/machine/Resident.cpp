#include "runtime/machine/Resident.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace pipec::rt {
namespace {

/// The host runs so many rounds before it first tries a stay, and twice as many after each one that did not pay.
constexpr int64_t kFirstRounds = 2;
/// Handing the run over and back takes about as long as so many launches.
constexpr Word kLeastLaunches = 16;
/// With larger columns, or more blocks for each of its own, a round is so long that a wait does not matter.
constexpr size_t kLargestColumn = 4 << 20;
constexpr int64_t kMostWaves = 4;
/// A part has room for the largest column to grow, and there is one for each live column and a few more.
constexpr size_t kLeastPartBytes = 32 << 10;
constexpr size_t kColumnsPerPart = 2;
constexpr int64_t kSpareParts = 4;

size_t aligned(size_t bytes) { return (bytes + kPartAlignment - 1) / kPartAlignment * kPartAlignment; }

}  // namespace

Resident::Resident(const Plan& plan, const Loop& loop, Device& device, Kernels& kernels, Workspace& workspace)
    : plan_(plan),
      loop_(loop),
      device_(device),
      kernels_(kernels),
      workspace_(workspace),
      points_(pointsOf(plan, loop)),
      layout_(plan),
      words_(layout_.size) {}

std::optional<Resident::Stay> Resident::enter(const Loop& again, std::span<const int64_t> registers) {
  if ((++course_.rounds >> course_.failures) < kFirstRounds) return std::nullopt;
  course_.rounds = 0;
  const auto first = std::ranges::find(points_, again.body.id, [](const Point& point) { return point.body.id; });
  const std::optional<Stay> stay = first == points_.end() ? std::nullopt : provide(first - points_.begin());
  if (!stay) {
    // Later rounds may be smaller.
    course_ = {};
    return std::nullopt;
  }
  describe(registers, /*isPatient=*/true);
  wordsAddress_ = stay->arguments[1 + static_cast<size_t>(ResidentArgument::Words)];
  device_.upload(wordsAddress_, std::as_bytes(std::span(words_)));
  return stay;
}

void Resident::describe(std::span<const int64_t> registers, bool isPatient) {
  std::ranges::fill(words_, 0);
  std::ranges::copy(registers, words_.begin() + ResidentWords::kFirstRegister);
  for (const Point& point : points_) {
    const Instruction& instruction = plan_[point.body][point.index];
    if (const auto* op = std::get_if<Residency>(&instruction))
      words_[ResidentWords::of(op->result)] = kernels_.residency(op->kernel);
    if (const auto* op = std::get_if<Patience>(&instruction)) words_[ResidentWords::of(op->result)] = isPatient;
  }
  workspace_.describe(std::span(words_).subspan(layout_.firstBuffer));
}

std::optional<Resident::Stay> Resident::provide(uint32_t firstPoint) {
  const int64_t residency = kernels_.residency(loop_.resident.value());
  if (course_.largestColumn > kLargestColumn || course_.mostBlocks > kMostWaves * residency) return std::nullopt;
  const size_t partBytes = std::bit_ceil(std::max(kColumnsPerPart * course_.largestColumn, kLeastPartBytes));
  const int64_t parts = std::min(workspace_.columnsInPool() + kSpareParts, kMostParts);
  try {
    workspace_.allocate(workspace_.spareBuffer(),
                        static_cast<int64_t>((parts * partBytes) + (words_.size() * sizeof(Word))), 1, false);
  } catch (const Error& error) {
    // The host needs less.
    if (error.kind() != Error::Kind::Memory) throw;
    return std::nullopt;
  }
  const Address words = workspace_.column(workspace_.spareBuffer()).address + (parts * partBytes);
  return stayAt(words, firstPoint, course_.mostBlocks, parts, partBytes, /*isAlone=*/false);
}

Resident::Stay Resident::stayAt(Address words, uint32_t firstPoint, int64_t blocks, int64_t parts, size_t partBytes,
                                bool isAlone) const {
  const uint32_t number = loop_.resident.value();
  const Kernel& kernel = plan_.kernels[number];
  return {{std::min(blocks, kernels_.residency(number)), kernel.threads, kernel.sharedBytes},
          {workspace_.frame(), words, firstPoint, workspace_.column(workspace_.spareBuffer()).address,
           Word(std::countr_zero(partBytes)), Word(parts), workspace_.emptyAddress(), isAlone}};
}

uint32_t Resident::leave(std::span<int64_t> registers) {
  device_.download(std::as_writable_bytes(std::span(words_)), wordsAddress_);
  if (words_[ResidentWords::kLastPoint] > points_.size())
    throw std::logic_error("a resident kernel stopped at a point that its loop lacks");
  std::copy_n(words_.begin() + ResidentWords::kFirstRegister, registers.size(), registers.begin());
  workspace_.adopt(std::span(words_).subspan(layout_.firstBuffer));
  workspace_.free(workspace_.spareBuffer());
  course_.failures = words_[ResidentWords::kLaunches] < kLeastLaunches ? course_.failures + 1 : 0;
  return words_[ResidentWords::kLastPoint];
}

Facts Resident::factsOf(std::span<const int64_t> registers, const Distant& distant) const {
  Facts facts;
  for (const int64_t value : registers) facts.registers.push_back({value});
  for (const auto& [name, address] : distant) facts.registers[name.id] = {0, Facts::Certainty::Lost};
  for (uint32_t id = 0; id < plan_.buffers; ++id) {
    const Column& column = workspace_.column({id});
    facts.buffers.push_back({{column.count}, column.count, column.stride});
  }
  return facts;
}

Obstacle Resident::runAlone(std::span<int64_t> registers, Distant& distant,
                            const std::function<void(const Stay&)>& launch) {
  workspace_.pack();
  const std::variant<LoopForecast, Obstacle> foreseen =
      forecast(plan_, loop_, factsOf(registers, distant), [&](uint32_t kernel) { return kernels_.residency(kernel); });
  if (const auto* obstacle = std::get_if<Obstacle>(&foreseen)) return *obstacle;
  const auto& [end, largestColumn, parts, blocks] = std::get<LoopForecast>(foreseen);

  // The homes of the last columns follow the parts.
  const size_t partBytes = std::bit_ceil(aligned(largestColumn));
  std::vector<size_t> homes{aligned(parts * partBytes)};
  for (const Facts::Room& room : end.buffers)
    homes.push_back(homes.back() + (room.mayBeAssigned ? aligned(room.mostItems * room.itemBytes) : 0));
  workspace_.allocate(workspace_.spareBuffer(), static_cast<int64_t>(homes.back()), 1, false);
  const Address first = workspace_.column(workspace_.spareBuffer()).address;
  describe(registers, /*isPatient=*/false);
  for (uint32_t id = 0; id < plan_.buffers; ++id)
    words_[layout_.firstHome + id] = homes[id + 1] > homes[id] ? first + homes[id] : 0;

  // Recorded work cannot read the host's memory.
  const Address words = *wordBlocks_.emplace_back(workspace_.pool().take(words_.size() * sizeof(Word)));
  std::vector<WordCopy> copies;
  for (size_t i = 0; i < words_.size(); ++i) {
    if (words_[i] != 0) copies.push_back({words + (i * sizeof(Word)), sizeof(Word), 0, words_[i]});
  }
  device_.zero(words, words_.size() * sizeof(Word));
  device_.put(copies);
  launch(stayAt(words, 0, blocks, parts, partBytes, /*isAlone=*/true));

  for (uint32_t id = 0; id < plan_.registers; ++id) {
    const auto [value, certainty] = end.registers[id];
    registers[id] = value;
    if (certainty == Facts::Certainty::Constant) distant.erase({id});
    if (certainty == Facts::Certainty::Varying) distant[{id}] = words + (ResidentWords::of({id}) * sizeof(Word));
    if (certainty == Facts::Certainty::Lost) distant[{id}] = 0;
  }
  for (uint32_t id = 0; id < plan_.buffers; ++id) {
    const Facts::Room& room = end.buffers[id];
    if (!room.mayBeAssigned && room.mostItems > 0) continue;
    std::ranges::copy(std::array{words_[layout_.firstHome + id], Word(room.mostItems), Word(room.itemBytes),
                                 ResidentWords::kMadeHere},
                      &words_[layout_.of({id}, ResidentWords::kAddress)]);
  }
  workspace_.adopt(std::span(words_).subspan(layout_.firstBuffer));
  workspace_.free(workspace_.spareBuffer());
  return nullptr;
}

}  // namespace pipec::rt
