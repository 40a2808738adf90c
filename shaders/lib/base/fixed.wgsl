// 64-bit integers as (low, high), and the fixed-point pieces of `src/exact/fixed.rs`.

alias Wide = vec2<u32>;

fn wide_add(a: Wide, b: Wide) -> Wide {
    let low = a.x + b.x;
    return Wide(low, a.y + b.y + u32(low < a.x));
}

fn wide_subtract(a: Wide, b: Wide) -> Wide {
    return Wide(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn wide_less(a: Wide, b: Wide) -> bool {
    return select(a.y < b.y, a.x < b.x, a.y == b.y);
}

fn wide_multiply(a: u32, b: u32) -> Wide {
    let first = (a >> 16u) * (b & 0xFFFFu) + (((a & 0xFFFFu) * (b & 0xFFFFu)) >> 16u);
    let second = (a & 0xFFFFu) * (b >> 16u) + (first & 0xFFFFu);
    return Wide(a * b, (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u));
}

// For a shift from 0 to 63.
fn wide_shift_right(value: Wide, shift: u32) -> Wide {
    let near = select(value, Wide(value.y, 0u), shift >= 32u);
    let part = shift % 32u;
    return Wide((near.x >> part) | ((near.y << 1u) << (31u - part)), near.y >> part);
}

fn times_fraction(value: i32, fraction: u32) -> i32 {
    let high = value >> 12u;
    let fraction_high = i32(fraction >> 12u);
    let middle = high * i32(fraction & 0xFFFu) + (value & 0xFFF) * fraction_high;
    return high * fraction_high + (middle >> 12u);
}

fn log_ratio(fraction: u32) -> i32 {
    var sum = LOG_RATIO[0];
#unroll i 7
    sum = times_fraction(sum, fraction) + LOG_RATIO[i + 1u];
#endunroll
    return sum;
}

fn negative_log2(value: u32) -> u32 {
    let zeros = countLeadingZeros(value);
    let gap = ~(value << zeros) >> 7u;
    return (zeros << 24u) + (u32(times_fraction(log_ratio(gap), gap)) >> 4u);
}

fn divide_up(value: u32, divisor: u32) -> u32 {
    return (value + divisor - 1u) / divisor;
}
