// Reading blocks that are only 2-byte aligned. Places count two bytes.

// The words from `skipped` whole words after each place. It reads one word more, unless these may
// end the buffer.
fn load_words(at: vec4<u32>, skipped: u32, may_end: bool) -> array<vec4<u32>, WORDS> {
    var words: array<vec4<u32>, WORDS>;
    let first = at / 2u + skipped;
    var low = gather(first);
#unroll i WORDS
    let high = gather(first + i + select(vec4(1u), at % 2u, may_end && i + 1u == WORDS));
    words[i] = select(low, (low >> vec4(16u)) | (high << vec4(16u)), at % 2u == vec4(1u));
    low = high;
#endunroll
    return words;
}

// The two bytes there, with anything above them.
fn load_half(at: vec4<u32>, skipped: u32) -> vec4<u32> {
    return gather(at / 2u + skipped) >> (at % 2u * 16u);
}

fn gather(at: vec4<u32>) -> vec4<u32> {
    return vec4(weights[at.x], weights[at.y], weights[at.z], weights[at.w]);
}
