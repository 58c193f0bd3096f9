//! Runs wasm-bindgen on a module. Its version must be that of the module's crate, which `Cargo.lock` ensures here.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, module, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: quotasim-bindgen MODULE FOLDER".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).web(true)?.typescript(true).omit_default_module_path(true).remove_name_section(true);
    Ok(bindgen.generate(folder)?)
}
