// Bounds on a token's level: its score plus its noise, as a float, less LEVEL_OFFSET. They take
// only the high half of its word, and so one call of Threefry for eight tokens.
//
// Noise is LEVEL_OFFSET − log2(−ln(1 − u)), which is at most LEVEL_OFFSET − log2(u).

#import sample/gumbel

const LEVEL_OFFSET = 5.4712336;

// It takes u from the middle of what the half allows, which is the end of a mantissa under 128.
fn rough_level(scale: f32, logit: f32, high_half: u32) -> f32 {
    return logit * scale - log2(bitcast<f32>(0x43000000u | high_half) - (128.0 - 0x1p-17f));
}

// How far a level may lie above the rough one: u is at least two thirds of that, or 2⁻³³.
fn level_doubt(is_zero_half: bool) -> f32 {
    return select(0.585, 16.0, is_zero_half);
}

fn has_zero_half(halves: vec4<u32>) -> bool {
    let borrows = (halves - 0x00010001u) & ~halves;
    return ((borrows.x | borrows.y | borrows.z | borrows.w) & 0x80008000u) != 0u;
}
