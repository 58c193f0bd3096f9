//! A simulator and capacity planner for rate-limited APIs.
fn main() {}
