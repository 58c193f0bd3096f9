//! What the commands do, for the command line and the browser alike.
//!
//! A front end reads the arguments, supplies the files, and shows or stores the pages.

mod invocation;
pub mod limits;
mod starter;
mod terms;

pub use invocation::{Invocation, check_plan, sweep_page, with_recipe};
pub use starter::{find_builtin, starter};
