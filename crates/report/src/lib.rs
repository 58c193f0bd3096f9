//! Tables, charts and pages from quotasim results.
//!
//! A command describes what it found as a [`Page`], in no particular format. [`Page::terminal`] then prints it, and
//! [`Folder::write`] stores it as HTML, PNG, Markdown, JUnit, CSV and JSON. Text from users is given as it is; each
//! format escapes it.

pub mod chart;
mod data;
mod draw;
mod folder;
mod html;
mod junit;
mod markdown;
mod page;
pub mod pages;
mod png;
mod table;
mod terminal;
mod text;
mod trace;

pub use chart::Chart;
pub use data::{Csv, DataFile};
pub use folder::{Claim, Folder, FolderError, Owner, Written};
pub use page::{Assumption, Check, Figure, Listing, Page, Source, Status};
pub use quotasim_planner::Unit;
pub use table::{Cell, Table};
pub use text::{printable, shell_command};
pub use trace::{Trace, TraceFilter};
