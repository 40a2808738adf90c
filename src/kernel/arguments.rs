//! A native launch's arguments: pointers, params and constants.
//!
//! AMD's cards wait for each 64 bytes of them, which may lie in host memory. So a launch has only
//! what its family's kernels read, and fields that no family has together share a place.

use std::sync::LazyLock;

use super::Constant::{self, *};
use super::Family::{self, *};
use super::binding::Binding;
use super::{Kernel, Params, Role, params};
use crate::ElementType;

#[rustfmt::skip]
const EVERY: &[Family] = &[
    Gather, TopK, Sample, Transform, Drafts, Offer, Probe, Merge, Winners, Score, Head, Markov, Attention,
];
const ALL_BUT_GATHER: &[Family] = EVERY.split_at(1).1;
const ON_ROWS: &[Family] =
    &[TopK, Sample, Transform, Drafts, Offer, Score, Head, Markov, Attention];

/// What a kernel needs first comes first, as each line of its arguments is a miss in the cache.
const PARAMS: &[(&[Family], &str)] = &[
    (ON_ROWS, "stride"),
    (ALL_BUT_GATHER, "columns scratch_stride"),
    (ON_ROWS, "candidates_offset"),
    (EVERY, "first_row"),
    (&[TopK, Score, Head, Markov, Attention], "part_rows"),
    (&[Sample, Offer], "token_base"),
    (&[TopK, Sample, Offer, Probe], "bins_offset"),
    (&[TopK, Sample, Drafts, Merge, Winners], "wide_ids"),
    (&[TopK, Gather, Markov], "round"),
    (&[Sample, Gather, Drafts, Offer, Probe, Merge, Attention], "ring_capacity"),
    (&[TopK, Winners, Score], "k scale_mantissa scale_shift"),
    (&[TopK], "rows_per_sequence sequence_phase compression"),
    (&[TopK], "winners_in_scratch range_flags"),
    (&[Sample, Transform, Drafts, Offer, Probe, Merge], "slot_count"),
    (&[Sample, Gather, Transform, Drafts, Offer, Probe, Merge], "slot_words"),
    (&[Sample, Offer], "adjusted_bits_offset adjusted_keys_offset masks_at"),
    (&[Sample, Offer, Probe, Merge], "mask_count"),
    (&[Sample, Offer], "mask_words mask_stride"),
    (&[Sample, Gather, Drafts, Offer, Probe, Merge], "stop_capacity bias_capacity ring_offset"),
    (&[Sample, Drafts, Offer, Probe, Merge], "promised_top_k batch_rows most_best accepted_at"),
    (&[Sample, Drafts, Merge], "chains tokens_at statuses_at kept_at states_at log_probs_at"),
    (&[Sample, Drafts, Merge], "best_tokens_at best_logits_at best_log_probs_at"),
    (&[Sample, Drafts], "next_at"),
    (&[Offer, Probe, Merge, Winners], "agreed record_words"),
    (&[Offer, Winners], "shard_first shard_tokens"),
    (&[Offer], "vocabulary"),
    (&[Winners], "values_offset log_sum_exp_offset"),
    (&[Probe, Merge, Winners], "shards"),
    (&[Head, Markov, Attention], "width row_units output_at embedding_rows heads score_scale"),
    (&[Transform, Merge], "transformed_offset"),
    (&[Transform], "logit_rows logit_columns"),
    (&[Drafts], "paths_at"),
    (&[Score], "logit_scale soft_cap scale_first temperature"),
    (&[Markov], "given_token"),
    (&[Attention], "given_start given_count"),
    (&[TopK], "table_rows table_columns table_stride page_size page_count"),
    (&[Gather], "switches first_arrays last_arrays mapped_rows"),
    (&[Gather], "stride_0 stride_1 stride_2 stride_3 stride_4 stride_5"),
    (&[Gather], "shared_0 shared_1 shared_2 shared_3 shared_4 shared_5 shared_6 shared_7"),
    (&[Gather], "shared_8 shared_9 shared_10 shared_11 shared_12 shared_13 shared_14 shared_15"),
];

