//! The language: every field of a scenario, a platform file and a library file, with its type.

mod people;
mod platform;
mod scenario;
mod workload;

pub(crate) use people::*;
pub(crate) use platform::*;
pub(crate) use scenario::*;
pub(crate) use workload::*;

use crate::bounds;
use crate::read::Named;

type Kinds<T> = Named<T, { bounds::KINDS }>;
type Entries<T> = Named<T, { bounds::ENTRIES }>;
