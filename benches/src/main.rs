//! Criterion benchmarks. `cargo bench -p quotasim-benches -- NAME` runs those whose names match.

mod calendar;
mod planning;
mod reading;
mod replay;
mod reports;
mod runs;
mod support;

use std::time::Duration;

use criterion::Criterion;

// The binary's allocator, so that the figures are the binary's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let mut criterion = Criterion::default().sample_size(10).warm_up_time(Duration::from_secs(1)).configure_from_args();
    let groups = [
        calendar::bench,
        runs::limiters,
        runs::realistic,
        runs::platforms,
        runs::libraries,
        reading::bench,
        planning::sweep,
        planning::plan,
        replay::bench,
        reports::bench,
    ];
    groups.into_iter().for_each(|group: fn(&mut Criterion)| group(&mut criterion));
    criterion.final_summary();
}