const CONSTANTS: &[(&[Family], &[Constant])] = &[
    (&[TopK, Sample, Offer, Score, Markov], &[TILE_VALUES]),
    (&[TopK], &[THREADS, CAPACITY, DIRECT_VALUES, BUCKETS, SAMPLES, ONE_TILE]),
    (&[TopK, Winners], &[SMALLEST]),
    (&[TopK], &[NOMINEES, ANY_ORDER, RANK_BY_COUNTING, RANK_BY_SORTING]),
    (&[Sample, Offer, Probe, Merge], &[HAS_FILTERS, COUNTS_KEPT, ADJUSTED, LOG_PROBS]),
    (&[Sample, Offer, Probe, Merge], &[MISSING_FLAGS, REMAPPED, TREES, SHARDED]),
    (&[Offer, Probe, Merge], &[MOST_OFFERS, WEIGHS]),
    (&[Sample], &[OCTETS, HAS_HISTOGRAM, REJECTS]),
    (&[Drafts, Gather, Attention], &[STRIPES]),
    (&[Head], &[WEIGHT_PLANES, HIDDEN_PLANES]),
];

/// The fields in one place, each with the families that read it.
pub(super) type Place<Field> = Vec<(Field, Vec<Family>)>;

/// The `Arguments` of `hip/lib/base/layout.h`. The element type comes before the constants.
pub(super) struct Layout {
    pub pointers: Vec<Place<Role>>,
    /// By their numbers among `params::FIELDS`.
    pub params: Vec<Place<usize>>,
    pub constants: Vec<Place<Constant>>,
}

pub(super) static LAYOUT: LazyLock<Layout> = LazyLock::new(|| {
    let has = |family, role| {
        let bindings = Binding::all(family, false).chain(Binding::all(family, true));
        bindings.into_iter().any(|binding| binding.role == role)
    };
    let families = || EVERY.iter().copied().chain([Paged]);
    let roles =
        Role::ALL.iter().map(|&role| (role, families().filter(|&own| has(own, role)).collect()));
    let number = |name| params::FIELDS.iter().position(|&known| known == name);
    let params = PARAMS.iter().flat_map(|&(families, names)| {
        let numbers = names.split(' ').map(|name| number(name).expect("a test names every field"));
        numbers.map(|field| (field, families.to_vec()))
    });
    let constants = CONSTANTS
        .iter()
        .flat_map(|&(families, all)| all.iter().map(|&constant| (constant, families.to_vec())));
    Layout { pointers: packed(roles), params: packed(params), constants: packed(constants) }
});

/// Each field takes the first place that none of its families uses yet.
fn packed<Field>(fields: impl Iterator<Item = (Field, Vec<Family>)>) -> Vec<Place<Field>> {
    let mut places: Vec<Place<Field>> = Vec::new();
    for (field, families) in fields {
        let is_free = |place: &&mut Place<Field>| {
            place.iter().flat_map(|(_, others)| others).all(|other| !families.contains(other))
        };
        match places.iter_mut().find(is_free) {
            Some(place) => place.push((field, families)),
            None => places.push(vec![(field, families)]),
        }
    }
    places
}

/// An absent role's address is 0.
pub(crate) fn arguments(
    kernel: &Kernel,
    element: ElementType,
    address: impl Fn(Role) -> u64,
    params: &Params,
) -> Vec<u64> {
    fn own<T: Copy>(places: &[Place<T>], family: Family) -> impl Iterator<Item = Option<T>> {
        let is_own = move |(_, families): &&(T, Vec<Family>)| families.contains(&family);
        places.iter().map(move |place| place.iter().find(is_own).map(|&(field, _)| field))
    }
    let family = kernel.id.family();
    let all: &[u32] = bytemuck::cast_slice(std::slice::from_ref(params));
    let params = own(&LAYOUT.params, family).map(|field| field.map_or(0, |number| all[number]));
    let constants =
        own(&LAYOUT.constants, family).map(|field| field.map_or(0, |name| kernel.value(name)));
    let words = Vec::from_iter(params.chain([element as u32]).chain(constants));
    let pointers = own(&LAYOUT.pointers, kernel.roles()).map(|role| role.map_or(0, &address));
    // This adds the padding that a struct of pointers ends in.
    pointers.chain(bytemuck::pod_collect_to_vec::<_, u64>(&words)).collect()
}

#[test]
fn a_launch_has_at_most_four_lines_of_arguments() {
    let kernel = Kernel::new(super::KernelId::Draw, 256);
    let bytes = 8 * arguments(&kernel, ElementType::F32, |_| 0, &Params::default()).len();
    assert!(bytes <= 4 * 64, "{bytes}");
}
