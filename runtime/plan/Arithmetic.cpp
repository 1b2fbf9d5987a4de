#include <algorithm>

#include "runtime/plan/Plan.h"

namespace pipec::rt {
namespace {

int64_t floorDivide(int64_t a, int64_t b) {
  if (b == 0) return 0;
  // Dividing the lowest number by -1 would trap.
  if (b == -1) return static_cast<int64_t>(-static_cast<Word>(a));
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

}  // namespace

Word apply(Arithmetic op, Word a, Word b, Word c) {
  auto signedA = static_cast<int64_t>(a);
  auto signedB = static_cast<int64_t>(b);
  switch (op) {
    case Arithmetic::Move: return a;
    case Arithmetic::Add: return a + b;
    case Arithmetic::Sub: return a - b;
    case Arithmetic::Mul: return a * b;
    case Arithmetic::Div: return floorDivide(signedA, signedB);
    case Arithmetic::Mod: return b == 0 ? 0 : a - b * floorDivide(signedA, signedB);
    case Arithmetic::UDiv: return b == 0 ? 0 : a / b;
    case Arithmetic::Min: return std::min(signedA, signedB);
    case Arithmetic::Max: return std::max(signedA, signedB);
    case Arithmetic::And: return a & b;
    case Arithmetic::Or: return a | b;
    case Arithmetic::Xor: return a ^ b;
    case Arithmetic::Eq: return a == b;
    case Arithmetic::Lt: return signedA < signedB;
    case Arithmetic::ULt: return a < b;
    case Arithmetic::Select: break;
  }
  return a != 0 ? b : c;
}

}  // namespace pipec::rt
