// The rounds of merges for rows that no tile holds. We cut the positions into windows of a tile's size. At most two
// pieces of such rows start in one, and they belong to the rows of its first and last items, so no list is needed.
#include "compiler/codegen/sort/MergeTile.h"
#include "compiler/codegen/sort/RowSorts.h"

namespace pipec::codegen {
namespace {

constexpr int64_t kTasksPerWindow = 2;
/// A task's words: its row, its piece's start, and where the left run stands at the piece's start and end.
constexpr int64_t kTaskWords = 4;
constexpr int64_t kNoRow = -1;

struct Round {
  GpuEmitter& k;
  const SortScope& scope;
  RowPieces pieces;
  TileShape shape;
  Value width;
  Pointer tasks;

  Pointer task(Value number) const { return tasks + (number * kTaskWords); }
};

void describeTask(const Round& round, Value number) {
  const RowPieces& pieces = round.pieces;
  const Value window = number / kTasksPerWindow * round.shape.items();
  const Value isFirst = number % kTasksPerWindow == 0;
  const Value probe = select(isFirst, window, min(window + round.shape.items(), round.scope.length) - 1);
  const Value row = pieces.lastRowWhere([&](Value other) { return pieces.startOf(other) <= probe; });
  const Piece piece = pieces.pieceAt(row, pieces.boundaryFrom(row, window));
  round.k.when((piece.length > 0) & (piece.rowLength() > round.width) & (isFirst | (piece.rowStart > window)), [&] {
    const Order order = round.scope.order.inRow(row);
    const InputItems from = InputItems::dense(pieces.holderOf(piece, round.width));
    const Runs runs = piece.runs(round.width);
    const auto leftAt = [&](Value at) { return findLeft(order, [&](Value i) { return from.get(i); }, runs, at); };
    round.k.store(round.task(number), {row, piece.start});
    round.k.store(round.task(number) + 2, {leftAt(piece.start), leftAt(piece.end())});
  });
}

/// A search is a long chain of loads, which a whole merging block would have to wait for.
void emitTasks(const Round& round) {
  GpuEmitter& k = round.k;
  const Value number = (k.block() * k.threads()) + k.thread().to(Scalar::I64);
  k.when(number < groupsOf(round.scope.length, round.shape.items()) * kTasksPerWindow, [&] {
    k.store(round.task(number), k.i64(kNoRow));
    k.when(!round.pieces.runHasFailed(), [&] { describeTask(round, number); });
  });
}

void emitMerge(const Round& round) {
  GpuEmitter& k = round.k;
  const Values place = k.load(round.task(k.block()), 2, Access::Constant);
  const Values lefts = k.load(round.task(k.block()) + 2, 2, Access::Constant);
  k.when(place[0] != kNoRow, [&] {
    const Piece piece = round.pieces.pieceAt(place[0], place[1]);
    const Order order = round.scope.order.inRow(piece.row);
    const MergeTile tile(k, order, round.shape, piece.length);
    tile.loadMerged(RunSources::in(round.pieces.holderOf(piece, round.width)), piece.runs(round.width), piece.start,
                    lefts[0], lefts[1]);
    tile.store(round.pieces.holderOf(piece, round.width * 2) + piece.start);
  });
}

}  // namespace

void planGpuRowMerges(const RowPlan& plan, GpuMachine machine, TileShape tile) {
  const SortJob& job = plan.job;
  plan.forEachRound([&](rt::Register width) {
    const rt::Register tasks =
        job.out.compute(rt::Arithmetic::Mul, {job.out.groups(job.bound, tile.items()), kTasksPerWindow});
    const rt::Buffer words = job.allocateWords(job.out.compute(rt::Arithmetic::Mul, {tasks, kTaskWords}), false);
    const auto launch = [&](const std::string& role, int64_t threads, rt::Operand blocks, void (*emit)(const Round&)) {
      SortCall call(job, role);
      const RowArguments rows(call, plan);
      const plan::Argument runItems = call.pass(width);
      const plan::Argument address = call.addressOf(words);
      call.generate({machine, threads}, [&](GpuEmitter& k, const SortScope& scope) {
        emit({k, scope, {scope, rows}, tile, scope[runItems], scope.words(address).as(Scalar::I64)});
      });
      call.launch(blocks);
    };
    launch("split_rows", kWarpSize, job.out.groups(tasks, kWarpSize), emitTasks);
    launch("merge_rows", tile.threads, tasks, emitMerge);
  });
}

}  // namespace pipec::codegen
