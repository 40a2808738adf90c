// Every subgroup operation that the kernels use. Call them in workgroup-uniform control flow.
//
// `thread` numbers invocations subgroup by subgroup, since Vulkan promises no relation between
// lanes and `local_invocation_index`. A quad is four threads from a multiple of four.

#if EMULATED_LANES
#import workgroup/subgroup_emulated
#else
#import workgroup/subgroup_native
#endif

var<private> thread: u32;
var<private> lane: u32;
var<private> lanes: u32;
var<private> subgroup: u32;
var<private> subgroups: u32;

// The sum of the values of earlier threads, and of all.
struct Scan {
    before: u32,
    total: u32,
}
