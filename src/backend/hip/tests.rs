//! The native kernels' integer arithmetic against the reference's, in RDNA 3's machine code.

use std::io::{Seek, Write};
use std::process::Command;

use crate::exact::cases::{self, Cases};

fn assert_computes<Case: bytemuck::Pod + std::fmt::Debug>(kind: &str, cases: Cases<Case>) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/build-test-cards");
    let built = Command::new(script).arg("checks").output().unwrap();
    let folder = String::from_utf8(built.stdout).unwrap();
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(bytemuck::cast_slice(&cases.given)).unwrap();
    input.rewind().unwrap();
    let program = format!("{}/arithmetic", folder.trim());
    let arguments = [format!("{program}.hsaco"), kind.into(), size_of::<Case>().to_string()];
    let output = Command::new(program).args(arguments).stdin(input).output();
    cases.assert_results(&output.unwrap().stdout);
}

#[test]
fn scores_masses_noise_and_floats_have_the_bits_of_the_reference() {
    assert_computes("sampling", cases::sampling());
    assert_computes("floats", cases::floats());
}

#[cfg(feature = "hip-tests")]
#[test]
fn slots_made_from_arrays_have_the_hosts_bits() {
    let context = super::Context::new(0, super::Stream::DEFAULT).unwrap();
    crate::dispatch::gather::assert_headers_are_the_hosts(&context);
}
