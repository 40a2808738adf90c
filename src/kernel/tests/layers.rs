//! `shaders/` and `hip/` are one tree, in which a file uses only its own folder and those below.

use std::collections::{BTreeMap, BTreeSet};

use super::{sources, words};
use crate::kernel::KernelId;

/// The folders of `lib/`, from the lowest up. Entry points lie above them all.
const LAYERS: [&str; 9] =
    ["base", "workgroup", "load", "select", "softmax", "sample", "samplers", "shard", "matvec"];

const ONLY_IN_WGSL: [&str; 3] =
    ["lib/base/scratch", "lib/workgroup/hand_over", "lib/workgroup/uniform"];
const ONLY_IN_HIP: [&str; 7] = [
    "lib/base/ids",
    "lib/base/layout",
    "lib/base/platform",
    "lib/matvec/matrix",
    "module",
    "top_k/wave",
    "write_words",
];

/// `None` for an entry point.
fn layer(path: &str) -> Option<usize> {
    let (folder, _) = path.strip_prefix("lib/")?.split_once('/').expect("lib/ holds only folders");
    Some(LAYERS.iter().position(|&known| known == folder).expect("every folder is in LAYERS"))
}

/// The files that one names, in any branch.
fn imports(path: &str, text: &str) -> Vec<String> {
    let import = |line: &str| {
        if let Some(name) = line.trim().strip_prefix("#import ") {
            return Some(format!("lib/{name}"));
        }
        let (relative, _) = line.trim().strip_prefix("#include \"")?.rsplit_once('.')?;
        let mut parts = Vec::from_iter(path.split('/'));
        parts.truncate(parts.len() - 1 - relative.matches("../").count());
        parts.push(relative.trim_start_matches("../"));
        Some(parts.join("/"))
    };
    text.lines().filter_map(import).collect()
}

/// All the files that one imports, directly or not.
fn reached(files: &BTreeMap<String, String>, path: &str) -> BTreeSet<String> {
    let (mut reached, mut pending) = (BTreeSet::new(), imports(path, &files[path]));
    while let Some(next) = pending.pop() {
        if reached.insert(next.clone()) {
            pending.extend(imports(&next, &files[&next]));
        }
    }
    reached
}

#[test]
fn imports_go_only_down() {
    for files in ["shaders", "hip"].map(sources) {
        for path in files.keys().filter(|&path| path != "module") {
            for import in reached(&files, path) {
                let own = layer(path).unwrap_or(LAYERS.len());
                let is_below = layer(&import).is_some_and(|other| other <= own);
                assert!(is_below && import != *path, "{path} imports {import}");
            }
        }
    }
}

/// WGSL has one namespace and no order, so its compiler would let a file call up.
#[test]
fn a_shader_uses_only_what_it_imports() {
    let files = sources("shaders");
    let mut homes = BTreeMap::<&str, Vec<&String>>::new();
    for (path, text) in &files {
        for line in text.lines() {
            if let Some(("fn" | "const" | "struct" | "alias", rest)) = line.split_once(' ') {
                homes.entry(words(rest).next().unwrap()).or_default().push(path);
            }
        }
    }
    for (path, text) in &files {
        let reached = reached(&files, path);
        // A name in lower case that is never called here is a local or a field.
        let is_used = |word: &&str| {
            word.starts_with(char::is_uppercase) || text.contains(&format!("{word}("))
        };
        for word in words(text).filter(|word| homes.contains_key(word)).filter(is_used) {
            let is_imported =
                homes[word].iter().any(|&home| home == path || reached.contains(home));
            assert!(is_imported, "{path} uses {word} from {:?}", homes[word]);
        }
        let has_state = text.contains("var<private>");
        assert!(!has_state || path.starts_with("lib/workgroup/"), "{path} has a module variable");
    }
}

#[test]
fn both_languages_have_the_same_files() {
    let [shaders, native] =
        ["shaders", "hip"].map(|folder| BTreeSet::from_iter(sources(folder).into_keys()));
    assert_eq!(Vec::from_iter(shaders.difference(&native)), ONLY_IN_WGSL);
    assert_eq!(Vec::from_iter(native.difference(&shaders)), ONLY_IN_HIP);
    for path in shaders.iter().filter(|path| layer(path).is_none()) {
        assert!(KernelId::ALL.iter().any(|id| id.path() == path), "{path} has no id");
    }
}
