//! quotasim's commands for the planner in a browser.
//!
//! A worker passes each request to [`respond`] as JSON. `web/src/engine/protocol.ts` has the same types.

mod catalog;
mod command;
mod host;
mod inspect;
mod problem;
mod source;

use quotasim_planner::Error;
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::command::Command;
use crate::problem::Problem;
use crate::source::Source;

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Request {
    Catalog,
    Starter { platform: Option<String>, library: Option<String> },
    Inspect { source: Source },
    Rewrite { source: Source, set: Vec<String> },
    Command { source: Source, command: Command },
    Limits { source: Source, platform: Option<String> },
}

/// Answers with `{"answer": ...}`, or with `{"problems": [...]}`.
#[wasm_bindgen]
pub fn respond(request: &str) -> Result<String, String> {
    host::report_panics();
    let request = serde_json::from_str(request).map_err(|error| error.to_string())?;
    let response = match answer(request) {
        Ok(answer) => json!({ "answer": answer }),
        Err(error) => json!({ "problems": Problem::of_error(error) }),
    };
    Ok(response.to_string())
}

fn answer(request: Request) -> Result<Value, Error> {
    Ok(match request {
        Request::Catalog => catalog::catalog()?,
        Request::Starter { platform, library } => {
            quotasim_commands::starter(platform.as_deref(), library.as_deref())?.into()
        }
        Request::Inspect { source } => json!(inspect::inspect(&source)),
        Request::Rewrite { source, set } => source.text_with(&set)?.into(),
        Request::Command { source, command } => json!(command.execute(&source.document()?)?),
        Request::Limits { source, platform } => json!(command::limits(&source, platform.as_deref())?),
    })
}
