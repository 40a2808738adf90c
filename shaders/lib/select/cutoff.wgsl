// A prefix of a row's ranking, and an interval of it that passes over the row narrow to a token.

#import select/radix_select

// Keeps every key above `key`, and `key` itself before a column.
struct Cutoff {
    key: u32,
    end_column: u32,
}

const KEEP_ALL = Cutoff(KEY_WORST_INFINITY + 1u, NONE);

fn keeps(cutoff: Cutoff, key: u32, column: u32) -> bool {
    return key > cutoff.key - u32(column < cutoff.end_column);
}

fn stricter_cutoff(a: Cutoff, b: Cutoff) -> Cutoff {
    return Cutoff(max(a.key, b.key), min(end_at(a, b.key), end_at(b, a.key)));
}

// Below a higher key, a cutoff's column no longer matters.
fn end_at(cutoff: Cutoff, key: u32) -> u32 {
    return select(cutoff.end_column, NONE, cutoff.key < key);
}

// Tokens with keys from `low` to `high`, in columns from `first` to `last`. It is spread over the
// bins by key, and within one key by column.
struct Interval {
    low: u32,
    high: u32,
    first: u32,
    last: u32,
}

fn holds(interval: Interval, key: u32, column: u32) -> bool {
    return (interval.high - key <= interval.high - interval.low)
        & (column - interval.first <= interval.last - interval.first);
}

fn splits_by_key(interval: Interval) -> bool {
    return interval.low < interval.high;
}

fn interval_shift(interval: Interval) -> u32 {
    let columns = interval.last - interval.first;
    return bin_shift(select(columns, interval.high - interval.low, splits_by_key(interval)));
}

// For a token that the interval holds.
fn bin_of(interval: Interval, key: u32, column: u32) -> u32 {
    let offset = select(column - interval.first, interval.high - key, splits_by_key(interval));
    return offset >> interval_shift(interval);
}

fn part_of(interval: Interval, bin: u32) -> Interval {
    let offset = bin << interval_shift(interval);
    let extent = (1u << interval_shift(interval)) - 1u;
    var part = interval;
    if (splits_by_key(interval)) {
        part.high -= offset;
        part.low = part.high - min(part.high - interval.low, extent);
    } else {
        part.first += offset;
        part.last = min(interval.last, part.first + extent);
    }
    return part;
}

fn through_interval(interval: Interval) -> Cutoff {
    return Cutoff(interval.low, interval.last + 1u);
}
