//! What is built in.

use std::sync::Arc;

use quotasim_scenario::{Builtin, Diagnostics, Draft, LIBRARIES, MemoryFiles, PLATFORMS, json_schema};
use serde_json::{Value, json};

pub(crate) fn catalog() -> Result<Value, Diagnostics> {
    let describe = |builtin: &Builtin| {
        Ok(json!({
            "name": builtin.name,
            "description": builtin.description(),
            "platform": builtin.platform(),
            "parameters": Draft::parse(builtin.text, builtin.name.as_ref())?.values(Arc::new(MemoryFiles::default()))["parameters"],
        }))
    };
    let all = |builtins: &[Builtin]| builtins.iter().map(describe).collect::<Result<Vec<_>, Diagnostics>>();
    Ok(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "schema": json_schema(),
        "platforms": all(PLATFORMS)?,
        "libraries": all(LIBRARIES)?,
    }))
}
