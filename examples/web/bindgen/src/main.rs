//! Does what `wasm-bindgen --target web WASM --out-dir FOLDER` does. That tool has to match the crate's
//! version exactly, and this builds in a fraction of its time.

fn main() -> anyhow::Result<()> {
    let [_, wasm, folder] = &Vec::from_iter(std::env::args_os())[..] else {
        anyhow::bail!("give a .wasm file and a folder");
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(wasm).web(true)?.omit_default_module_path(false).generate(folder)
}
