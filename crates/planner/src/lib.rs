//! Replications, sweeps and searches over quotasim scenarios.
