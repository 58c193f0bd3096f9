//! Sweeps and plans, on all cores.

use criterion::Criterion;
use quotasim_planner::plan::{Assumptions, Options, PlanQuery};
use quotasim_planner::sweep::{Grid, Part};

use crate::support::{document, run, scenario, slow_group};

pub(crate) fn sweep(criterion: &mut Criterion) {
    let mut group = slow_group(criterion, "sweep");
    for (name, file) in [("21 uneven points", "uneven-sweep"), ("10000 small points", "small")] {
        let document = document(file, &[]);
        let sweep = || Grid::check(&document).expect("a grid").run(Part::WHOLE, None, &()).expect("a sweep");
        group.bench_function(name, |bencher| bencher.iter(sweep));
    }
}

/// Each search over a range of 1,000x, beside one run at its answer.
pub(crate) fn plan(criterion: &mut Criterion) {
    let mut group = slow_group(criterion, "plan");
    for (name, size) in [("small", "workloads.world.size=100KB"), ("large", "workloads.world.size=2KB")] {
        let document = document("hot-key", &[size]);
        let options = Options { replications: 1, assumptions: Assumptions::Skip };
        let search = || PlanQuery::check(&document).expect("a question").answer(options, &()).expect("a plan");
        group.bench_function(format!("search/{name}"), |bencher| bencher.iter(search));
        group.bench_function(format!("one run at the answer/{name}"), |bencher| {
            let answer = serde_json::to_value(search()).expect("a plan is JSON")["value"].clone();
            let scenario = scenario("hot-key", &[size, &format!("users.concurrent={answer}")]);
            bencher.iter(|| run(&scenario));
        });
    }
}
