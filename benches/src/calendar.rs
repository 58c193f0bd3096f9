//! The event queue under the classic "hold" load: take the first entry, and put one back a random time later.

use criterion::{BenchmarkId, Criterion, Throughput};
use quotasim_engine::calendar::{Calendar, Entry};
use quotasim_engine::random::RngSource;
use quotasim_engine::{Span, Time, Varying};

pub(crate) fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("calendar");
    group.throughput(Throughput::Elements(1));
    for entries in [1_000, 1_000_000] {
        group.bench_function(BenchmarkId::from_parameter(entries), |bencher| {
            let mut stream = RngSource::new(1, 0).people().session;
            let mut later = || Varying::Exponential(Span::from_secs(20)).draw(&mut stream);
            let mut calendar = Calendar::default();
            (0..entries).for_each(|order| calendar.push(Entry { at: Time::ZERO + later(), order, what: order }));
            bencher.iter(|| {
                let first = calendar.pop_until(Time::NEVER, u64::MAX).expect("as many go in as come out");
                calendar.push(Entry { at: first.at + later(), ..first });
            });
        });
    }
}
