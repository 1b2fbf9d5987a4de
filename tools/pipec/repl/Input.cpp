#include "tools/pipec/repl/Input.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

#include "compiler/devices/host/Interrupt.h"

namespace pipec::cli {
namespace {

constexpr int kPasteGapMs = 5;

/// The signal is let in only during the wait, or one that came just before it would go unnoticed.
bool waitUnlessInterrupted() {
  sigset_t interrupt;
  sigset_t usual;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  pthread_sigmask(SIG_BLOCK, &interrupt, &usual);
  pollfd input{STDIN_FILENO, POLLIN, 0};
  while (!host::interruptIsPending() && ppoll(&input, 1, nullptr, &usual) < 0) {
  }
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  return !host::interruptIsPending();
}

}  // namespace

std::optional<char> Input::take() {
  if (ahead().empty() && !(waitUnlessInterrupted() && read())) return std::nullopt;
  return buffer_[taken_++];
}

bool Input::readPasted() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, kPasteGapMs) > 0 && read();
}

bool Input::read() {
  std::array<char, 1 << 16> piece;
  const ssize_t size = ::read(STDIN_FILENO, piece.data(), piece.size());
  if (size <= 0) return false;
  buffer_.erase(0, std::exchange(taken_, 0));
  buffer_.append(piece.data(), size);
  return true;
}

}  // namespace pipec::cli
