//! Reads quotasim scenarios into checked models.

pub mod table;
