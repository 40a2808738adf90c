//! What the build makes for AMD's cards, and what it says when it cannot.

use std::collections::BTreeMap;
use std::process::Command;

fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Each kernel's metadata in a target's code object.
fn kernels(target: &str) -> Vec<BTreeMap<String, String>> {
    let clang = env!("WAVEPICK_HIP_BUILT_BY");
    let reader = stdout(Command::new(clang).arg("-print-prog-name=llvm-readelf"));
    let object = format!("{}/{target}.hsaco", env!("OUT_DIR"));
    let notes = stdout(Command::new(reader.trim()).args(["--notes", &object]));
    let field = |line: &str| {
        let (name, value) = line.strip_prefix("    .")?.split_once(':')?;
        Some((name.to_owned(), value.trim().to_owned()))
    };
    notes
        .split("\n  - .")
        .skip(1)
        .map(|kernel| kernel.lines().filter_map(field).collect())
        .collect()
}

#[test]
fn no_kernel_spills_or_uses_scratch_memory_or_too_much_lds() {
    assert_lean(&["gfx1100", "gfx942"]);
}

#[test]
fn with_every_target_no_kernel_spills() {
    assert_lean(&["gfx1151", "gfx1201", "gfx950"]);
    assert_lean(&["gfx10-3-generic", "gfx11-generic", "gfx12-generic"]);
}

#[test]
fn the_ptx_has_every_kernel_and_no_call_or_stack() {
    let ptx = include_str!(concat!(env!("OUT_DIR"), "/module.ptx"));
    let entries = include_str!("../../hip/module.hip").matches("(wavepick_").count();
    assert_eq!(ptx.matches("\n.visible .entry wavepick_").count(), entries);
    assert!(!ptx.contains(".func") && !ptx.contains(".local"));
}

fn assert_lean(targets: &[&str]) {
    let source = include_str!("../../hip/module.hip");
    let entries = source
        .lines()
        .filter(|line| line.starts_with("KERNEL(") || line.starts_with("ENTRY("))
        .count();
    for target in targets {
        let kernels = kernels(target);
        assert_eq!(kernels.len(), entries, "{target}");
        for kernel in kernels {
            let (name, number) =
                (&kernel["name"], |field: &str| kernel[field].parse::<u32>().unwrap());
            for field in ["sgpr_spill_count", "vgpr_spill_count", "private_segment_fixed_size"] {
                assert_eq!(number(field), 0, "{field} of {name} on {target}");
            }
            assert_eq!(kernel["uses_dynamic_stack"], "false", "{name} on {target}");
            assert_eq!(number("wavefront_size"), if target.starts_with("gfx9") { 64 } else { 32 });
            // Top-k's list takes up to 56 of the 64 KiB. Other kernels leave room for neighbours.
            let most = if name.contains("top_k_select") { 8 << 10 } else { 16 << 10 };
            assert!(number("group_segment_fixed_size") <= most, "LDS of {name} on {target}");
        }
    }
}

#[test]
fn a_build_finds_its_compiler_or_says_what_to_install() {
    let (root, folder) = (env!("CARGO_MANIFEST_DIR"), tempfile::tempdir().unwrap());
    let script = folder.path().join("build");
    stdout(
        Command::new("rustc")
            .current_dir(root)
            .args(["--edition=2024", "build.rs", "-o"])
            .arg(&script),
    );
    let build = |settings: &[(&str, &str)]| {
        let mut command = Command::new(&script);
        command.current_dir(root).env("OUT_DIR", folder.path());
        stdout(command.envs(settings.iter().copied()))
    };
    let (feature, no_clang) = (("CARGO_FEATURE_HIP", "1"), ("WAVEPICK_HIP_CLANG", "no-such-clang"));
    assert!(!build(&[no_clang]).contains("cargo::error"));

    let said = build(&[feature, no_clang]);
    assert!(said.contains("cargo::error=The `hip` feature found no clang"), "{said}");
    assert!(said.contains("apt install clang-22 lld-22"), "{said}");
    let said = build(&[feature, ("WAVEPICK_HIP_TARGETS", "gfx1100,gfx77")]);
    assert!(said.contains("cargo::error=") && said.contains("cannot compile for gfx77."), "{said}");
    let said = build(&[feature, ("WAVEPICK_HIP_TARGETS", "gfx90a:xnack-")]);
    assert!(said.contains("cargo::error=WAVEPICK_HIP_TARGETS has gfx90a:xnack-"), "{said}");
    let said = build(&[feature, ("WAVEPICK_HIP_TARGETS", "gfx803")]);
    assert!(said.contains("has gfx803, but the kernels need gfx900 or later"), "{said}");

    let lenient = ("CARGO_FEATURE_OPTIONAL_KERNELS", "1");
    let said = build(&[feature, ("CARGO_FEATURE_CUDA", "1"), lenient, no_clang]);
    assert!(
        said.contains("warning=The `hip` feature found no clang that compiles for sm_80"),
        "{said}"
    );
    assert!(!said.contains("cargo::error"), "{said}");
    assert!(
        build(&[feature, lenient, ("WAVEPICK_HIP_TARGETS", "gfx803")]).contains("cargo::error")
    );
    assert!(
        !build(&[feature, no_clang, ("WAVEPICK_HIP_TARGETS", "none")]).contains("cargo::error")
    );

    // Laid out as the Windows HIP SDK, with a compiler that takes any target.
    let clang = folder.path().join("bin/clang.exe");
    std::fs::create_dir(folder.path().join("bin")).unwrap();
    std::os::unix::fs::symlink("/bin/true", &clang).unwrap();
    let sdk = ("HIP_PATH", folder.path().to_str().unwrap());
    let targets = ("WAVEPICK_HIP_TARGETS", "gfx10-1-generic,gfx11-7-generic");
    let said = build(&[feature, sdk, targets, ("WAVEPICK_HIP_CLANG", "")]);
    assert!(
        said.contains(&format!("BUILT_BY={}", clang.display())) && !said.contains("error"),
        "{said}"
    );
}
