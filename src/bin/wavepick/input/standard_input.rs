//! Whether a command that names no file was given its logits on standard input.
//!
//! `ssh`, editors and CI start programs on a pipe that nobody will write to, so a pipe cannot be
//! waited for. Nor may the built-in row stand in for what a slow or failed writer was to send.

use std::fs::File;
use std::io;

use anyhow::Result;

#[cfg(unix)]
pub fn open() -> io::Result<File> {
    std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
pub fn open() -> io::Result<File> {
    std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned().map(File::from)
}

const ADVICE: &str =
    "pass - as FILE to wait for it, or take it from the null device for the built-in row";

#[cfg(windows)]
pub fn is_the_input() -> Result<bool> {
    let Ok(metadata) = open()?.metadata() else { return Ok(false) };
    anyhow::ensure!(metadata.len() > 0, "standard input has no logits yet; {ADVICE}");
    Ok(true)
}

#[cfg(unix)]
pub fn is_the_input() -> Result<bool> {
    use std::os::unix::fs::FileTypeExt;
    /// Enough for a writer that has its bytes at hand.
    const MILLISECONDS: i32 = 300;

    let kind = open()?.metadata()?.file_type();
    if !kind.is_fifo() && !kind.is_socket() {
        return Ok(kind.is_file());
    }
    let (mut watched, mut bytes) =
        (libc::pollfd { fd: 0, events: libc::POLLIN, revents: 0 }, 0_i32);
    // SAFETY: Both pointers are to live values of the types that the calls write.
    unsafe {
        libc::poll(&raw mut watched, 1, MILLISECONDS);
        libc::ioctl(0, libc::FIONREAD, &raw mut bytes);
    }
    if bytes > 0 {
        return Ok(true);
    }
    let has_ended = watched.revents != 0;
    if kind.is_fifo() && has_ended && !processes::inherited_standard_input() {
        anyhow::bail!("standard input is a pipe that ended with nothing in it");
    }
    let is_awaited = kind.is_fifo() && !has_ended && processes::writer_is_in_pipeline();
    anyhow::ensure!(!is_awaited, "standard input is a pipe with nothing in it yet; {ADVICE}");
    Ok(false)
}

/// Who else has the pipe. Without `/proc`, every pipe counts as meant for this program.
#[cfg(unix)]
mod processes {
    use std::fs;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    fn is_our_pipe(descriptor: &Path) -> bool {
        let own = fs::read_link("/proc/self/fd/0");
        own.is_ok_and(|own| fs::read_link(descriptor).is_ok_and(|other| other == own))
    }

    pub fn inherited_standard_input() -> bool {
        is_our_pipe(format!("/proc/{}/fd/0", std::os::unix::process::parent_id()).as_ref())
    }

    /// What started this program is one of its ancestors, or out of sight. A pipeline's writer is
    /// neither.
    pub fn writer_is_in_pipeline() -> bool {
        let parent = |id: &String| {
            let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
            Some(status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().to_owned())
        };
        let ancestors: Vec<_> = std::iter::successors(Some("self".into()), parent).collect();
        let Ok(processes) = fs::read_dir("/proc") else { return true };
        let others = processes
            .flatten()
            .filter(|process| ancestors.iter().all(|id| process.file_name() != **id));
        let descriptors = others.flat_map(|process| fs::read_dir(process.path().join("fd")));
        let writes =
            |link: &fs::DirEntry| link.metadata().is_ok_and(|link| link.mode() & 0o200 != 0);
        descriptors.flatten().flatten().any(|link| is_our_pipe(&link.path()) && writes(&link))
    }
}
