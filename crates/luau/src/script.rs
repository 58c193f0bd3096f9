//! A script's source, compiled once for all servers and runs.

use std::sync::{Arc, OnceLock};

use mlua::chunk::Compiler;

/// Luau looks up a chain such as `game.A.B` once, unless it knows that the global's members change.
const MUTABLE_GLOBALS: [&str; 6] = ["game", "Game", "workspace", "Workspace", "script", "shared"];

#[derive(Debug)]
pub(crate) struct Script {
    /// Its file, or else its instance's full name.
    pub(crate) name: String,
    source: Vec<u8>,
    bytecode: OnceLock<Result<Arc<[u8]>, String>>,
}

impl Script {
    pub(crate) fn new(name: String, source: Vec<u8>) -> Self {
        Self { name, source, bytecode: OnceLock::new() }
    }

    /// The error begins with the script's name and line.
    pub(crate) fn bytecode(&self) -> Result<&Arc<[u8]>, &str> {
        let compile = || {
            let compiler = Compiler::new().set_optimization_level(2).set_mutable_globals(MUTABLE_GLOBALS);
            compiler.compile(&self.source).map(Arc::from).map_err(|error| match error {
                mlua::Error::SyntaxError { message, .. } => format!("{}:{message}", self.name),
                other => format!("{}: {other}", self.name),
            })
        };
        self.bytecode.get_or_init(compile).as_ref().map_err(String::as_str)
    }
}
