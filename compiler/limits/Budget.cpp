#include "compiler/limits/Budget.h"

#include <utility>

namespace pipec::limits {
namespace {

thread_local Budget* current = nullptr;

}  // namespace

Budget::Budget(int64_t steps, std::function<void()> refuse)
    : refuse_(std::move(refuse)),
      outer_(std::exchange(current, this)),
      leftOfOuter_(std::exchange(left, steps * cost::kStep)) {}

Budget::~Budget() {
  current = outer_;
  left = leftOfOuter_;
}

void Budget::runOut() {
  left = kUnlimited;  // Handling the refusal takes work too.
  if (current) current->refuse_();
}

}  // namespace pipec::limits
