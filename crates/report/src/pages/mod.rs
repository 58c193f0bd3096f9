//! The page of each command. The caller adds its [`Source`](crate::Source).

mod columns;
mod compare;
mod errors;
mod parts;
mod run;
mod sweep;

pub use compare::compare;
pub use run::run;
pub use sweep::sweep;
