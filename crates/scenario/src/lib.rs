//! Reads quotasim scenarios into checked models.
