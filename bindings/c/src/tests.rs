//! What C cannot test: that the header is current, and that its numbers are the library's.

use std::ffi::CStr;
use std::path::Path;

use wavepick::{Order, Sampling, Setting, Status};

use crate::enums::*;
use crate::error::{call, wavepick_code, wavepick_error_message};
use crate::pointers::{Growable, read};
use crate::settings::wavepick_sampling;

fn generated_header() -> String {
    let (root, mut text) = (Path::new(env!("CARGO_MANIFEST_DIR")), Vec::new());
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    builder.generate().unwrap().write(&mut text);
    String::from_utf8(text).unwrap()
}

#[test]
fn the_generated_header_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/include/wavepick.h");
    if std::env::var_os("WAVEPICK_REWRITE").is_some() {
        std::fs::write(path, generated_header()).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == generated_header();
    assert!(is_current, "{path} is stale: run scripts/regenerate");
}

#[test]
fn statuses_settings_orders_and_defaults_are_the_librarys() {
    let header = generated_header();
    let statuses = (0..32).map(|bit| (Status::from_bits(1 << bit).to_string(), 1_u32 << bit));
    for (name, bits) in statuses.filter(|(name, _)| name != "unknown") {
        assert!(
            header.contains(&format!("WAVEPICK_STATUS_{} = {bits},", name.to_uppercase())),
            "{name}"
        );
    }
    for (number, setting) in Setting::ALL.iter().enumerate() {
        let name = setting.name().to_uppercase();
        assert!(header.contains(&format!("WAVEPICK_SETTING_{name} = {number},")), "{name}");
    }
    for (flags, preset) in [
        (WAVEPICK_ORDER_TRANSFORMERS, Order::TRANSFORMERS),
        (WAVEPICK_ORDER_LLAMA_CPP, Order::LLAMA_CPP),
        (WAVEPICK_ORDER_VLLM, Order::VLLM),
        (WAVEPICK_ORDER_SGLANG, Order::SGLANG),
        (WAVEPICK_ORDER_FISH, Order::FISH),
    ] {
        assert_eq!(order(flags).unwrap(), preset);
    }
    // SAFETY: Its lists are empty.
    assert_eq!(unsafe { wavepick_sampling::defaults().get() }.unwrap(), Sampling::new());
}

#[test]
fn a_panic_becomes_a_code_and_a_message() {
    assert_eq!(call(|| panic!("at {}", 7)), wavepick_code::WAVEPICK_ERROR_INTERNAL);
    // SAFETY: The message lasts until this thread's next failure.
    assert_eq!(unsafe { CStr::from_ptr(wavepick_error_message()) }, c"a fault in wavepick: at 7");
}

// SAFETY: It is three numbers, of which the first is its size.
unsafe impl Growable for [usize; 3] {
    const FIRST_SIZE: usize = size_of::<[usize; 2]>();

    fn defaults() -> Self {
        [0, 0, 9]
    }
}

#[test]
fn a_struct_from_before_it_grew_takes_the_defaults() {
    let old = [size_of::<[usize; 2]>(), 5];
    // SAFETY: It has the bytes that it says.
    assert_eq!(unsafe { read::<[usize; 3]>("old", old.as_ptr().cast()) }.unwrap()[1..], [5, 9]);
}
