//! The commands and their flags.

use std::num::NonZero;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

use crate::commands::{sample, score};
use crate::conformance::Profile;
use crate::input::Float;
use crate::lists::{self, List};
use crate::target::Target;

/// Exact top-k, argmax and token sampling, on the GPU through wgpu, Vulkan or HIP, or on the CPU.
#[derive(Parser)]
#[command(version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub target: Target,
    /// Print one line of JSON for each row or result
    #[arg(long, global = true, display_order = 102)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the devices, best first
    Devices,
    /// Print the k best values of each row
    Topk(TopK),
    /// Print the index of each row's largest value
    Argmax(Input),
    /// Draw tokens from each row
    Sample(Box<sample::Flags>),
    /// Print the log-probabilities and ranks of some tokens
    Score(score::Flags),
    /// Run the conformance cases on this machine's devices
    Check(Check),
    /// Time the workloads, with backends side by side
    Bench(Bench),
}

#[derive(Args, Clone, Default)]
pub struct Input {
    /// A .npy, safetensors or JSON file, or a bare dump; the last dimension is the row, and - is
    /// standard input [default: built-in real logits]
    pub file: Option<PathBuf>,
    /// The tensor to read, from a safetensors file that has several
    #[arg(long, value_name = "NAME")]
    pub tensor: Option<String>,
    /// The type of a bare dump, or of 16-bit values that NumPy has no type for
    #[arg(long, value_name = "TYPE", value_enum, ignore_case = true)]
    pub dtype: Option<Float>,
    /// The length of a bare dump's rows [default: it is one row]
    #[arg(long, value_name = "N")]
    pub columns: Option<NonZeroUsize>,
    #[arg(skip)]
    pub is_unconditional: bool,
}

impl Input {
    pub fn tensor_flag(&self) -> &str {
        if self.is_unconditional { "--unconditional-tensor" } else { "--tensor" }
    }
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct TopK {
    #[command(flatten)]
    pub input: Input,
    /// How many values to take from each row
    #[arg(short)]
    pub k: usize,
    /// Take the smallest values
    #[arg(long)]
    pub smallest: bool,
    /// How many columns of each row count, such as 5,0,9
    #[arg(long, allow_hyphen_values = true, value_parser = lists::of(lists::length))]
    pub lengths: Vec<List<i32>>,
}

#[derive(Args)]
pub struct Check {
    /// The operations to check [default: all]
    #[arg(value_name = "OPERATION", value_parser = crate::conformance::OPERATIONS)]
    pub operations: Vec<String>,
    /// Run every case, and every way of setting a GPU up
    #[arg(long)]
    pub full: bool,
    /// How many times a GPU runs each case, to expose races
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    pub repeat: u32,
    /// Only these ways of setting a device up [default: those of the tier]
    #[arg(long, value_enum, value_delimiter = ',')]
    pub profile: Vec<Profile>,
    /// Run every N-th case from case I, so that N processes or machines can share the list
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = share)]
    pub share: (usize, usize),
    /// Leave out the cases with the extra samplers, which take a software driver minutes to compile
    #[arg(long)]
    pub no_extras: bool,
    /// How many threads share the cases, with at least one for each device and profile [default: one for each core, up to 16]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZero<u8>>,
}

/// The first case, counted from 0, and the step.
fn share(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers =
        text.split_once('/').and_then(|(own, all)| own.parse().ok().zip(all.parse().ok()));
    let valid = numbers.filter(|&(own, all): &(usize, usize)| (1..=all).contains(&own));
    valid.map(|(own, all)| (own - 1, all)).ok_or("it must be like 2/3, from 1/N to N/N")
}

#[derive(Args)]
pub struct Bench {
    /// The workloads to time, each by its name or the start of one [default: all]
    pub workloads: Vec<String>,
    /// What to time
    #[arg(long, value_enum, default_value_t = Suite::Workloads)]
    pub suite: Suite,
    /// For `cargo bench`: print the suite's workloads and the backends, then the nanoseconds for each line
    /// `WORKLOAD BACKEND CALLS` of standard input
    #[arg(long, hide = true)]
    pub on_request: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Suite {
    /// The named workloads, on the device
    Workloads,
    /// The same, from recording to the answer on the host
    RoundTrip,
    /// Preparing each of them with a cold shader cache
    Prepare,
    /// The workloads on wgpu, with the kernels of Direct3D 12, Metal and the browser
    Portable,
    /// The output head's large batches, by matrix instructions
    Matrices,
    /// The steps of a vocabulary that is split over 2, 4 and 8 shards
    Shards,
    /// Top-k over rows, columns, k and kinds of row, with the shapes that are out of line
    Cliffs,
    /// Top-k for the decode step of vLLM's sparse attention
    VllmDecode,
}
