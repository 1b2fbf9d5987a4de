#include "compiler/backend/Symbols.h"

#include <math.h>
#include <string.h>

#include <bit>
#include <cstdint>

#include "runtime/values/Type.h"

// The C++ compiler's support library has these, but no header for them.
extern "C" {
__int128_t __divti3(__int128_t, __int128_t);
__int128_t __modti3(__int128_t, __int128_t);
__uint128_t __udivti3(__uint128_t, __uint128_t);
__uint128_t __umodti3(__uint128_t, __uint128_t);
double __powidf2(double, int);
float __powisf2(float, int);
}

namespace pipec::backend {
namespace {

/// A 16-bit float travels in the low bits of a float register. Not every C++ compiler has a type for it.
using Narrow = float;

template <Scalar kType, typename Wide>
Narrow narrow(Wide value) {
  return std::bit_cast<Narrow>(static_cast<uint32_t>(encodeFloat(kType, value)));
}

template <Scalar kType, typename Wide>
Wide widen(Narrow value) {
  return static_cast<Wide>(decodeFloat(kType, std::bit_cast<uint32_t>(value) & 0xFFFF));
}

/// Follows every bf16 operation, so it is worth doing on the bits.
Narrow floatToBf16(float value) {
  constexpr uint32_t kQuietBit = 0x40;
  auto bits = std::bit_cast<uint32_t>(value);
  if (isnan(value)) return std::bit_cast<Narrow>(bits >> 16 | kQuietBit);
  uint32_t odd = bits >> 16 & 1;
  return std::bit_cast<Narrow>((bits + 0x7FFF + odd) >> 16);
}

}  // namespace

// The casts choose among the overloads that C++ adds.
#define PIPEC_MATH(name, ...) \
  {#name, static_cast<double (*)(__VA_ARGS__)>(::name)}, { #name "f", ::name##f }
#define PIPEC_UNARY(name) PIPEC_MATH(name, double)
#define PIPEC_BINARY(name) PIPEC_MATH(name, double, double)

std::span<const Symbol> librarySymbols() {
  // clang-format off
  static const Symbol kSymbols[] = {
      {"memcpy", ::memcpy}, {"memmove", ::memmove}, {"memset", ::memset}, {"memcmp", ::memcmp}, {"bcmp", ::memcmp},

      PIPEC_UNARY(exp), PIPEC_UNARY(exp2), PIPEC_UNARY(exp10), PIPEC_UNARY(expm1),
      PIPEC_UNARY(log), PIPEC_UNARY(log2), PIPEC_UNARY(log10), PIPEC_UNARY(log1p),
      PIPEC_UNARY(sin), PIPEC_UNARY(cos), PIPEC_UNARY(tan), {"sincos", ::sincos}, {"sincosf", ::sincosf},
      PIPEC_UNARY(asin), PIPEC_UNARY(acos), PIPEC_UNARY(atan), PIPEC_BINARY(atan2),
      PIPEC_UNARY(sinh), PIPEC_UNARY(cosh), PIPEC_UNARY(tanh), PIPEC_UNARY(erf), PIPEC_UNARY(erfc),
      PIPEC_UNARY(sqrt), PIPEC_UNARY(cbrt), PIPEC_BINARY(hypot), PIPEC_BINARY(pow), PIPEC_MATH(ldexp, double, int),
      PIPEC_UNARY(floor), PIPEC_UNARY(ceil), PIPEC_UNARY(trunc),
      PIPEC_UNARY(rint), PIPEC_UNARY(nearbyint), PIPEC_UNARY(round), PIPEC_UNARY(roundeven),
      PIPEC_UNARY(fabs), PIPEC_BINARY(copysign), PIPEC_BINARY(fmin), PIPEC_BINARY(fmax),
      PIPEC_BINARY(fmod), PIPEC_MATH(fma, double, double, double),

      {"__extendhfsf2", widen<Scalar::F16, float>}, {"__extendhfdf2", widen<Scalar::F16, double>},
      {"__truncsfhf2", narrow<Scalar::F16, float>}, {"__truncdfhf2", narrow<Scalar::F16, double>},
      {"__extendbfsf2", widen<Scalar::BF16, float>},
      {"__truncsfbf2", floatToBf16}, {"__truncdfbf2", narrow<Scalar::BF16, double>},

      {"__divti3", __divti3}, {"__modti3", __modti3}, {"__udivti3", __udivti3}, {"__umodti3", __umodti3},
      {"__powidf2", __powidf2}, {"__powisf2", __powisf2},
  };
  // clang-format on
  return kSymbols;
}

#undef PIPEC_BINARY
#undef PIPEC_UNARY
#undef PIPEC_MATH

}  // namespace pipec::backend
