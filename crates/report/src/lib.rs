//! Tables, charts and pages from quotasim results.
//!
//! A command describes what it found as a [`Page`], in no particular format. [`Page::pngs`], [`Page::html`],
//! [`markdown()`] and [`junit()`] turn it into bytes; this crate touches no file. Give text from users as it is, because
//! each format escapes it.

pub mod chart;
mod data;
mod draw;
mod html;
mod junit;
mod markdown;
mod page;
pub mod pages;
// A browser shows the charts of the HTML page.
#[cfg(not(target_family = "wasm"))]
mod png;
mod shell;
mod table;
// A browser has no terminal, and the library that styles tables does not build for one.
#[cfg(not(target_family = "wasm"))]
mod terminal;
mod text;
mod trace;

pub use chart::Chart;
pub use data::{Csv, DataFile};
pub use html::{SCRIPT, style_sheet};
pub use junit::junit;
pub use markdown::markdown;
pub use page::{Answer, Assumption, Check, Command, Figure, Listing, Page, Source, Status, Step, Term};
#[cfg(not(target_family = "wasm"))]
pub use png::Fonts;
pub use quotasim_planner::Unit;
pub use shell::{portable_path, shell_command};
pub use table::{Cell, Table};
pub use text::printable;
pub use trace::{Trace, TraceFilter};
