#include "compiler/codegen/sort/PieceSorter.h"

#include "compiler/codegen/sort/Digits.h"

namespace pipec::codegen {

void mergeStretch(const Order& order, const FieldArrays& from, const FieldArrays& to, const Runs& runs, Value first,
                  Value end) {
  mergeStretch(order, [&](Value position) { return from.get(min(position, runs.end - 1)); }, to, runs, first, end);
}

PieceSorter::PieceSorter(const Order& order, Value length, Reader read, FieldArrays home, FieldArrays scratch)
    : k_(*length.k),
      order_(order),
      length_(length),
      read_(std::move(read)),
      home_(std::move(home)),
      scratch_(std::move(scratch)),
      isHome_(k_.boolean(true)) {}

void PieceSorter::sort() const {
  k_.branch(
      order_.isByKey() ? length_ >= Tuning::kLeastItemsForDigits : k_.boolean(false), [&] { byDigits(); },
      [&] { byMerges(); });
  k_.when(!isHome_.get(), [&] { forEachItem([&](Value i) { home_.set(i, scratch_.get(i)); }); });
}

void PieceSorter::move(const std::function<void(const FieldArrays&, const FieldArrays&)>& body) const {
  body(current(), select(isHome_.get(), scratch_, home_));
  isHome_.set(!isHome_.get());
}

Value PieceSorter::insert(const FieldArrays& items, const Values& item, Value index,
                          const std::function<Value(Value)>& mayPass) const {
  const Var place(index);
  k_.when(mayPass(index), [&] {
    k_.repeat([&] {
      const Values earlier = items.get(place.get() - 1);
      const auto pass = [&] {
        items.set(place.get(), earlier);
        place.set(place.get() - 1);
        return Values{mayPass(place.get())};
      };
      return k_.choose(order_.less(k_.boolean(true), item, earlier), pass,
                       [&] { return Values{k_.boolean(false)}; })[0];
    });
  });
  items.set(place.get(), item);
  return place.get();
}

void PieceSorter::byMerges() const {
  const auto isInsideRun = [](Value place) { return (place & (Tuning::kInsertedRun - 1)) != 0; };
  forEachItem([&](Value index) { insert(home_, read_(index), index, isInsideRun); });
  const Var width(k_.i64(Tuning::kInsertedRun));
  k_.when(width.get() < length_, [&] {
    k_.repeat([&] {
      move([&](const FieldArrays& from, const FieldArrays& to) {
        k_.loop(k_.i64(0), length_, width.get() * 2, [&](Value first) {
          const Runs runs = Runs::at(first, width.get(), length_);
          mergeStretch(order_, from, to, runs, first, runs.end);
        });
      });
      width.set(width.get() * 2);
      return width.get() < length_;
    });
  });
}

/// A few more bits than tell the items' places apart leave few ties, unless the keys are clustered.
void PieceSorter::byDigits() const {
  const Value model = order_.key(read_(k_.i64(0)));
  const Var differences(k_.constant(model.type, 0));
  forEachItem([&](Value index) {
    const Values item = read_(index);
    home_.set(index, item);
    differences.set(differences.get() | (order_.key(item) ^ model));
  });
  const Var ordered(k_.i64(1));
  k_.repeat([&] {
    const Value next = ordered.get();
    ordered.set(next + (!order_.less(k_.boolean(true), home_.get(next), home_.get(next - 1))).to(Scalar::I64));
    return (ordered.get() > next) & (ordered.get() < length_);
  });
  k_.when(ordered.get() < length_, [&] {
    const Value low = trailingZeros(toWord(differences.get())).to(Scalar::U32);
    const Value high = bitWidth(toWord(differences.get()));
    const Value telling = (bitWidth(toWord(length_)) + (Tuning::kSpareSortBits + kDigitBits - 1)) & -kDigitBits;
    const Var first(select(high - low > telling + kDigitBits, high - telling, low));
    k_.repeat([&] {
      byBits(first.get(), high);
      const Value isSorted = k_.choose(
          first.get() == low, [&] { return Values{k_.boolean(true)}; }, [&] { return Values{byFewInsertions()}; })[0];
      first.set(low);
      return !isSorted;
    });
  });
}

void PieceSorter::byBits(Value low, Value high) const {
  const Pointer counts = k_.localArray(Scalar::I64, kBins);
  const Pointer places = k_.localArray(Scalar::I64, kBins);
  const auto forEachBin = [&](const std::function<void(Value)>& visit) { k_.loop(k_.i64(0), kBins, 1, visit); };
  const auto count = [&](Value key, Value shift) {
    const Pointer own = counts + binAt(key, shift);
    k_.store(own, k_.load(own) + 1);
  };
  forEachBin([&](Value bin) { k_.store(counts + bin, k_.i64(0)); });
  const FieldArrays items = current();
  forEachItem([&](Value index) { count(order_.key(items.get(index)), low); });
  k_.loop(low, high, kDigitBits, [&](Value shift) {
    const Var sum(k_.i64(0));
    forEachBin([&](Value bin) {
      k_.store(places + bin, sum.get());
      sum.set(sum.get() + k_.load(counts + bin));
      k_.store(counts + bin, k_.i64(0));
    });
    move([&](const FieldArrays& from, const FieldArrays& to) {
      const auto scatter = [&](bool countsNext) {
        forEachItem([&](Value index) {
          const Values item = from.get(index);
          const Value key = order_.key(item);
          const Pointer bin = places + binAt(key, shift);
          const Value place = k_.load(bin);
          k_.store(bin, place + 1);
          to.set(place, item);
          if (countsNext) count(key, shift + kDigitBits);
        });
      };
      k_.branch(shift + kDigitBits < high, [&] { scatter(true); }, [&] { scatter(false); });
    });
  });
}

Value PieceSorter::byFewInsertions() const {
  const FieldArrays items = current();
  const Var index(k_.i64(1)), allowance(length_ * Tuning::kMovesPerItem);
  k_.repeat([&] {
    const Values item = items.get(index.get());
    k_.rarely(order_.less(k_.boolean(true), item, items.get(index.get() - 1)), [&] {
      const Value place = insert(items, item, index.get(), [](Value at) { return at > 0; });
      allowance.set(allowance.get() - (index.get() - place));
    });
    index.set(index.get() + 1);
    return (index.get() < length_) & (allowance.get() > 0);
  });
  return index.get() == length_;
}

}  // namespace pipec::codegen
