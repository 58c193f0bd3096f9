//! The page of each command. The caller adds its [`Source`](crate::Source).

mod advise;
mod alternatives;
mod audit;
mod causes;
mod check;
mod columns;
mod compare;
mod cost;
mod errors;
mod game;
mod gaps;
mod losses;
mod parts;
mod plan;
mod review;
mod run;
mod storage;
mod sweep;

pub use advise::advise;
pub use alternatives::with_alternatives;
pub use audit::{audit, play_script};
pub use check::check;
pub use compare::compare;
pub use errors::ErrorColours;
pub use plan::plan;
pub use review::review;
pub use run::run;
pub use storage::storage;
pub use sweep::sweep;
