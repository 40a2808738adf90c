//! Shaders name only what is declared, and all that is declared is read.

use std::collections::HashSet;

use super::hip_layout::{constant_fields, own_constants, param_fields};
use super::{sources, words};
use crate::ElementType;
use crate::kernel::wgsl::{self, Dialect, expand, file};
use crate::kernel::{Kernel, KernelId, constant, params};

fn constants() -> Vec<(String, Option<u32>)> {
    let dialect = Dialect::for_vulkan(32, false);
    wgsl::constants(&Kernel::new(KernelId::TopKSelect, 32), ElementType::F32, dialect)
}

#[test]
fn every_shader_is_listed_and_its_directives_name_what_exists() {
    for (path, text) in sources("shaders") {
        assert!(file(&path) == Some(&text), "{path} is not listed in files.rs");
        let untaken = format!("#if !THREADS\n{text}#endif\n");
        assert_eq!(expand(&untaken, &constants()), Ok(String::new()), "{path}");
        assert!(!text.contains("@binding"), "{path} declares a binding by hand");
    }
}

#[test]
fn a_wrong_directive_is_an_error_even_where_it_is_not_taken() {
    for (text, error) in [
        ("#if MASKD\n#endif", "no constant is named MASKD"),
        ("#unroll i OCTET\n#endunroll", "no constant is named OCTET"),
        ("#import base/keys", "no file is listed as lib/base/keys"),
        ("#ifdef MASKED", "`#ifdef MASKED` is no directive"),
        ("#unroll i 2\n#endif", "`#endif` is no directive, or is out of place"),
        ("#if MASKED", "#endif is missing"),
    ] {
        for condition in ["THREADS", "!THREADS"] {
            let found = expand(&format!("#if {condition}\n{text}\n#endif"), &constants());
            assert!(found.as_ref().is_err_and(|found| found.starts_with(error)), "{found:?}");
        }
    }
    let unset = expand("#unroll i OCTETS\n#endunroll", &constants());
    assert_eq!(unset, Err("the plan does not set OCTETS".into()));
}

#[test]
fn some_kernel_reads_every_constant_and_param() {
    let (shaders, mut native) = (sources("shaders"), sources("hip"));
    native.remove("lib/base/layout").unwrap();
    let [in_wgsl, in_hip] = [&shaders, &native]
        .map(|files| files.values().flat_map(|text| words(text)).collect::<HashSet<_>>());
    let has_field = |files: &std::collections::BTreeMap<_, String>, owner: &str, field: &str| {
        let pairs = files.values().map(|text| Vec::from_iter(words(text)));
        pairs.into_iter().any(|words| words.windows(2).any(|pair| pair == [owner, field]))
    };
    let shared: HashSet<_> = constant::shared().into_iter().map(|(name, _)| name).collect();

    let mut unread = Vec::from_iter(constants().into_iter().map(|(name, _)| name));
    unread.retain(|name| !in_wgsl.contains(&**name));
    unread.retain(|name| !(shared.contains(name) && in_hip.contains(&**name)));
    let own = own_constants().into_iter().map(|(name, _)| name);
    unread.extend(own.filter(|name| !in_hip.contains(&**name)));
    unread.extend(constant_fields().filter(|field| !has_field(&native, "constants", field)));
    let fields = param_fields().filter(|field| !has_field(&native, "params", field));
    unread.extend(fields.map(String::from));
    let fields = params::FIELDS.iter().filter(|field| !has_field(&shaders, "params", field));
    unread.extend(fields.map(|field| field.to_string()));
    assert!(unread.is_empty(), "no kernel reads {unread:?}");
}
