//! The first phase: from text to a YAML tree, and from a tree to typed fields.

pub(crate) mod read;
pub(crate) mod source;
pub(crate) mod spec;
pub(crate) mod yaml;
