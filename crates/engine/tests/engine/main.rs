//! The engine against a reference simulator, against properties of any model, and against its past faults.
#![allow(clippy::unwrap_used)]

mod agreement;
mod random;
mod record;
mod reference;
mod shrink;
