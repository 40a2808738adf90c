// Reading blocks that are only 2-byte aligned. Places count two bytes. Each word that is read
// holds a byte that was asked for.

@group(0) @binding(1) var<storage, INPUT_ACCESS> weights: array<u32>;

// The two bytes at each place, with anything above them.
fn load_half(at: vec4<u32>) -> vec4<u32> {
    return gather(at / 2u) >> (at % 2u * 16u);
}

fn load_words(at: vec4<u32>) -> array<vec4<u32>, WORDS> {
    var words: array<vec4<u32>, WORDS>;
    let is_odd = at % 2u == vec4(1u);
    var low = gather(at / 2u);
#unroll i WORDS
    let high = gather(select(at / 2u + 1u, (at + 1u) / 2u, i + 1u == WORDS) + i);
    words[i] = select(low, (low >> vec4(16u)) | (high << vec4(16u)), is_odd);
    low = high;
#endunroll
    return words;
}

fn gather(at: vec4<u32>) -> vec4<u32> {
    return vec4(weights[at.x], weights[at.y], weights[at.z], weights[at.w]);
}
