// f32 arithmetic on bits, so that no driver can fuse, flush or approximate it. Operands are
// finite. Results round to nearest even, keep subnormals, and saturate at the largest finite value.

#import base/fixed

const FLOAT_SIGN = 0x80000000u;
const FLOAT_INFINITY = 0x7F800000u;
const FLOAT_ONE = 0x3F800000u;

// A magnitude, as mantissa × 2^(exponent − 150).
struct Unpacked {
    mantissa: u32,
    exponent: i32,
}

fn is_finite(value: u32) -> bool {
    return (value & ~FLOAT_SIGN) < FLOAT_INFINITY;
}

fn is_zero(value: u32) -> bool {
    return (value & ~FLOAT_SIGN) == 0u;
}

fn is_positive_and_finite(value: u32) -> bool {
    return value - 1u < FLOAT_INFINITY - 1u;
}

// Above 0, and at most 1.
fn is_probability(value: u32) -> bool {
    return value - 1u < FLOAT_ONE;
}

fn unpack(value: u32) -> Unpacked {
    let magnitude = value & ~FLOAT_SIGN;
    let exponent = max(magnitude >> 23u, 1u);
    return Unpacked(magnitude - ((exponent - 1u) << 23u), i32(exponent));
}

// With bit 23 set, unless the value is zero.
fn unpack_normal(value: u32) -> Unpacked {
    let unpacked = unpack(value);
    let shift = countLeadingZeros(unpacked.mantissa) - 8u;
    return Unpacked(unpacked.mantissa << shift, unpacked.exponent - i32(shift));
}

// The last bit stays set if any that was shifted out was.
fn shift_sticky(value: u32, distance: i32) -> u32 {
    let shift = u32(clamp(distance, 0, 31));
    return (value >> shift) | u32((value >> shift) << shift != value);
}

// Rounds mantissa × 2^(exponent − 157), for a mantissa under 2³¹.
fn pack(sign: u32, mantissa: u32, exponent: i32) -> u32 {
    let zeros = countLeadingZeros(mantissa) - 1u;
    let biased = exponent - i32(zeros);
    let aligned = shift_sticky(mantissa << zeros, 1 - biased);
    let rounded = (aligned + 63u + ((aligned >> 7u) & 1u)) >> 7u;
    let magnitude = (u32(clamp(biased, 1, 255) - 1) << 23u) + rounded;
    return sign | select(min(magnitude, FLOAT_INFINITY - 1u), 0u, mantissa == 0u);
}

fn float_add(a: u32, b: u32) -> u32 {
    let ordered = select(vec2(a, b), vec2(b, a), a << 1u < b << 1u);
    let larger = unpack(ordered.x);
    let smaller = unpack(ordered.y);
    let part = shift_sticky(smaller.mantissa << 6u, larger.exponent - smaller.exponent);
    let sum = (larger.mantissa << 6u) + select(part, 0u - part, (a ^ b) >= FLOAT_SIGN);
    return pack(select(ordered.x, a & b, sum == 0u) & FLOAT_SIGN, sum, larger.exponent + 1);
}

fn float_subtract(a: u32, b: u32) -> u32 {
    return float_add(a, b ^ FLOAT_SIGN);
}

fn float_multiply(a: u32, b: u32) -> u32 {
    let x = unpack_normal(a);
    let y = unpack_normal(b);
    let product = wide_multiply(x.mantissa << 8u, y.mantissa << 7u);
    let mantissa = product.y | u32(product.x != 0u);
    return pack((a ^ b) & FLOAT_SIGN, mantissa, x.exponent + y.exponent - 126);
}

// The quotient with 28 fraction bits, and the remainder, seven bits at a time. Both are under 2²⁵.
fn long_divide(dividend: u32, divisor: u32) -> vec2<u32> {
    var remainder = dividend;
    var quotient = 0u;
#unroll step 4
    let digit = (remainder << 7u) / divisor;
    remainder = (remainder << 7u) - digit * divisor;
    quotient = (quotient << 7u) + digit;
#endunroll
    return vec2(quotient, remainder);
}

// The divisor is not zero.
fn float_divide(a: u32, b: u32) -> u32 {
    let x = unpack_normal(a);
    let y = unpack_normal(b);
    let divided = long_divide(x.mantissa, y.mantissa | 0x800000u);
    let mantissa = divided.x | u32(divided.y != 0u);
    return pack((a ^ b) & FLOAT_SIGN, mantissa, x.exponent - y.exponent + 129);
}
