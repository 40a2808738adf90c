// A histogram in workgroup memory.

const BINS = THREADS;

var<workgroup> bins: array<atomic<u32>, BINS>;

// The shift that spreads the offsets 0 to `width` over the bins.
fn bin_shift(width: u32) -> u32 {
    return max(32u - countLeadingZeros(width), firstTrailingBit(BINS)) - firstTrailingBit(BINS);
}
