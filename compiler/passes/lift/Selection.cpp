#include "compiler/passes/lift/Selection.h"

#include "compiler/ir/Monoid.h"
#include "compiler/ir/RowPass.h"
#include "compiler/ir/Tuning.h"
#include "compiler/passes/Views.h"

namespace pipec::passes::lift {
namespace {

using namespace ir;

/// Of counts and of positions that are stored, since no row that a team selects from is longer.
constexpr Scalar kCount = Scalar::U32;
constexpr int64_t kCountBytes = 4, kKeyBytes = 8;

class WithoutChecks : public ViewReader {
 public:
  using ViewReader::ViewReader;

 protected:
  Values rewrite(const Stmt& stmt) override { return stmt.is<Check>() ? Values{} : ViewReader::rewrite(stmt); }
};

Term binsFor(Term keys) { return min(max(keys, tuning::kFewestBins), tuning::kMostBins); }

/// How many bits an unsigned number needs, as an `i64`.
Term bitsOf(Term number) {
  const Term zeros = number.like(number.b->compute(Op::LeadingZeros, {number})).to(Scalar::I64);
  return zeros.like(8 * bytesOf(number.type())) - zeros;
}

}  // namespace

Heaps::Heaps(Term leaders, Term longest) : leaders(min(max(leaders, 0), tuning::kMostHeaps)) {
  const Term wanted = min(max(this->leaders * tuning::kHeapsPerLeader, longest / tuning::kItemsPerHeap),
                          max(this->leaders * tuning::kMostHeapsPerLeader, tuning::kEnoughHeaps));
  count = min(groupsOf(max(wanted, 1), tuning::kFewestHeaps) * tuning::kFewestHeaps, tuning::kMostHeaps);
  const Term areLarge = atMost(count * (int64_t{1} << (2 * tuning::kDealtShift)), longest);
  shift = choose(areLarge, count.like(tuning::kDealtShift), 0);
  room = (this->leaders * 2) + tuning::kFewestBins;
  pays =
      below(leaders, tuning::kMostHeaps) & atMost(this->leaders * this->leaders / tuning::kMostPairsPerItem, longest);
}

Selection::Selection(Builder& builder, Sort sort, Pass::Sharing sharing)
    : b_(builder),
      sort_(std::move(sort)),
      sharing_(sharing),
      length_{&builder, sort_.length},
      yes_{&builder, builder.boolean(true)} {}

Term Selection::bytesForPlace(Term longest) { return (binsFor(longest) * kCountBytes) + kBufferAlignment; }

Term Selection::bytesForLeaders(const Heaps& heaps) {
  return ((heaps.count + heaps.room) * (kKeyBytes + kCountBytes)) + (heaps.leaders * kCountBytes) +
         bytesForPlace(heaps.count) + (3 * kBufferAlignment);
}

std::vector<Term> Selection::share(Value length, const std::function<Values(Term)>& fill) const {
  const Region body = b_.overPositions([&](Value position) { return fill({&b_, position}); });
  std::vector<Term> results;
  for (const Value result : b_.emit(Pass{length, body, sharing_})) results.push_back({&b_, result});
  return results;
}

Values Selection::itemAt(Value position) const {
  const Region read = b_.overPositions([&](Value index) {
    ViewReader reader(b_);
    Values fields;
    for (const Value column : sort_.columns) fields.push_back(reader.read(column, index));
    return fields;
  });
  return WithoutChecks(b_).apply(read, {position});
}

Term Selection::keyOf(const Values& item) const {
  const Term key{&b_, ir::apply(b_, sort_.order, item)[0]};
  return bytesOf(key.type()) < kKeyBytes ? key.to(Scalar::U32) : key;
}

Term Selection::checkedKeyAt(Value position) const {
  ViewReader reader(b_);
  Values fields;
  for (const Value column : sort_.columns) fields.push_back(reader.read(column, position));
  return keyOf(fields);
}

Term Selection::total(Op op, Term item) const { return {&b_, combineBy(b_, op, item).total[0]}; }

/// Into slots that start as zero, which must be the operation's identity.
Value Selection::accumulate(Op op, Value slots, Value index, Term item, Value guard) const {
  const Type type{item.type()};
  const Region region = b_.operatorRegion({type, type}, [&](const Values& x) { return Values{b_.compute(op, x)}; });
  const Value zeros = b_.module().zero(Type::buffer(type.scalar));
  return b_.emit(Accumulate{Algebra::Exact, {zeros}, slots, {item.like(0)}, index, {item}, guard, region})[0];
}

Selection::Band Selection::bandOf(const Values& values) const {
  return {{&b_, values[0]}, {&b_, values[1]}, {&b_, values[2]}, {&b_, values[3]}};
}

/// Of keys that all exist.
Selection::Band Selection::spanOf(const Keys& keys) const {
  const std::vector<Term> ends = share(keys.count, [&](Term index) {
    const Term key = keys.at(index).key;
    return Values{total(Op::Min, key), total(Op::Max, key)};
  });
  const Term count = keys.count.to(kCount);
  return {ends[0], ends[1], count.like(0), count};
}

Selection::Band Selection::narrowOnce(const Keys& keys, const Band& band, Term place, Term bins) const {
  const Term shift = max(bitsOf(band.high - band.low) + 1 - bitsOf(bins.to(kCount)), 0);
  const Term counts = share(keys.count, [&](Term index) {
    const Entry entry = keys.at(index);
    const Term bin = ((entry.key - band.low) >> shift).to(Scalar::I64);
    return Values{accumulate(Op::Add, bins, bin, band.count.like(1), band.holds(entry))};
  })[0];
  const std::vector<Term> found = share(bins, [&](Term bin) {
    const Term count{&b_, b_.at(counts, bin)};
    const Term before = band.skipped + combineBy(b_, Op::Add, count).before[0];
    const Term isHit = below(place - before, count);
    return Values{total(Op::Max, choose(isHit, bin.to(kCount), 0)), total(Op::Max, choose(isHit, before, 0)),
                  total(Op::Max, choose(isHit, count, 0))};
  });
  const Term low = band.low + (found[0].to(band.low.type()) << shift);
  return {low, low + min(band.high - low, (low.like(1) << shift) - 1), found[1], found[2]};
}

/// Narrows a band that holds the place, until it is narrow enough or all its keys are equal.
Selection::Band Selection::narrow(const Keys& keys, const Band& band, Term place, Term bins,
                                  const std::function<Term(const Band&)>& isTooWide) const {
  const auto goesOn = [&](const Band& now) { return below(now.low, now.high) & isTooWide(now); };
  const auto rounds = [&] {
    const Region round = b_.region(b_.module().typesOf(band.values()), [&](const Values& state) {
      const Band next = narrowOnce(keys, bandOf(state), place, bins);
      return join({goesOn(next)}, next.values());
    });
    return b_.emit(Loop{band.values(), round});
  };
  return bandOf(b_.branch(goesOn(band), rounds, [&] { return band.values(); }));
}

Term Selection::positionOf(Value place) const {
  const Keys keys{length_, [&](Term index) { return Entry{checkedKeyAt(index), yes_}; }};
  const Keys again{length_, [&](Term index) { return Entry{keyOf(itemAt(index)), yes_}; }};
  const Term wanted = length_.like(place).to(kCount);
  const Band band = narrow(again, spanOf(keys), wanted, binsFor(length_),
                           [](const Band& now) { return below(now.count.like(1), now.count); });
  // Equal keys keep their order.
  const Term position = share(length_, [&](Term index) {
    const Term isInside = band.holds(again.at(index));
    const Term before = band.skipped + combineBy(b_, Op::Add, isInside.to(kCount)).before[0];
    return Values{total(Op::Max, choose(isInside & equal(before, wanted), index.to(kCount), 0))};
  })[0];
  return position.to(Scalar::I64);
}

Term Selection::positionAfter(Term position) const {
  const auto precedes = [](Term key, Term index, Term otherKey, Term otherIndex) {
    return below(key, otherKey) | (equal(key, otherKey) & below(index, otherIndex));
  };
  const Term key = keyOf(itemAt(position));
  const Term own = position.to(kCount);
  const Values nothing{key.like(-1), own.like(-1)};
  const Term next = share(length_, [&](Term index) {
    const Term other = keyOf(itemAt(index));
    const Region least = b_.operatorRegion(b_.module().typesOf(join(nothing, nothing)), [&](const Values& x) {
      const Term keepsLeft = precedes({&b_, x[0]}, {&b_, x[1]}, {&b_, x[2]}, {&b_, x[3]});
      return b_.select(keepsLeft, Values{x[0], x[1]}, Values{x[2], x[3]});
    });
    const Term follows = precedes(key, own, other, index.to(kCount));
    return Values{b_.emit(Combine{Algebra::Exact, nothing, {other, index.to(kCount)}, follows, least}).back()};
  })[0];
  return next.to(Scalar::I64);
}

/// The least key of each heap, or the greatest there can be for an empty one.
Selection::Keys Selection::topsOf(const Heaps& heaps) const {
  const Term lanes = heaps.count << heaps.shift;
  const Term wholeLayers = length_ / lanes;
  const Term tops = share(min(lanes, length_), [&](Term lane) {
    const Term layers = wholeLayers + below(lane, length_ - (wholeLayers * lanes)).to(Scalar::I64);
    const Term top = lane.like(
        b_.pass(layers, [&](Value layer) { return Values{total(Op::Min, checkedKeyAt((lanes * layer) + lane))}; })[0]);
    return Values{accumulate(Op::Max, heaps.count, lane >> heaps.shift, ~top, yes_)};
  })[0];
  return {heaps.count, [this, tops](Term heap) { return Entry{~tops.like(b_.at(tops, heap)), yes_}; }};
}

/// The keys up to the bound, among the items of the heaps that have any. They keep the order of the row.
Selection::Keys Selection::bestHeaps(const Heaps& heaps, const Keys& tops, Term bound,
                                     std::function<Term(Term)>& positionOf) const {
  const std::vector<Term> best = share(tops.count, [&](Term heap) {
    const Term isBest = atMost(tops.at(heap).key, bound);
    const States counted = count(b_, isBest);
    return Values{b_.emit(Store{counted.before[0], heap.to(kCount), isBest})[0], counted.total[0]};
  });
  const Term lanes = heaps.count << heaps.shift;
  const Term inLayer = best[1] << heaps.shift;
  positionOf = [=, this](Term index) {
    const Term layer = (index.to(kCount) / inLayer.to(kCount)).to(Scalar::I64);
    const Term lane = index - (layer * inLayer);
    const Term heap = lane.like(b_.at(best[0], lane >> heaps.shift)).to(Scalar::I64);
    return (layer * lanes) + (heap << heaps.shift) + (lane & ((lane.like(1) << heaps.shift) - 1));
  };
  return {inLayer * groupsOf(length_, lanes), [=, this](Term index) {
            const Term key = keyOf(itemAt(positionOf(index)));
            return Entry{key, below(positionOf(index), length_) & atMost(key, bound)};
          }};
}

/// The positions in the order of their keys, as many as there are slots.
Value Selection::ranked(Value keys, Value positions, Term count, Value slots) const {
  return share(count, [&](Term own) {
    const Term key{&b_, b_.at(keys, own)};
    const Term rank = own.like(b_.pass(count, [&](Value index) {
      const Term other{&b_, b_.at(keys, index)};
      const Term precedes = below(other, key) | (equal(other, key) & below(own.like(index).to(kCount), own.to(kCount)));
      return Values{total(Op::Add, precedes.to(kCount))};
    })[0]);
    return b_.emit(Store{.index = rank.to(Scalar::I64), .item = b_.at(positions, own), .guard = yes_, .slots = slots});
  })[0];
}

Value Selection::leaders(const Heaps& heaps) const {
  const Term wanted = min(heaps.leaders, length_);
  const Term last = (wanted - 1).to(kCount);
  const Term bins = binsFor(heaps.count);
  const auto hasOver = [](Term most) {
    return [most = most.to(kCount)](const Band& now) { return below(most, now.skipped + now.count); };
  };
  const Keys tops = topsOf(heaps);
  const Band span = spanOf(tops);
  const Term bound = narrow(tops, span, last, bins, hasOver(wanted + (wanted / tuning::kHeapsPerLeader))).high;

  std::function<Term(Term)> positionOf;
  const Keys keys = bestHeaps(heaps, tops, bound, positionOf);
  const Term found =
      share(keys.count, [&](Term index) { return Values{total(Op::Add, keys.at(index).exists.to(kCount))}; })[0];
  const Band band = narrow(keys, {span.low, bound, span.skipped, found}, last, bins, hasOver(heaps.room));
  // If the band is still too full, its keys are equal, and those that find no room are the last.
  const std::vector<Term> kept = share(keys.count, [&](Term index) {
    const Entry entry = keys.at(index);
    const Term isBelow = entry.exists & below(entry.key, band.low);
    const Term isInside = band.holds(entry);
    const auto before = [&](Term flag) { return flag.like(combineBy(b_, Op::Add, flag.to(kCount)).before[0]); };
    const Term place = choose(isBelow, before(isBelow), band.skipped + before(isInside)).to(Scalar::I64);
    const auto store = [&](Value item) {
      return b_.emit(Store{.index = place, .item = item, .guard = isBelow | isInside, .slots = heaps.room})[0];
    };
    return Values{store(entry.key), store(positionOf(index).to(kCount))};
  });
  const Value order =
      ranked(kept[0], kept[1], min((band.skipped + band.count).to(Scalar::I64), heaps.room), heaps.leaders);
  return b_.map(wanted, [&](Value place) { return Values{b_.cast(Scalar::I64, b_.at(order, place))}; })[0];
}

}  // namespace pipec::passes::lift
