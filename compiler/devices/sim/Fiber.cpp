// Boost.Context does the switching, except on x86-64. Its switch hands the suspended state to the fiber that resumes,
// so it cannot be a tail call, and the return that follows is always mispredicted: 27 ns a switch against 10 here, on
// a 2 GHz Skylake server.
#include "compiler/devices/sim/Fiber.h"

#if defined(__x86_64__) && defined(__ELF__) && !defined(PIPEC_PORTABLE_FIBERS)

namespace pipec::host::sim {

// A suspended fiber is its stack pointer, above which lie the registers that a callee must preserve and the address to
// resume at. `to` stays in the first argument's register, where a new fiber's entry expects it.
asm(R"(
  .pushsection .text
  .globl pipecSwitchFiber
  .type pipecSwitchFiber, @function
  .p2align 5
pipecSwitchFiber:
  pushq %rbp
  pushq %rbx
  pushq %r12
  pushq %r13
  pushq %r14
  pushq %r15
  movq %rsp, (%rsi)
  movq (%rdi), %rsp
  popq %r15
  popq %r14
  popq %r13
  popq %r12
  popq %rbx
  popq %rbp
  movl %edx, %eax
  popq %rcx
  jmpq *%rcx
  .size pipecSwitchFiber, . - pipecSwitchFiber
  .popsection
)");

void Fiber::start(std::span<std::byte> stack, Entry entry) {
  struct FirstFrame {
    uint64_t registers[6];
    Entry resumeAt;
    void* returnAddress;
  };
  auto* frame = reinterpret_cast<FirstFrame*>(stack.last(sizeof(FirstFrame)).data());
  frame->resumeAt = entry;
  frame->returnAddress = nullptr;  // Ends a debugger's backtrace.
  suspended = frame;
}

}  // namespace pipec::host::sim

#else

#include <boost/context/detail/fcontext.hpp>

namespace pipec::host::sim {
namespace {

namespace context = boost::context::detail;

struct Handover {
  Fiber* from;
  uint32_t value;
};

struct Birth {
  Fiber* fiber;
  Fiber::Entry entry;
};

uint32_t accept(context::transfer_t transfer) {
  const auto& handover = *static_cast<Handover*>(transfer.data);
  handover.from->suspended = transfer.fctx;
  return handover.value;
}

void awaitFirstSwitch(context::transfer_t transfer) {
  Birth birth = *static_cast<Birth*>(transfer.data);
  accept(context::jump_fcontext(transfer.fctx, nullptr));
  birth.entry(*birth.fiber);
}

}  // namespace

void Fiber::start(std::span<std::byte> stack, Entry entry) {
  Birth birth{this, entry};
  context::fcontext_t fresh = context::make_fcontext(stack.data() + stack.size(), stack.size(), awaitFirstSwitch);
  suspended = context::jump_fcontext(fresh, &birth).fctx;
}

uint32_t pipecSwitchFiber(Fiber* to, Fiber* from, uint32_t value) {
  Handover handover{from, value};
  return accept(context::jump_fcontext(to->suspended, &handover));
}

}  // namespace pipec::host::sim

#endif
