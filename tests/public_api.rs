//! Holds the public surface to its listing.

use std::path::Path;

#[test]
#[ignore = "scripts/public-api runs it, once rustdoc has written its JSON"]
fn the_listing_is_current() {
    let json = Path::new(env!("CARGO_TARGET_TMPDIR")).join("../doc/wavepick.json");
    let surface = public_api::Builder::from_rustdoc_json(json)
        .omit_blanket_impls(true)
        .include_function_parameter_names(true)
        .build()
        .expect("public-api has to be a version that reads this Rust's JSON");
    let mut lines: Vec<_> = surface.items().map(ToString::to_string).collect();
    // These follow from private fields, and from the version of Rust.
    lines.retain(|line| {
        !["Freeze", "UnsafeUnpin", "StructuralPartialEq", "TrivialClone"]
            .iter()
            .any(|name| line.contains(name))
    });
    lines.retain(|line| !line.starts_with("impl") || !line.contains(" !"));

    let older: Vec<_> = lines.extract_if(.., |line| line.contains("wgpu30")).collect();
    for line in older.iter().map(|line| line.replace("wgpu30", "wgpu31")) {
        assert!(lines.contains(&line), "only wgpu30 has: {line}");
    }
    assert_eq!(older.len(), lines.iter().filter(|line| line.contains("wgpu31")).count());

    let heading =
        "# The public surface, written by scripts/public-api. wgpu30 has what wgpu31 has.";
    let found = format!("{heading}\n{}\n", lines.join("\n"));
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/public-api.txt");
    let listed = std::fs::read_to_string(path).unwrap();
    let only_in = |one: &str, other: &str| -> Vec<String> {
        one.lines().filter(|line| !other.lines().any(|own| own == *line)).map(Into::into).collect()
    };
    let (gone, new) = (only_in(&listed, &found), only_in(&found, &listed));
    if std::env::var_os("WAVEPICK_REWRITE").is_some() {
        std::fs::write(path, &found).unwrap();
    } else {
        assert!(gone.is_empty(), "these are gone, and need a step in CHANGELOG.md: {gone:#?}");
        assert!(new.is_empty(), "scripts/regenerate adds these: {new:#?}");
    }
}
