#include "runtime/cuda/Movers.h"

#include <algorithm>
#include <array>
#include <bit>

namespace pipec::rt::cuda {
namespace {

enum : uint32_t { kCopy, kPut, kCheck };

constexpr int64_t kThreads = 256;  // The PTX has this number too.
constexpr size_t kWordsPerPut = 8;
constexpr uint32_t kPutThreads = kWordsPerPut * sizeof(Word);

// Each takes one of the structs of Transfers.h, field for field.
constexpr char kPtx[] = R"(
.version 6.3
.target sm_75
.address_size 64

// A thread moves an item, in pieces of the size that follows the struct.
.visible .entry pipe_copy(.param .align 8 .b8 job[80]) {
  .reg .pred %done, %more, %is1, %is2, %is4, %is8, %several;
  .reg .u64 %to, %toStride, %from, %count, %fromStride, %bytes, %piece, %i, %step, %source, %target, %end, %bits;
  .reg .u64 %all, %toRowStride, %fromRowStride, %row, %column;
  ld.param.u64 %to, [job];
  ld.param.u64 %toStride, [job + 8];
  ld.param.u64 %from, [job + 16];
  ld.param.u64 %count, [job + 24];
  ld.param.u64 %fromStride, [job + 32];
  ld.param.u64 %bytes, [job + 40];
  ld.param.u64 %all, [job + 48];
  ld.param.u64 %toRowStride, [job + 56];
  ld.param.u64 %fromRowStride, [job + 64];
  ld.param.u64 %piece, [job + 72];
  setp.gt.u64 %several, %all, 1;
  mul.lo.u64 %all, %all, %count;
  mov.u64 %row, 0;
  setp.eq.u64 %is1, %piece, 1;
  setp.eq.u64 %is2, %piece, 2;
  setp.eq.u64 %is4, %piece, 4;
  setp.eq.u64 %is8, %piece, 8;
  cvt.u64.u32 %i, %ctaid.x;
  cvt.u64.u32 %step, %tid.x;
  mad.lo.u64 %i, %i, 256, %step;
  cvt.u64.u32 %step, %nctaid.x;
  mul.lo.u64 %step, %step, 256;
item:
  setp.ge.u64 %done, %i, %all;
  @%done ret;
  @%several div.u64 %row, %i, %count;
  mul.lo.u64 %column, %row, %count;
  sub.u64 %column, %i, %column;
  mad.lo.u64 %source, %column, %fromStride, %from;
  mad.lo.u64 %source, %row, %fromRowStride, %source;
  mad.lo.u64 %target, %column, %toStride, %to;
  mad.lo.u64 %target, %row, %toRowStride, %target;
  add.u64 %end, %source, %bytes;
part:
  @%is1 ld.u8 %bits, [%source];
  @%is1 st.u8 [%target], %bits;
  @%is2 ld.u16 %bits, [%source];
  @%is2 st.u16 [%target], %bits;
  @%is4 ld.u32 %bits, [%source];
  @%is4 st.u32 [%target], %bits;
  @%is8 ld.u64 %bits, [%source];
  @%is8 st.u64 [%target], %bits;
  add.u64 %source, %source, %piece;
  add.u64 %target, %target, %piece;
  setp.ne.u64 %more, %source, %end;
  @%more bra part;
  add.u64 %i, %i, %step;
  bra item;
}

// Eight threads to each of eight words, a byte each.
.visible .entry pipe_put(.param .align 8 .b8 jobs[256]) {
  .reg .pred %done, %stored;
  .reg .u32 %thread, %number, %shift;
  .reg .u64 %job, %byte, %to, %bytes, %from, %word;
  mov.u32 %thread, %tid.x;
  shr.u32 %number, %thread, 3;
  and.b32 %shift, %thread, 7;
  cvt.u64.u32 %byte, %shift;
  mov.u64 %job, jobs;
  mad.wide.u32 %job, %number, 32, %job;
  ld.param.u64 %to, [%job];
  ld.param.u64 %bytes, [%job + 8];
  ld.param.u64 %from, [%job + 16];
  ld.param.u64 %word, [%job + 24];
  setp.ge.u64 %done, %byte, %bytes;
  @%done ret;
  setp.ne.u64 %stored, %from, 0;
  @%stored ld.u64 %word, [%from];
  shl.b32 %shift, %shift, 3;
  shr.u64 %word, %word, %shift;
  add.u64 %to, %to, %byte;
  st.u8 [%to], %word;
  ret;
}

.visible .entry pipe_check(.param .align 8 .b8 job[64]) {
  .reg .pred %done, %wide, %copies, %first, %bad, %late;
  .reg .u64 %to, %from, %count, %stride, %bytes, %frame, %input, %i, %step, %at, %earlier;
  .reg .s64 %limit, %offset, %before, %clamped;
  ld.param.u64 %to, [job];
  ld.param.u64 %from, [job + 8];
  ld.param.u64 %count, [job + 16];
  ld.param.u64 %stride, [job + 24];
  ld.param.u64 %bytes, [job + 32];
  ld.param.s64 %limit, [job + 40];
  ld.param.u64 %frame, [job + 48];
  ld.param.u64 %input, [job + 56];
  setp.eq.u64 %wide, %bytes, 8;
  setp.ne.u64 %copies, %to, 0;
  cvt.u64.u32 %i, %ctaid.x;
  cvt.u64.u32 %step, %tid.x;
  mad.lo.u64 %i, %i, 256, %step;
  cvt.u64.u32 %step, %nctaid.x;
  mul.lo.u64 %step, %step, 256;
item:
  setp.ge.u64 %done, %i, %count;
  @%done ret;
  mad.lo.u64 %at, %i, %stride, %from;
  @%wide ld.s64 %offset, [%at];
  @!%wide ld.s32 %offset, [%at];
  setp.eq.u64 %first, %i, 0;
  @!%first sub.u64 %at, %at, %stride;
  @%wide ld.s64 %before, [%at];
  @!%wide ld.s32 %before, [%at];
  max.s64 %clamped, %offset, 0;
  min.s64 %clamped, %clamped, %limit;
  mad.lo.u64 %at, %i, 8, %to;
  @%copies st.s64 [%at], %clamped;
  setp.ne.s64 %bad, %offset, %clamped;
  setp.lt.or.s64 %bad, %offset, %before, %bad;
  @!%bad bra next;
  atom.cas.b64 %earlier, [%frame], 0, 0xffffffffffffffff;
  setp.ne.u64 %late, %earlier, 0;
  @%late bra next;
  st.u64 [%frame + 8], %input;
  st.u64 [%frame + 16], %i;
  st.s64 [%frame + 24], %offset;
  st.s64 [%frame + 32], %limit;
next:
  add.u64 %i, %i, %step;
  bra item;
}
)";

template <size_t Words, typename Job>
std::array<Word, Words> asWords(const Job& job) {
  return std::bit_cast<std::array<Word, Words>>(job);
}

}  // namespace

