//! Sets `has_wgpu` for a build with any wgpu, `has_wgsl` for one with any backend that runs WGSL,
//! `has_gpu` for one with any GPU backend, and `web` for one that runs beside JavaScript.
//!
//! With the `hip` feature, compiles `hip/module.hip` into a code object for each AMD target, and
//! lists them in `code_objects.rs`. With `cuda`, also into `module.ptx`. It needs a clang and its
//! `ld.lld`, and none of ROCm's or CUDA's headers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

const DEFAULT_TARGETS: &str =
    "gfx1100,gfx1151,gfx1201,gfx942,gfx950,gfx10-3-generic,gfx11-generic,gfx12-generic";

/// The first with reductions across a warp. The driver compiles its PTX for any later card.
const PTX_TARGET: &str = "sm_80";

const WHAT_TO_INSTALL: &str = "Install ROCm's compiler (`rocm-llvm`), or clang 19 or later with its \
    lld (on Debian, `apt install clang-22 lld-22`). WAVEPICK_HIP_CLANG names one that is elsewhere.";

const NO_CLANG: &str = "The `hip` feature found no clang that compiles for";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_wgpu, has_wgsl, has_gpu, web)");
    let has = |feature| env::var_os(format!("CARGO_FEATURE_{feature}")).is_some();
    let has_wgpu = has("WGPU30") || has("WGPU31");
    let has_wgsl = has_wgpu || has("VULKAN");
    let has_gpu = has_wgsl || has("HIP");
    let web = env::var("TARGET").is_ok_and(|target| target.starts_with("wasm32-unknown-unknown"));
    let all = [("has_wgpu", has_wgpu), ("has_wgsl", has_wgsl), ("has_gpu", has_gpu), ("web", web)];
    for (name, is_set) in all {
        if is_set {
            println!("cargo::rustc-cfg={name}");
        }
    }
    if !has("HIP") {
        return;
    }
    println!("cargo::rerun-if-changed=hip");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let is_empty = write_list(&out, "", Path::new("")).and(write(&out, "module.ptx", ""));
    // Compiling takes minutes, and neither a lint nor the docs load a kernel.
    let skips = cfg!(clippy) || setting("DOCS_RS").is_some();
    let (for_amd, for_nvidia) = thread::scope(|scope| {
        let ptx = scope.spawn(|| if skips || !has("CUDA") { Ok(()) } else { build_ptx(&out) });
        let objects = if skips { Ok(()) } else { build_code_objects(&out) };
        (objects, ptx.join().expect("it does not panic"))
    });
    for message in [is_empty, for_amd, for_nvidia].into_iter().filter_map(Result::err) {
        let is_forgiven = has("OPTIONAL_KERNELS") && message.starts_with(NO_CLANG);
        let level = if is_forgiven { "warning" } else { "error" };
        message.lines().for_each(|line| println!("cargo::{level}={line}"));
    }
}

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn build_ptx(out: &Path) -> Result<(), String> {
    let (clang, _) = find_clang(&[PTX_TARGET], out)?;
    compile(&clang, "hip/module.hip", PTX_TARGET, &out.join("module.ptx"))
}

fn build_code_objects(out: &Path) -> Result<(), String> {
    let asked = setting("WAVEPICK_HIP_TARGETS");
    let listed = asked.as_deref().unwrap_or(DEFAULT_TARGETS);
    if listed == "none" {
        return Ok(());
    }
    let mut wanted: Vec<_> =
        listed.split([',', ';', ' ']).filter(|name| !name.is_empty()).collect();
    wanted.sort_unstable();
    wanted.dedup();

    if let Some(name) = wanted.iter().find(|name| name.contains(':')) {
        return Err(format!(
            "WAVEPICK_HIP_TARGETS has {name}, but takes names with no features, such as gfx90a."
        ));
    }
    let is_too_old =
        |name: &&&str| matches!(name.as_bytes(), [b'g', b'f', b'x', b'6'..=b'8', _, _]);
    if let Some(name) = wanted.iter().find(is_too_old) {
        return Err(format!(
            "WAVEPICK_HIP_TARGETS has {name}, but the kernels need gfx900 or later. Use that card through Vulkan."
        ));
    }

    let (clang, targets) = find_clang(&wanted, out)?;
    wanted.retain(|target| !targets.contains(target));
    if !wanted.is_empty() {
        let gap = format!("{} cannot compile for {}.", clang.display(), wanted.join(", "));
        if asked.is_some() {
            return Err(format!("{gap} Check WAVEPICK_HIP_TARGETS. {WHAT_TO_INSTALL}"));
        }
        println!("cargo::warning={gap} Those cards are left out. A newer clang adds them.");
    }

    let object = |target: &str| out.join(format!("{target}.hsaco"));
    let jobs = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(1);
    for batch in targets.chunks(jobs) {
        thread::scope(|scope| {
            let start = |&target| {
                let (clang, object) = (&clang, object(target));
                scope.spawn(move || compile(clang, "hip/module.hip", target, &object))
            };
            let running: Vec<_> = batch.iter().map(start).collect();
            running.into_iter().try_for_each(|job| job.join().map_err(|_| "a job panicked")?)
        })?;
    }

    let entry =
        |target: &&str| format!("({target:?}, &Aligned(*include_bytes!({:?}))),", object(target));
    write_list(out, &targets.iter().map(entry).collect::<String>(), &clang)
}

