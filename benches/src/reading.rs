//! From text to a checked model.

use criterion::Criterion;
use quotasim_scenario::Document;

use crate::support::path;

pub(crate) fn bench(criterion: &mut Criterion) {
    let small = std::fs::read_to_string(path("small")).expect("a scenario");
    let workload = |n| format!("  w{n}: {{per: user, rate: 1/h, call: UpdateAsync, key: \"k{n}_{{user}}\"}}\n");
    let large = small.replace("workloads:\n", &format!("workloads:\n{}", (0..200).map(workload).collect::<String>()));
    let mut group = criterion.benchmark_group("scenario");
    for (size, text) in [("small", small), ("large", large)] {
        let parse = || Document::from_text(&text, &path("small")).expect("a scenario");
        group.bench_function(format!("parse/{size}"), |bencher| bencher.iter(parse));
        let document = parse();
        group.bench_function(format!("compile/{size}"), |bencher| {
            bencher.iter(|| document.compile(&[]).expect("a model"))
        });
    }
}
