// The logit scale and the soft cap: the twin of `src/exact/transform.rs`.

#import softmax/score

// 2⁻⁷
const LINEAR_BELOW = 0x3C000000u;

struct Transform {
    scale: u32,
    scale_first: bool,
    cap: u32,
    // 2 × log2(e) over the cap.
    over_cap: Scale,
}

fn open_transform(scale: u32, cap: u32, scale_first: bool) -> Transform {
    var own = UNIT_SCALE;
    if (!is_zero(cap)) {
        own = scale_of(cap);
    }
    return Transform(scale, scale_first, cap & ~FLOAT_SIGN, Scale(own.mantissa, own.shift - 1u));
}

fn soft_cap(transform: Transform, logit: u32) -> u32 {
    let size = logit & ~FLOAT_SIGN;
    let score = scaled_magnitude(transform.over_cap, size);
    let is_far = is_beyond_noise(transform.over_cap, size) | (score.y != 0u);
    let power = min(select(score.x, NONE, is_far), 31u << 24u);
    var sum = RISING_EXP2[0];
#unroll i 6
    sum = times_fraction(sum, power & 0xFFFFFFu) + RISING_EXP2[i + 1u];
#endunroll
    let rising = u32(sum) >> 5u;
    let one = 0x800000u >> (power >> 24u);
    let tanh = pack(0u, long_divide(rising - one, rising + one).x, 129);
    let seam = float_multiply(transform.cap, LINEAR_BELOW);
    let capped = (logit & FLOAT_SIGN) | max(float_multiply(transform.cap, tanh), seam);
    return select(capped, logit, size <= seam);
}

fn transformed(transform: Transform, logit: u32) -> u32 {
    let scales = transform.scale != FLOAT_ONE;
    var own = logit;
    if (scales & transform.scale_first) {
        own = float_multiply(own, transform.scale);
    }
    if (transform.cap != 0u) {
        own = soft_cap(transform, own);
    }
    if (scales & !transform.scale_first) {
        own = float_multiply(own, transform.scale);
    }
    return select(logit, own, is_finite(logit));
}
