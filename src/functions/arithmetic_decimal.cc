#include <algorithm>

#include "functions/arithmetic.h"
#include "functions/decimal.h"
#include "functions/row_kernel.h"

namespace skewproof::functions {
namespace {

using enum Arithmetic;

struct Digits {
  int precision;
  int scale;
};

// What the result needs, before it is cut to 38 digits.
Digits ResultDigits(Arithmetic op, const Type& left, const Type& right) {
  const int left_whole = left.precision() - left.scale();
  const int right_whole = right.precision() - right.scale();
  const int scale = std::max(left.scale(), right.scale());
  switch (op) {
    case kAdd:
    case kSubtract:
      return {std::max(left_whole, right_whole) + scale + 1, scale};
    case kMultiply:
      return {left.precision() + right.precision() + 1, left.scale() + right.scale()};
    case kDivide: {
      const int quotient_scale = std::max(6, left.scale() + right.precision() + 1);
      return {left_whole + right.scale() + quotient_scale, quotient_scale};
    }
    case kDiv:
      return {left_whole + right.scale(), 0};
    case kRemainder:
    case kPmod:
      return {std::min(left_whole, right_whole) + scale, scale};
  }
  SKEWPROOF_UNREACHABLE();
}

// For a sum, a difference or a product that the types show to fit.
template <class Left, class Right, class Out>
Kernel ExactKernel(Arithmetic op, const Type& left, const Type& right, const Type& result) {
  // Unsigned, since a NULL row may hold any number.
  using Bits = std::conditional_t<std::is_same_v<Out, int64_t>, uint64_t, UInt128>;
  const auto kernel = [](auto compute) {
    if constexpr (std::is_same_v<Out, int64_t>) {
      return VectorKernel(compute);
    } else {
      return RowKernel(compute);
    }
  };
  if (op == kMultiply) return kernel([](Left a, Right b) { return Out(Bits(a) * Bits(b)); });
  if (left.scale() == right.scale()) {
    if (op == kAdd) return kernel([](Left a, Right b) { return Out(Bits(a) + Bits(b)); });
    return kernel([](Left a, Right b) { return Out(Bits(a) - Bits(b)); });
  }
  const auto a_unit = Bits(PowerOfTen(result.scale() - left.scale()));
  const auto b_unit = Bits(PowerOfTen(result.scale() - right.scale()) * (op == kAdd ? 1 : -1));
  return kernel([=](Left a, Right b) { return Out(Bits(a) * a_unit + Bits(b) * b_unit); });
}

// For a quotient that the types show to fit, and so the dividend at its scale too.
template <class Left, class Right, class Out>
Kernel FittingQuotientKernel(const Type& left, const Type& right, const Type& result) {
  const auto unit = UInt128(PowerOfTen(result.scale() - left.scale() + right.scale()));
  return RowKernel([unit](Left a, Right b) -> Checked<Out> {
    if (b == 0) return Fault::kDivideByZero;
    return static_cast<Out>(DivideHalfUp<Int128>(Int128(UInt128(a) * unit), b));
  });
}

Checked<Int128> Compute(Arithmetic op, ScaledNumber left, ScaledNumber right, const Type& result) {
  constexpr Fault kTooLarge = Fault::kDecimalOverflow;
  if (op > kMultiply && right.unscaled == 0) {
    return op <= kDiv ? Fault::kDivideByZero : Fault::kRemainderByZero;
  }
  switch (op) {
    case kAdd:
      return {AddDecimals(left, right, result), kTooLarge};
    case kSubtract:
      return {AddDecimals(left, {-right.unscaled, right.scale}, result), kTooLarge};
    case kMultiply:
      return {MultiplyDecimals(left, right, result), kTooLarge};
    case kDivide:
      return {DivideScaled(left.unscaled, result.scale() - left.scale + right.scale, right.unscaled,
                           result.precision()),
              kTooLarge};
    case kDiv: {
      const auto [quotient, fits] = WholeQuotient(left, right);
      if (fits) return quotient;
      const int shift = std::max(right.scale - left.scale, 0);
      if (!DivideScaled(left.unscaled, shift, right.unscaled, Type::kMaxPrecision))
        return kTooLarge;
      return {quotient, Fault::kOverflow};
    }
    case kRemainder:
    case kPmod:
      return {DecimalRemainder(left, right, op == kPmod, result), kTooLarge};
  }
  SKEWPROOF_UNREACHABLE();
}

}  // namespace

BoundScalar BindDecimalArithmetic(Arithmetic op, const Type& left, const Type& right,
                                  bool divisor_may_be_zero) {
  const auto [precision, scale] = ResultDigits(op, left, right);
  const Type result = op == kDiv ? TypeId::kLong : AdjustedDecimal(precision, scale);
  const bool fits = precision <= (op == kDiv ? Type::kMaxInt64Precision : Type::kMaxPrecision);
  Kernel kernel = ForDecimal(left, [&]<class Left>(Tag<Left>) {
    return ForDecimal(right, [&]<class Right>(Tag<Right>) {
      return ForDecimal(result, [&]<class Out>(Tag<Out>) {
        if constexpr (sizeof(Out) >= std::max(sizeof(Left), sizeof(Right))) {
          if (fits && op <= kMultiply)
            return ExactKernel<Left, Right, Out>(op, left, right, result);
        }
        if (fits && op == kDivide)
          return FittingQuotientKernel<Left, Right, Out>(left, right, result);
        return RowKernel([=, a_scale = left.scale(), b_scale = right.scale()](Left a, Right b) {
          const Checked<Int128> computed = Compute(op, {a, a_scale}, {b, b_scale}, result);
          return Checked(static_cast<Out>(computed.value), computed.fault);
        });
      });
    });
  });
  // A pmod may be nearly as large as its divisor, which Spark's result type does not allow for.
  const bool can_fail = !fits || op == kPmod || (op > kMultiply && divisor_may_be_zero);
  return {{left, right},
          result,
          Raising(can_fail ? Raises::kUnderAnsi : Raises::kNever, std::move(kernel))};
}

}  // namespace skewproof::functions
