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
  std::fill_n(words_.begin(), ResidentWords::kFirstRegister, 0);
  std::ranges::copy(registers, words_.begin() + ResidentWords::kFirstRegister);
  for (const Point& point : points_) {
    const Instruction& instruction = plan_[point.body][point.index];
    if (const auto* op = std::get_if<Residency>(&instruction))
      words_[ResidentWords::of(op->result)] = kernels_.residency(op->kernel);
    if (const auto* op = std::get_if<Patience>(&instruction)) words_[ResidentWords::of(op->result)] = 1;
  }
  workspace_.describe(std::span(words_).subspan(layout_.firstBuffer));
  device_.upload(workspace_.column(workspace_.spareBuffer()).address, std::as_bytes(std::span(words_)));
  return stay;
}

std::optional<Resident::Stay> Resident::provide(uint32_t firstPoint) {
  const uint32_t number = loop_.resident.value();
  const int64_t residency = kernels_.residency(number);
  if (course_.largestColumn > kLargestColumn || course_.mostBlocks > kMostWaves * residency) return std::nullopt;
  const size_t partBytes = std::bit_ceil(std::max(kColumnsPerPart * course_.largestColumn, kLeastPartBytes));
  const int64_t parts = std::min(workspace_.columnsInPool() + kSpareParts, kMostParts);
  const size_t wordBytes = ((words_.size() * sizeof(Word)) + kPartAlignment - 1) / kPartAlignment * kPartAlignment;
  try {
    workspace_.allocate(workspace_.spareBuffer(), static_cast<int64_t>(wordBytes + (parts * partBytes)), 1, false);
  } catch (const Error& error) {
    // The host needs less.
    if (error.kind() != Error::Kind::Memory) throw;
    return std::nullopt;
  }
  const Kernel& kernel = plan_.kernels[number];
  const Address address = workspace_.column(workspace_.spareBuffer()).address;
  return Stay{{std::min(course_.mostBlocks, residency), kernel.threads, kernel.sharedBytes},
              {workspace_.frame(), address, firstPoint, address + wordBytes, Word(std::countr_zero(partBytes)),
               Word(parts), workspace_.emptyAddress()}};
}

uint32_t Resident::leave(std::span<int64_t> registers) {
  device_.download(std::as_writable_bytes(std::span(words_)), workspace_.column(workspace_.spareBuffer()).address);
  if (words_[ResidentWords::kLastPoint] > points_.size())
    throw std::logic_error("a resident kernel stopped at a point that its loop lacks");
  std::copy_n(words_.begin() + ResidentWords::kFirstRegister, registers.size(), registers.begin());
  workspace_.adopt(std::span(words_).subspan(layout_.firstBuffer));
  workspace_.free(workspace_.spareBuffer());
  course_.failures = words_[ResidentWords::kLaunches] < kLeastLaunches ? course_.failures + 1 : 0;
  return words_[ResidentWords::kLastPoint];
}

}  // namespace pipec::rt
