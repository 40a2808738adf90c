// An octet as the sampler's survey reads it: the logits' own bits, at the top of their words, with
// −inf for NaN and padding. It needs only the best as a key, and the rest as floats. Making keys of
// them all and turning those back would take a third of its time.

#import load/row

const TOP_INFINITY = INFINITY_BITS << SPARE_BITS;
const TOP_MINUS_INFINITY = 0x80000000u | TOP_INFINITY;

struct Numbers {
    bits: Octet,
    had_nan: bool,
}

fn bits_of_keys(keys: vec4<u32>) -> vec4<u32> {
    let signed = (keys - SIGN_BIT) << vec4(SPARE_BITS);
    return bitcast<vec4<u32>>(abs(bitcast<vec4<i32>>(signed))) | (signed & vec4(0x80000000u));
}

fn numbers_of_bits(row: Row, octet: u32, given: Octet) -> Numbers {
    var bits = given;
    if (8u * octet + 8u > row.length) {
#unroll i 2
        let is_in_row = 8u * octet + 4u * i + vec4(0u, 1u, 2u, 3u) < vec4(row.length);
        bits[i] = select(vec4(TOP_MINUS_INFINITY), bits[i], is_in_row);
#endunroll
    }
    let has_nan = octet_max(Octet(bits[0] * 2u, bits[1] * 2u)) > 2u * TOP_INFINITY;
    if (has_nan) {
#unroll i 2
        bits[i] = select(bits[i], vec4(TOP_MINUS_INFINITY), bits[i] * 2u > vec4(2u * TOP_INFINITY));
#endunroll
    }
    return Numbers(bits, has_nan);
}

fn numbers_of_keys(row: Row, octet: u32, keys: Octet) -> Numbers {
    return numbers_of_bits(row, octet, Octet(bits_of_keys(keys[0]), bits_of_keys(keys[1])));
}

fn decode_numbers(row: Row, raw: RawOctet, octet: u32) -> Numbers {
    if (MASKED + ADJUSTED != 0u) {
        return numbers_of_keys(row, octet, decode_octet(row, raw, octet));
    }
    let bits = unpack_octet(raw);
    let shift = vec4(SPARE_BITS);
    return numbers_of_bits(row, octet, Octet(bits[0] << shift, bits[1] << shift));
}

// As integers, positive floats rise with their values, and negative ones fall.
fn best_key(numbers: Numbers) -> u32 {
    let four = max(bitcast<vec4<i32>>(numbers.bits[0]), bitcast<vec4<i32>>(numbers.bits[1]));
    let highest = max(max(four.x, four.y), max(four.z, four.w));
    let best = select(octet_min(numbers.bits), bitcast<u32>(highest), highest >= 0);
    return keys_of(vec4(best >> SPARE_BITS)).x;
}
