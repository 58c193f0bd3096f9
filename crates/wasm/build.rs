//! Sets the module's memory, which only the linker can do.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        // A run that needs more gets a message. At the 4 GiB that WebAssembly allows, browsers may close the tab first.
        println!("cargo::rustc-link-arg-cdylib=--max-memory={}", 2_u64 << 30);
        // As much stack as a native thread has.
        println!("cargo::rustc-link-arg-cdylib=-zstack-size={}", 2 << 20);
    }
}
