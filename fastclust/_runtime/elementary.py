"""Functions on vectors, good to a few units in the last place. LLVM has only scalar ones."""

import math
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from .jit import helper
from .simd import Vec, maximum, minimum, multiply_add, sqrt, where

_WHOLE = 2.0**52  # added to a number, this leaves its whole part in the low bits
_LN2_HIGH, _LN2_LOW = 0.693145751953125, 1.4286068203094173e-06  # high * exponent is exact
_ATANH = tuple(2 / k for k in range(21, 0, -2))
_EXP = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
_PI_LOW = 1.2246467991473532e-16  # what math.pi lacks
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(10, -1, -1))
_ARCSINE = tuple(math.comb(2 * k, k) / (4**k * (2 * k + 1)) for k in range(23, -1, -1))


def _on_bits(vector: Any, emit: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers = ir.VectorType(ir.IntType(64), vector.lanes)
        result = emit(builder, builder.bitcast(values[0], integers), integers)
        return builder.bitcast(result, values[0].type)

    return vector(vector), lower


@intrinsic
def _exponent_to_low_bits(_: Any, vector: Any) -> Any:
    return _on_bits(vector, lambda b, x, each: b.or_(b.lshr(x, each(52)), each(0x433 << 52)))


@intrinsic
def _low_bits_to_exponent(_: Any, vector: Any) -> Any:
    return _on_bits(vector, lambda b, x, each: b.shl(x, each(52)))


@intrinsic
def _rough_inverse_root(_: Any, vector: Any) -> Any:
    """Within 3.5%, by halving and negating the exponent (Lomont 2003; Robertson 2012)."""
    magic = 0x5FE6EB50C7B537A9
    return _on_bits(vector, lambda b, x, each: b.sub(each(magic), b.lshr(x, each(1))))


@helper
def _power_of_two(exponent: Vec) -> Vec:
    return _low_bits_to_exponent(exponent + (_WHOLE + 1023))


@helper
def _polynomial(coefficients: tuple[float, ...], x: Vec) -> Vec:
    value = x * coefficients[0] + coefficients[1]
    for k in range(2, len(coefficients)):
        value = multiply_add(value, x, coefficients[k])
    return value


@helper
def sqrt_by_products(x: Vec) -> Vec:
    """The root of 0 or of a normal number, without the processor's slow instruction for it."""
    inverse = _rough_inverse_root(x)
    root = x * inverse
    # Two corrections by the series of (1 + e) ** -0.5: to its cube, and then to its square.
    e = multiply_add(root, inverse, -1.0)
    factor = multiply_add(multiply_add(e, -5 / 16, 3 / 8), e * e, multiply_add(e, -1 / 2, 1.0))
    root = root * factor
    e = multiply_add(root, inverse * factor, -1.0)
    return multiply_add(multiply_add(e, 3 / 8, -1 / 2), root * e, root)


@helper
def log(x: Vec) -> Vec:
    """The logarithm of x, which is first raised to 1e-300 so that 0 * log(0) is 0."""
    x = maximum(x, 1e-300)
    exponent = _exponent_to_low_bits(x * math.sqrt(2.0)) - (_WHOLE + 1023)
    mantissa = x * _power_of_two(0.0 - exponent)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    return exponent * _LN2_HIGH + (s * _polynomial(_ATANH, s * s) + exponent * _LN2_LOW)


@helper
def exp(x: Vec) -> Vec:
    clipped = minimum(maximum(x, -708.0), 710.0)
    exponent = (clipped * (1 / math.log(2.0)) + 1.5 * _WHOLE) - 1.5 * _WHOLE
    rest = (clipped - exponent * _LN2_HIGH) - exponent * _LN2_LOW
    return where(x < -708.0, 0.0, _polynomial(_EXP, rest) * _power_of_two(exponent))


@helper
def squared_sine(x: Vec) -> Vec:
    """For x within a few turns."""
    turns = (x * (1 / math.pi) + 1.5 * _WHOLE) - 1.5 * _WHOLE
    rest = (x - turns * math.pi) - turns * _PI_LOW
    sine = rest * _polynomial(_SINE, rest * rest)
    return sine * sine


@helper
def arcsine(x: Vec) -> Vec:
    """For x from 0 to 1."""
    near = where(x > 0.5, sqrt(0.5 - 0.5 * x), x)  # by the half-angle formula
    angle = near * _polynomial(_ARCSINE, near * near)
    return where(x > 0.5, math.pi / 2 - 2.0 * angle, angle)
