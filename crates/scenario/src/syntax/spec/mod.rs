//! The language: every field of a scenario, a platform file and a library file, with its type.

mod calls;
mod game;
mod limits;
mod people;
mod platform;
mod scenario;
mod tables;
mod workload;

pub(crate) use calls::*;
pub(crate) use game::*;
pub(crate) use limits::*;
pub(crate) use people::*;
pub(crate) use platform::*;
pub(crate) use scenario::*;
pub(crate) use tables::*;
pub(crate) use workload::*;

use crate::bounds;
use crate::syntax::read::{Named, NumberType, Read};
use crate::syntax::yaml;

type SmallMap<T> = Named<T, { bounds::KINDS }>;
type LargeMap<T> = Named<T, { bounds::ENTRIES }>;

/// The type of number that the schema has at a dotted path.
pub(crate) fn number_at(path: &str) -> Option<NumberType> {
    let path = path.to_ascii_lowercase();
    let segments = Some(yaml::segments(&path)).filter(|segments| segments.len() <= bounds::NESTING)?;
    ScenarioSpec::number_at(&segments).or_else(|| PlatformSpec::number_at(&segments))
}
