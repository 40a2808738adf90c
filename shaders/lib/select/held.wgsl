// Radix selection among keys that the threads hold in registers.

#import select/radix_select

// Only the first few may be in use.
alias Held = array<u32, 8>;

// The window of the held keys above `lowest`.
fn held_window(held: Held, used: u32, lowest: u32) -> Window {
    var ends = vec2(lowest + 1u, 0u);
#unroll i 8
    if (i < used) {
        ends = max(ends, vec2(held[i], select(0u, ~held[i], held[i] > lowest)));
    }
#endunroll
    ends = workgroup_max_pair(ends);
    return window_of(min(~ends.y, ends.x), ends.x, 0u, 0u);
}

// A cut that passes from k to about `enough` of the held keys in a window.
fn cut_held(whole: Window, held: Held, used: u32, k: u32, enough: u32) -> Cut {
    var window = whole;
    loop {
#unroll i 8
        if (i < used) {
            tally(window, held[i], 1u);
        }
#endunroll
        window = narrow_by_bins(window, k);
        continuing {
            break if is_narrow(window, enough);
        }
    }
    return cut_of(window, k, enough);
}
