//! The first phase: from text to a YAML tree, and from a tree to typed fields.

mod read;
mod source;
mod spec;
pub(crate) mod yaml;

pub(crate) use self::read::*;
pub(crate) use self::source::*;
pub(crate) use self::spec::*;
pub(crate) use self::yaml::{DISTRIBUTIONS, Entry, Node, Value, merge, same_name};
