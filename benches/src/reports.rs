//! The report's writers, for ten minutes and for a week.

use criterion::Criterion;
use quotasim_report::{Fonts, Page, Trace, TraceFilter, junit, markdown, pages};

use crate::support::{scenario, slow_group};

pub(crate) fn bench(criterion: &mut Criterion) {
    let mut group = slow_group(criterion, "report");
    let write = |page: &Page| (page.pngs(&Fonts::default()), page.html(&[]), markdown(page), junit(page));
    for (size, duration) in [("small", "duration=10m"), ("large", "duration=168h")] {
        let scenario = scenario("small", &[duration, "workloads.world.size=500KB"]);
        let run = quotasim_planner::run(&scenario, true, &()).expect("a run");
        let describe = || pages::run(&run.summary, run.timeline.as_ref(), None, &scenario.platform.error_colours);
        let (page, plain) = (describe(), Page { charts: Vec::new(), ..describe() });
        group.bench_function(format!("tables, csv and json/{size}"), |bencher| bencher.iter(describe));
        group.bench_function(format!("terminal/{size}"), |bencher| bencher.iter(|| page.terminal(Some(100))));
        group.bench_function(format!("html, markdown and junit/{size}"), |bencher| bencher.iter(|| write(&plain)));
        group.bench_function(format!("the same with svg and png/{size}"), |bencher| bencher.iter(|| write(&page)));
        group.bench_function(format!("a traced run/{size}"), |bencher| {
            bencher.iter(|| {
                let mut trace = Trace::new(std::io::sink(), &scenario.model, TraceFilter::default()).expect("a trace");
                quotasim_planner::trace(&scenario, 0, &mut trace, &()).expect("a run");
                trace.finish().expect("a trace")
            });
        });
    }
}