Movers::Movers(const GpuContext& context)
    : code_(context, kPtx,
            std::array{Kernel{"pipe_copy", kThreads, 0, 0}, Kernel{"pipe_put", kPutThreads, 0, 0},
                       Kernel{"pipe_check", kThreads, 0, 0}}) {}

// The driver's own 2-D copy may refuse a stride that it did not choose.
void Movers::copy(const ColumnCopy& copy, Stream stream) const {
  struct Job {
    ColumnCopy copy;
    Word pieceBytes;
  };
  const Word all = copy.to | copy.toStride | copy.from.address | copy.from.stride | copy.itemBytes | copy.toRowStride |
                   copy.fromRowStride | sizeof(Word);
  launchOver(kCopy, copy.rows * copy.from.count, asWords<10>(Job{copy, Word{1} << std::countr_zero(all)}), stream);
}

void Movers::put(std::span<const WordCopy> words, Stream stream) const {
  for (size_t first = 0; first < words.size(); first += kWordsPerPut) {
    std::array<WordCopy, kWordsPerPut> jobs{};
    std::copy_n(&words[first], std::min(kWordsPerPut, words.size() - first), jobs.begin());
    code_.launch(kPut, {1, kPutThreads}, asWords<32>(jobs), stream);
  }
}

void Movers::check(const OffsetsCheck& check, Stream stream) const {
  launchOver(kCheck, check.from.count, asWords<8>(check), stream);
}

void Movers::launchOver(uint32_t kernel, int64_t items, std::span<const Word> arguments, Stream stream) const {
  code_.launch(kernel, {std::min(items / kThreads + 1, code_.residency(kernel)), kThreads}, arguments, stream);
}

}  // namespace pipec::rt::cuda
