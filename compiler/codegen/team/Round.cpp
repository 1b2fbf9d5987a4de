#include "compiler/codegen/team/Round.h"

#include <algorithm>

namespace pipec::codegen {
namespace {

constexpr Scalar kOffset = Scalar::U32;

Scalar unsignedOf(int bytes) { return bytes == 1 ? Scalar::U8 : Scalar::U16; }

int itemsPerWord(Scalar item, int run) {
  return bytesOf(item) < kRegisterBytes && run * bytesOf(item) >= kRegisterBytes ? kRegisterBytes / bytesOf(item) : 1;
}

/// A row that does not fill a round is spread over all the warps.
Value stripesOfPart(GpuEmitter& k, const Team& team, const RoundShape& shape) {
  if (shape.stripes == 1) return k.u32(1);
  return select(team.parts() > 1, min(groupsOf(team.usualItems(), shape.run), shape.stripes), shape.stripes);
}

}  // namespace

Round::Round(GpuEmitter& k, const Team& team, const RoundShape& shape, Value length, Value active)
    : k_(k),
      team_(team),
      shape_(shape),
      takesTurns_(shape.keepsRuns || shape.run == 1 ? k.boolean(false) : (length & (shape.run - 1)) != 0),
      stripe_(team.lanes() * shape.run),
      part_(stripe_ * stripesOfPart(k, team, shape)),
      first_(ownStart()),
      left_(select(active, length, 0) - first_.get()),
      count_(countNow()) {}

void Round::advance() const {
  first_.set(first_.get() + roundItems());
  left_.set(left_.get() - roundItems());
  count_.set(countNow());
}

Value Round::reach() const { return min(max(left_.get(), 0), (part_ - laneStart()).to(Scalar::I64)).to(kOffset); }

Value Round::countNow() const {
  if (shape_.items() == 1) return (left_.get() > 0).to(kOffset);
  const Value reach = this->reach();
  const Value inRuns =
      (((reach >> team_.laneBits()) / shape_.run) * shape_.run) + min(reach & (stripe_ - 1), shape_.run);
  return select(takesTurns_, (reach + team_.lanes() - 1) >> team_.laneBits(), inRuns);
}

Value Round::offsetOf(Value item) const { return (item / shape_.run * stripe_) + (item % shape_.run * itemStep()); }

// The optimiser would otherwise keep every offset in a register for the whole kernel.
Value Round::offsetOfStripe(int stripe) const { return stripe == 0 ? k_.u32(0) : k_.opaque(stripe_) * stripe; }

Values Round::offsetsInStripe(int stripe) const {
  Values offsets{offsetOfStripe(stripe)};
  while (std::ssize(offsets) < shape().run) offsets.push_back(offsets.back() + itemStep());
  return offsets;
}

Strand::Strand(GpuEmitter& k, const Evaluator& row, const Stream& stream, const Round& round)
    : k_(k),
      round_(round),
      item_(row.module().scalarOf(stream.buffer)),
      step_(stream.step),
      run_(round.shape().run),
      bytes_(bytesOf(item_)),
      perWord_(itemsPerWord(item_, run_)),
      access_(row.column(stream.buffer).isWritten ? Access::Plain
              : stream.once                       ? Access::Once
                                                  : Access::Constant) {
  const Column& column = row.column(stream.buffer);
  const Value index = stream.indexAt(row, round.first()) + stream.lowestOffset();
  const Value stride = column.stride.value_or(k.i64(bytes_));
  stride_ = stride * step_;
  first_ = column.items.as(Scalar::U8) + (index * stride);

  const auto isInside = [&](Value offset) {
    return isWithin(index + (offset.to(Scalar::I64) * step_), column.capacity);
  };
  const Value areInside = (round.count() == 0) | (isInside(k.u32(0)) & isInside(round.reach() - 1));
  const Var present(((k.i64(1) << round.count().to(Scalar::I64)) - 1).to(Scalar::U32));
  k.rarely(!areInside, [&] {
    plainLoop(round.count(), [&](Value item) {
      present.set(present.get() ^ ((!isInside(round.offsetOf(item))).to(Scalar::U32) << item));
    });
  });
  present_ = present.get();
  isDense_ = areInside & (stride == bytes_);
  const Value isAligned = runAt(0).address() % std::min<int64_t>(int64_t{run_} * bytes_, kVectorBytes) == 0;
  isWhole_ = run_ == 1 ? k.boolean(false) : isDense_ & !round.takesTurns() & (round.count() % run_ == 0) & isAligned;
}

/// Its lowest address.
Pointer Strand::runAt(int stripe) const {
  return first_.as(item_) + ((round_.offsetOfStripe(stripe).to(Scalar::I64) * step_) - (step_ > 0 ? 0 : run_ - 1));
}

Value Strand::isSteady() const {
  return run_ == 1 ? k_.boolean(false) : isDense_ & round_.takesTurns() & round_.isWholeWarp();
}

void Strand::forEachItem(int stripe, bool isSteady, const std::function<void(Value, Pointer)>& visit) const {
  Pointer place = first_;
  if (!isSteady) place = first_ + (round_.offsetOfStripe(stripe).to(Scalar::I64) * stride_);
  for (int item = stripe * run_; item < (stripe + 1) * run_; ++item) {
    if (isSteady) {
      visit(round_.count() > item, first_.as(item_) + (item * step_ * kWarpSize));
    } else {
      visit(has(item), place.as(item_));
      place = place + (round_.itemStep().to(Scalar::I64) * stride_);
    }
  }
}

Values Strand::loadRun(int stripe) const {
  const Pointer run = runAt(stripe).as(perWord_ > 1 ? Scalar::U32 : item_);
  const int words = run_ / perWord_;
  const int atOnce = std::min<int>(words, kVectorBytes / bytesOf(run.item));
  const auto load = [&] {
    Values loaded;
    for (int first = 0; first < words; first += atOnce) loaded = join(loaded, k_.load(run + first, atOnce, access_));
    return loaded;
  };
  return k_.choose(round_.count() > int64_t{stripe} * run_, load,
                   [&] { return Values(words, k_.constant(run.item, 0)); });
}

Values Strand::loadSingly(int firstStripe, int stripes, bool isSteady) const {
  Values items;
  for (int stripe = firstStripe; stripe < firstStripe + stripes; ++stripe) {
    forEachItem(stripe, isSteady, [&](Value isInside, Pointer item) {
      const Pointer bits = perWord_ > 1 ? item.as(unsignedOf(bytes_)) : item;
      items.push_back(k_.choose(
          isInside, [&] { return k_.load(bits, 1, access_); }, [&] { return Values{k_.constant(bits.item, 0)}; })[0]);
    });
    if (step_ < 0) std::reverse(items.end() - run_, items.end());
  }
  if (perWord_ == 1) return items;
  // Packing waits for a load, so it comes after the last.
  Values words(items.size() / perWord_, k_.u32(0));
  for (int i = 0; i < std::ssize(items); ++i)
    words[i / perWord_] = words[i / perWord_] | (items[i].to(Scalar::U32) << (int64_t{8} * bytes_ * (i % perWord_)));
  return words;
}

Values Strand::load(int firstStripe, int stripes) const {
  const auto inRuns = [&] {
    Values words;
    for (int stripe = firstStripe; stripe < firstStripe + stripes; ++stripe) words = join(words, loadRun(stripe));
    return words;
  };
  const auto singly = [&](bool isSteady) { return [=, this] { return loadSingly(firstStripe, stripes, isSteady); }; };
  return k_.choose(isWhole_, inRuns, [&] { return k_.choose(isSteady(), singly(true), singly(false)); });
}

Value unpack(const ir::Module& module, const Stream& stream, const RoundShape& shape, const Values& words, int item) {
  const Scalar type = module.scalarOf(stream.buffer);
  const int perWord = itemsPerWord(type, shape.run);
  const int place = stream.step > 0 ? item : item ^ (shape.run - 1);
  if (perWord == 1) return words[place];
  const Value bits =
      (words[place / perWord] >> (int64_t{8} * bytesOf(type) * (place % perWord))).to(unsignedOf(bytesOf(type)));
  return type == Scalar::Bool ? bits != 0 : bits.as(type);
}

void Strand::store(int stripe, const Values& items) const {
  const auto asRun = [&] {
    Values run = items;
    if (step_ < 0) std::ranges::reverse(run);
    const int atOnce = std::min<int>(run_, kVectorBytes / bytes_);
    const Pointer place = runAt(stripe);
    for (int first = 0; first < run_; first += atOnce)
      k_.store(place + first, Values(&run[first], &run[first] + atOnce));
  };
  const auto singly = [&](bool isSteady) {
    auto next = items.begin();
    forEachItem(stripe, isSteady, [&](Value isInside, Pointer place) {
      const Value item = *next++;
      k_.when(isInside, [&] { k_.store(place, item); });
    });
  };
  k_.branch(
      isWhole_, [&] { k_.when(round_.count() > int64_t{stripe} * run_, asRun); },
      [&] { k_.branch(isSteady(), [&] { singly(true); }, [&] { singly(false); }); });
}

}  // namespace pipec::codegen
