#include "tools/data/values/ValueReader.h"

#include <algorithm>

#include "tools/data/values/Layout.h"

namespace pipec::data {
namespace {

constexpr int64_t kSampledBytes = 64 << 10;
constexpr int64_t kItemsInPiece = 16 << 10;

class SliceReader : public ValueReader {
 public:
  SliceReader(FileBytes file, int64_t length, Slicer slicer)
      : ValueReader(std::move(file)), length_(length), slicer_(std::move(slicer)) {}

  rt::HostValue whole() override { return slicer_(0, length_); }

  Survey survey() const override {
    const int64_t itemBytes = std::ssize(file().bytes) / std::max<int64_t>(length_, 1);
    Survey survey{length_, slicer_(0, std::min(length_, kSampledBytes / (itemBytes + 1) + 1))};
    const auto* last = std::get_if<rt::HostColumn>(&survey.sample.back());
    survey.inPlace = file().mapped && last && file().mapped->holds(last->data);
    return survey;
  }

  int64_t count() override { return length_; }
  int64_t ready(int64_t items, size_t) override { return std::min(items, length_ - taken_); }

  rt::HostValue take(int64_t items) override {
    sweep_.reach(static_cast<size_t>(share() * static_cast<double>(file().bytes.size())));
    taken_ += items;
    return slicer_(taken_ - items, taken_);
  }

  double share() const override {
    return length_ == 0 ? 1 : static_cast<double>(taken_) / static_cast<double>(length_);
  }

 private:
  int64_t length_;
  Slicer slicer_;
  int64_t taken_ = 0;
  Sweep sweep_{file().mapped};
};

class MemoryReader final : public SliceReader {
 public:
  MemoryReader(const rt::Type& type, rt::HostValue value, int64_t length)
      : SliceReader({}, length, [this](int64_t begin, int64_t end) { return slice(type_, value_, begin, end); }),
        type_(type),
        value_(std::move(value)) {}

  rt::HostValue whole() override { return value_; }
  Survey survey() const override { return {lengthOf(value_), value_}; }

 private:
  const rt::Type& type_;
  rt::HostValue value_;
};

}  // namespace

std::optional<Piece> ValueReader::nextPiece() {
  const int64_t items = ready(kItemsInPiece, SIZE_MAX);
  if (items == 0) return std::nullopt;
  return Piece{take(items), share()};
}

std::unique_ptr<ValueReader> readBySlices(FileBytes file, int64_t length, Slicer slicer) {
  return std::make_unique<SliceReader>(std::move(file), length, std::move(slicer));
}

std::unique_ptr<ValueReader> readFromMemory(const rt::Type& type, rt::HostValue value) {
  const int64_t length = Layout(type).isArray() ? lengthOf(value) : 0;
  return std::make_unique<MemoryReader>(type, std::move(value), length);
}

}  // namespace pipec::data
