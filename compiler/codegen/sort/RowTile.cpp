#include "compiler/codegen/sort/RowTile.h"

namespace pipec::codegen {
namespace {

constexpr int kBankBits = 5;

/// A gap after every 32 items keeps rows whose length is a power of two from all starting in one bank.
template <class Position>
Position withGaps(Position position) {
  return position + (position >> kBankBits);
}

/// Whether the items at `i` and `i + 1` must change places.
using Swaps = std::function<Value(int64_t i, const Values& left, const Values& right)>;

/// Odd-even transposition, which is stable, and needs only as many rounds as there are real items.
std::vector<Values> transpose(const std::vector<Values>& items, Value rounds, const Swaps& swaps) {
  Emitter& k = *rounds.k;
  const std::vector<Vars> cells(items.begin(), items.end());
  k.loop(k.constant(rounds.type, 0), rounds, 2, [&](Value) {
    for (const int64_t first : {0, 1}) {
      for (int64_t i = first; i + 1 < std::ssize(cells); i += 2) {
        const Values left = cells[i].get();
        const Values right = cells[i + 1].get();
        const Value swapped = swaps(i, left, right);
        cells[i].set(select(swapped, right, left));
        cells[i + 1].set(select(swapped, left, right));
      }
    }
  });
  std::vector<Values> sorted;
  for (const Vars& cell : cells) sorted.push_back(cell.get());
  return sorted;
}

}  // namespace

RowTile::RowTile(GpuEmitter& k, const Order& order, TileShape shape, const Seat& seat, const Reader& read)
    : k_(k),
      order_(order),
      shape_(shape),
      seat_(seat),
      thread_(k.thread().as(Scalar::I32)),
      skipped_((thread_ - seat.firstThread) * shape.itemsPerThread),
      real_(seat.length - skipped_),
      // A thread that merges past the end reads on.
      shared_(k.sharedTable(order.blank(), withGaps(shape.items()) + shape.itemsPerThread + 1)),
      seams_(k, order) {
  for (int64_t i = 0; i < shape.itemsPerThread; ++i) held_.emplace_back(order.blank());
  // Repeating the last item keeps branches from between the loads, so all are in flight at once.
  k.when(real_ > 0, [&] {
    for (int64_t i = 0; i < shape.itemsPerThread; ++i) held_[i].set(read(min(skipped_ + i, seat.length - 1)));
  });
}

std::vector<Values> RowTile::held() const {
  std::vector<Values> items;
  for (const Vars& item : held_) items.push_back(item.get());
  return items;
}

void RowTile::hold(const std::vector<Values>& items) const {
  for (size_t i = 0; i < items.size(); ++i) held_[i].set(items[i]);
}

void RowTile::sort(Value longest, bool merges) const {
  const Value rounds = min(longest, shape_.itemsPerThread);
  k_.when(real_ > 1, [&] { order_.isByKey() ? sortRunByKey(rounds) : sortRunByComparison(rounds); });
  if (!merges) return;
  const Var threadsPerRun(k_.constant(Scalar::I32, 1));
  k_.when(longest > shape_.itemsPerThread, [&] {
    k_.repeat([&] {
      merge(threadsPerRun.get());
      threadsPerRun.set(threadsPerRun.get() * 2);
      return threadsPerRun.get() * shape_.itemsPerThread < longest;
    });
  });
}

/// Keys are computed once, and move with their items. Those past the row's end get the greatest, and so stay there.
void RowTile::sortRunByKey(Value rounds) const {
  std::vector<Values> items = held();
  const size_t fields = items[0].size();
  const size_t keyField = order_.fieldThatIsKey().value_or(fields);
  for (int64_t i = 0; i < shape_.itemsPerThread; ++i) {
    const Value key = order_.key(items[i]);
    items[i].resize(std::max(fields, keyField + 1));
    items[i][keyField] = select(real_ > i, key, -1);
  }
  items = transpose(items, rounds,
                    [&](int64_t, const Values& left, const Values& right) { return right[keyField] < left[keyField]; });
  for (Values& item : items) item.resize(fields);
  hold(items);
}

void RowTile::sortRunByComparison(Value rounds) const {
  hold(transpose(held(), rounds, [&](int64_t i, const Values& left, const Values& right) {
    return order_.less(real_ > i + 1, right, left);
  }));
}

void RowTile::merge(Value threadsPerRun) const {
  const int64_t runItems = shape_.itemsPerThread;
  const Value own = thread_ * runItems;
  const Value row = seat_.firstThread * runItems;
  const Value first = row + (((thread_ - seat_.firstThread) & (threadsPerRun * -2)) * runItems);
  const Runs runs = Runs::at(first, threadsPerRun * runItems, row + seat_.length);
  const Value hasTwoRuns = (real_ > 0) & (runs.middle < runs.end);
  k_.when(hasTwoRuns, [&] {
    for (int64_t i = 0; i < runItems; ++i) shared_.set(own + i, held_[i].get());
  });
  k_.barrier();
  const Var reached(own);
  k_.when(hasTwoRuns, [&] {
    const Merger merger(order_, [&](Value position) { return shared_.get(position); }, runs, own);
    seams_.mark(merger);
    for (const Vars& item : held_) item.set(merger.next());
    reached.set(merger.left());
  });
  k_.barrier();
  k_.when(hasTwoRuns, [&] { seams_.check(runs, own + runItems, reached.get()); });
}

void RowTile::store(const FieldArrays& to, Value count) const {
  for (int64_t i = 0; i < shape_.itemsPerThread; ++i) {
    k_.when(real_ > i, [&] { shared_.set(withGaps(seat_.place + skipped_ + i), held_[i].get()); });
  }
  k_.barrier();
  const FieldArrays from = shared_ + withGaps(thread_);
  const FieldArrays out = to + thread_;
  for (int64_t first = 0; first < shape_.items(); first += shape_.threads) {
    const Values item = from.get(withGaps(first));
    k_.when(count - thread_ > first, [&] { out.set(first, item); });
  }
  seams_.report();
}

}  // namespace pipec::codegen
