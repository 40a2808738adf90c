//! Finding a runtime when it is first needed, so that a program starts on a machine without it.

use std::env;
use std::path::{self, PathBuf};

use libloading::Library;

use super::api::Platform;
use crate::Result;

pub(super) fn rocm() -> Result<Library> {
    already_loaded().map_or_else(|| load(&places()), Ok)
}

/// A machine has one, which comes with its driver.
pub(super) fn cuda() -> Result<Library> {
    let name = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
    // SAFETY: By its name, the library is CUDA's driver, which any thread may load.
    unsafe { Library::new(name) }.map_err(|error| {
        Platform::Cuda.unavailable(format!("NVIDIA's driver does not load: {error}"))
    })
}

/// Newest first, with room for releases to come. Only a development package has the plain name.
fn file_names() -> Vec<String> {
    let (versioned, plain): (fn(u32) -> String, _) = match cfg!(windows) {
        true => (|major| format!("amdhip64_{major}.dll"), "amdhip64.dll"),
        false => (|major| format!("libamdhip64.so.{major}"), "libamdhip64.so"),
    };
    (5..=15).rev().map(versioned).chain([plain.into()]).collect()
}

/// An engine's streams and pointers mean nothing to another copy of the runtime, so its own comes
/// first, whether it linked that or loaded it privately, as Python does.
#[cfg(unix)]
fn already_loaded() -> Option<Library> {
    use libloading::os::unix;
    let program = unix::Library::this();
    // SAFETY: The symbol is not used.
    if unsafe { program.get::<*const ()>(b"hipModuleLoadData\0") }.is_ok() {
        return Some(program.into());
    }
    // SAFETY: Nothing new is loaded, so nothing runs.
    let open =
        |name| unsafe { unix::Library::open(Some(name), libc::RTLD_NOLOAD | unix::RTLD_LAZY) };
    file_names().iter().find_map(|name| open(name).ok()).map(Library::from)
}

#[cfg(windows)]
fn already_loaded() -> Option<Library> {
    let open = libloading::os::windows::Library::open_already_loaded;
    file_names().iter().find_map(|name| open(name).ok()).map(Library::from)
}

/// Folders in the order in which `build.rs` looks for clang. The empty one is the loader's own path,
/// where other packages can leave a distribution's old runtime.
fn places() -> Vec<PathBuf> {
    let named = ["HIP_PATH", "ROCM_PATH"].into_iter().filter_map(env::var_os);
    let folders = |root: PathBuf| ["lib", "lib64", "bin"].map(|folder| root.join(folder));
    let named = named.flat_map(path::absolute).flat_map(folders);
    named.chain(["/opt/rocm/lib".into(), PathBuf::new()]).collect()
}

fn load(places: &[PathBuf]) -> Result<Library> {
    for path in
        places.iter().flat_map(|place| file_names().into_iter().map(|name| place.join(name)))
    {
        // SAFETY: By its name and place, the library is HIP's runtime, which any thread may load.
        match unsafe { Library::new(&path) } {
            Ok(library) => return Ok(library),
            // Another install must not stand in for one that is there and broken.
            Err(error) if path.is_absolute() && path.exists() => {
                return Err(Platform::Rocm.unavailable(format!(
                    "HIP's runtime {} does not load: {error}",
                    path.display()
                )));
            }
            Err(_) => {}
        }
    }
    let advice = "install ROCm, or name its folder in HIP_PATH or ROCM_PATH";
    Err(Platform::Rocm.unavailable(format!("HIP's runtime, libamdhip64, was not found; {advice}")))
}

#[test]
fn a_machine_without_the_runtime_is_told_where_to_name_it() {
    let error = load(&[tempfile::tempdir().unwrap().path().into()]).unwrap_err().to_string();
    assert!(error.contains("was not found") && error.contains("HIP_PATH"), "{error}");
}
