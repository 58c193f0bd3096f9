//! Tables, charts and pages from quotasim results.
