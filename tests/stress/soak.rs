//! Threads that share one context, each decoding with a new shape and binding at every step.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use wavepick::{
    ElementType::F32, Logits, Picker, SamplerOptions, Sampling, Shape, SlotCapacity, TopK,
};

use crate::rig::Rig;
use crate::rig::gpu::{SamplerBuffers, TopKBuffers};

const THREADS: u64 = 8;
const LARGEST: Shape = Shape::new(3, 300);
const K: usize = 7;

static HEAP_BYTES: AtomicU64 = AtomicU64::new(0);

struct Counting;

// SAFETY: It passes every call on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP_BYTES.fetch_add(layout.size() as u64, Relaxed);
        // SAFETY: The caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP_BYTES.fetch_sub(layout.size() as u64, Relaxed);
        // SAFETY: As above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Every step's answer is held to the CPU's.
fn decode(rig: &Rig, seed: u64, steps: u64) {
    let (context, mut rng) = (&rig.context, fastrand::Rng::with_seed(seed));
    let options = SamplerOptions::new().promise_top_k(40).count_kept(true);
    let sampler = context.prepare_sampler(F32, LARGEST, &options).unwrap();
    let top_k = context.prepare_top_k(F32, LARGEST, &TopK::new(K)).unwrap();
    let slots = context.create_slots(LARGEST.rows(), SlotCapacity::new()).unwrap();
    let buffer = |bytes| context.create_buffer(bytes).unwrap();
    let scratch = buffer(sampler.scratch_bytes().max(top_k.scratch_bytes()));
    for step in 0..steps {
        let (rows, columns) = (rng.usize(1..=LARGEST.rows()), rng.usize(1..=LARGEST.columns()));
        let shape = Shape::new(rows, columns);
        let values: Vec<_> = (0..rows * columns).map(|_| 8.0 * rng.f32()).collect();
        let (on_host, logits) = (Logits::new(&values, shape), buffer(4 * values.len() as u64));
        context.write(logits.slice(..), &values).unwrap();
        if step % 2 == 0 {
            let indices = buffer((4 * rows * K) as u64);
            let buffers = TopKBuffers::new(logits.slice(..), shape, indices.slice(..));
            context.run(&[top_k.bind(&buffers.scratch(scratch.slice(..))).unwrap()]).unwrap();
            let expected = Picker::cpu().top_k(on_host, &TopK::new(K)).unwrap().indices;
            assert_eq!(context.read::<u32>(indices.slice(..)).unwrap(), expected);
        } else {
            let request = |_| Sampling::new().top_k(rng.usize(1..=40)).top_p(0.9).seed(rng.u64(..));
            let requests: Vec<_> = (0..rows).map(request).collect();
            (0..rows).for_each(|row| slots.write(row, &requests[row]).unwrap());
            let results = buffer(sampler.result_bytes());
            let buffers = SamplerBuffers::new(logits.slice(..), shape, &slots, results.slice(..));
            context.run(&[sampler.bind(&buffers.scratch(scratch.slice(..))).unwrap()]).unwrap();
            let expected = Picker::cpu().sample(on_host, &requests).unwrap();
            assert_eq!(sampler.read_draws(results.slice(..), rows).unwrap(), expected);
        }
    }
}

fn decode_on_threads(rig: &Rig, round: u64, steps: u64) {
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            scope.spawn(move || decode(rig, round * THREADS + thread, steps / THREADS));
        }
    });
}

/// It includes what the driver allocates.
fn resident_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("this test needs Linux");
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    1024 * line.trim_end_matches("kB").trim().parse::<u64>().unwrap()
}

#[test]
fn one_context_serves_many_threads() {
    decode_on_threads(&Rig::new(), 0, 400);
}

#[test]
#[ignore = "slow, and it measures the whole process: scripts/check-all runs it alone"]
fn memory_stays_flat_over_100_000_steps() {
    let rig = Rig::new();
    let after = |round| {
        decode_on_threads(&rig, round, 10_000);
        let bytes = [rig.device_bytes(), HEAP_BYTES.load(Relaxed), resident_bytes()];
        println!(
            "after {} steps, device, heap and resident bytes: {bytes:?}",
            10_000 * (round + 1)
        );
        bytes
    };
    // The first rounds fill wgpu's and the driver's pools.
    let rounds: Vec<_> = (0..10).map(after).collect();
    let growth = |which: usize| rounds[9][which].saturating_sub(rounds[1][which]);
    assert_eq!(growth(0), 0, "on the device");
    assert!(growth(1) < 256 << 10, "{} bytes on the heap", growth(1));
    assert!(growth(2) < 16 << 20, "{} bytes resident", growth(2));
}
