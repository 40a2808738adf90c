//! Kernels for a device with only four storage bindings, as under wgpu's downlevel limits.
//!
//! Three roles stay where they are. The others are copied into one buffer before a pass, and back
//! after it. That buffer starts with a word for each role, which says where the role's copy begins.

use crate::kernel::binding::{Binding, PACKED_BINDING};
use crate::kernel::role::View;
use crate::kernel::{Family, Role};

/// The bindings that every kernel fits without packing.
pub(crate) const USUAL_BINDINGS: u32 = 8;

/// Copies a role in or out, given its range, the packed buffer, and where its copy begins and how many words it has.
///
/// A range is bound from the aligned byte below it, where another role may end. So a written role has
/// a second copy as it was, and only the words that differ from that go back.
pub(crate) const COPIER: &str = "
struct Job { start: u32, words: u32, is_written: u32, goes_back: u32 }
@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage, read_write> range: array<u32>;
@group(0) @binding(2) var<storage, read_write> copies: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var word = id.x; word < job.words; word += 256u * groups.x) {
        let at = job.start + word;
        if (job.goes_back == 0u) {
            copies[at] = range[word];
            copies[at + job.is_written * job.words] = range[word];
        } else if (copies[at] != copies[at + job.words]) {
            range[word] = copies[at];
        }
    }
}";

impl Family {
    /// The largest roles stay, and those that take atomics. Families that share a pass agree on each
    /// role that both use.
    pub fn packs(self, role: Role) -> bool {
        use Role::*;
        let in_place = match self {
            Self::TopK | Self::Winners => [Logits, Scratch, Values],
            Self::Paged => [Logits, Scratch, Status],
            Self::Head => [Weights, Hidden, Output],
            Self::Markov => [Weights, Scratch, Slots],
            Self::Attention => [Kv, Scratch, Output],
            _ => [Logits, Scratch, Slots],
        };
        !in_place.contains(&role)
    }
}

/// Turns each use of these bindings' arrays into one of the packed buffer.
pub(super) fn rewrite(mut wgsl: String, bindings: &[Binding]) -> String {
    let is_atomic = bindings.iter().any(|binding| binding.view == View::Atomics);
    let load = |place: &str| match is_atomic {
        true => format!("atomicLoad(&copies[{place}])"),
        false => format!("copies[{place}]"),
    };
    let element = if is_atomic { View::Atomics } else { View::Words }.element();
    let mut declarations = format!(
        "@group(0) @binding({PACKED_BINDING}) var<storage, read_write> copies: array<{element}>;\n"
    );
    for &Binding { role, view, .. } in bindings {
        let (name, start) = (role.name(), load(&format!("{}u", role as u32)));
        let (own, words) = match view {
            View::Atomics => ("u32", load(&format!("{start} + at"))),
            View::Quads | View::FloatQuads => {
                let words = [0, 1, 2, 3].map(|word| load(&format!("{start} + 4u * at + {word}u")));
                (view.element(), format!("vec4({})", words.join(", ")))
            }
            _ => (view.element(), load(&format!("{start} + at"))),
        };
        declarations +=
            &format!("fn copy_of_{name}(at: u32) -> {own} {{ return bitcast<{own}>({words}); }}\n");
        wgsl = replace_elements(&wgsl, name, |index, is_read| match is_read {
            true => format!("copy_of_{name}({index})"),
            false => format!("copies[{start} + ({index})]"),
        });
    }
    declarations + &wgsl
}

/// Replaces each `array[index]`. One that is assigned to, or whose address is taken, is no read.
fn replace_elements(wgsl: &str, array: &str, replace: impl Fn(&str, bool) -> String) -> String {
    let (opening, mut done, mut rest) = (format!("{array}["), String::new(), wgsl);
    while let Some((before, inside)) = rest.split_once(&opening) {
        done += before;
        if before.ends_with(|last: char| last.is_alphanumeric() || "_.".contains(last)) {
            (done, rest) = (done + &opening, inside);
            continue;
        }
        let mut depth = 1;
        let end = inside.find(|next| {
            depth += i32::from(next == '[') - i32::from(next == ']');
            depth == 0
        });
        let (index, after) = inside.split_at(end.expect("a test composes every kernel"));
        rest = &after[1..];
        let is_assigned = rest.starts_with(" =") && !rest.starts_with(" ==");
        done += &replace(index, !is_assigned && !before.ends_with("(&"));
    }
    done + rest
}