fn write_list(out: &Path, entries: &str, clang: &Path) -> Result<(), String> {
    // The tests read the code objects with this clang's own tools.
    println!("cargo::rustc-env=WAVEPICK_HIP_BUILT_BY={}", clang.display());
    write(out, "code_objects.rs", &format!("&[{entries}]"))
}

fn write(out: &Path, name: &str, text: &str) -> Result<(), String> {
    fs::write(out.join(name), text).map_err(|error| error.to_string())
}

/// ROCm's own compilers come first, from the install whose runtime `src/backend/hip/loader.rs` takes.
fn candidates() -> Vec<PathBuf> {
    if let Some(named) = setting("WAVEPICK_HIP_CLANG") {
        return vec![named.into()];
    }
    let roots = [setting("HIP_PATH"), setting("ROCM_PATH"), Some("/opt/rocm".into())];
    let in_rocm = roots.into_iter().flatten().flat_map(|root| {
        // The last is the Windows HIP SDK's.
        ["lib/llvm/bin/clang", "llvm/bin/clang", "bin/clang.exe"]
            .map(|clang| Path::new(&root).join(clang))
    });
    let versioned = (19..=40).rev().map(|version| format!("clang-{version}").into());
    in_rocm.chain(versioned).chain(["amdclang".into(), "clang".into()]).collect()
}

/// The first clang that compiles for the most of the targets, and those targets.
fn find_clang<'a>(wanted: &[&'a str], out: &Path) -> Result<(PathBuf, Vec<&'a str>), String> {
    let (mut best, mut complaint) = ((PathBuf::new(), Vec::new()), String::new());
    let mut best_version = String::new();
    for clang in candidates() {
        let Ok(version) = Command::new(&clang).arg("--version").output() else { continue };
        let mut works = wanted.to_vec();
        works.retain(|target| {
            let tried = compile(
                &clang,
                "hip/write_words.hip",
                target,
                &out.join(format!("{target}.trial")),
            );
            tried.map_err(|error| complaint = error).is_ok()
        });
        if works.len() > best.1.len() {
            best = (clang, works);
            best_version = String::from_utf8_lossy(&version.stdout).lines().take(1).collect();
        }
        if best.1.len() == wanted.len() {
            break;
        }
    }
    if best.1.is_empty() {
        let targets = wanted.join(", ");
        return Err(format!("{NO_CLANG} {targets}. {WHAT_TO_INSTALL}\n{complaint}"));
    }
    println!("cargo::rustc-env=WAVEPICK_CLANG_VERSION={best_version}");
    Ok(best)
}

fn compile(clang: &Path, source: &str, target: &str, object: &Path) -> Result<(), String> {
    let mut command = Command::new(clang);
    command.args(["-std=c++17", "-O3", "-nogpulib", "-nogpuinc", "-fuse-cuid=none"]);
    // Packed operations cost registers here, and crash clang 22 on CDNA.
    command.args([
        "-fno-slp-vectorize",
        "--offload-device-only",
        &format!("--offload-arch={target}"),
    ]);
    // A lambda that stays a call puts its captures in memory, and loses which of them are uniform.
    command.args(["-mllvm", "-force-attribute=alwaysinline"]);
    if target == PTX_TARGET {
        command.args(["-x", "cuda", "-S", "--cuda-feature=+ptx78"]);
        // 64-bit pointers to LDS spill registers. clang 19 does not pass its own flag on to LLVM.
        command.args(["-fcuda-short-ptr", "-mllvm", "-nvptx-short-ptr"]);
    } else {
        // Generic targets need version 6, which fewer runtimes can load.
        let version = if target.ends_with("generic") { 6 } else { 5 };
        command.args([
            "-x",
            "hip",
            // It still links. A compiler cache takes only a call that has this.
            "-c",
            "--no-gpu-bundle-output",
            &format!("-mcode-object-version={version}"),
        ]);
    }
    let output = command.args([source, "-o"]).arg(object).output();
    let complaint = match output {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
        Err(error) => error.to_string(),
    };
    Err(format!("{} failed for {target}:\n{complaint}", clang.display()))
}
