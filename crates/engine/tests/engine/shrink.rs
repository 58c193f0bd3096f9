//! Cuts a failing model down to what the failure needs.

use quotasim_engine::model::*;
use quotasim_engine::{Share, Span, Time};

pub(crate) fn shrink(mut model: Model, fails: impl Fn(&Model) -> bool) -> Model {
    while let Some(smaller) = simpler(&model).into_iter().find(|other| *other != model && fails(other)) {
        model = smaller;
    }
    model
}

/// Workloads are silenced and limits are left unpaid, never removed, so that all ids stay right.
fn simpler(model: &Model) -> Vec<Model> {
    let mut all = Vec::new();
    let mut edit = |change: &dyn Fn(&mut Model)| {
        all.push(model.clone());
        change(all.last_mut().unwrap());
    };
    edit(&|model| model.warmup = Span::ZERO);
    edit(&|model| {
        model.duration = Span::from_secs(model.duration.as_secs_f64() as u64 * 3 / 4 + 1).max(model.warmup + Span(1))
    });
    edit(&|model| model.service.failure_rate = Share::NONE);
    edit(&|model| model.service.cache_lifetime = Span::ZERO);
    edit(&|model| model.people.users.iter_mut().for_each(|users| users.session = None));
    (0..model.incidents.len()).for_each(|index| edit(&|model| drop(model.incidents.remove(index))));
    for limit in (0..model.service.limits.len()).map(LimitId::from_index) {
        edit(&|model| {
            for leg in model.service.calls.iter_mut().flat_map(|call| &mut call.legs) {
                leg.levels.iter_mut().for_each(|level| level.retain(|charge| charge.limit != limit));
                leg.levels.retain(|level| !level.is_empty());
            }
        });
    }
    for (index, workload) in model.workloads.iter().enumerate() {
        let changes: [fn(&mut Workload); 7] = [
            |workload| workload.until = Time::ZERO,
            |workload| workload.count = 1,
            |workload| workload.gap = None,
            |workload| workload.delay = None,
            |workload| workload.deadline = None,
            |workload| workload.chance = Share::ALL,
            |workload| workload.steps.truncate(1),
        ];
        changes.iter().for_each(|change| edit(&|model| change(&mut model.workloads[index])));
        let changes: [fn(&mut Step); 6] = [
            |step| step.retry = Retry::default(),
            |step| step.pace = None,
            |step| step.budget = None,
            |step| step.wait = None,
            |step| step.count = 1,
            |step| step.chance = Share::ALL,
        ];
        for step in 0..workload.steps.len() {
            changes.iter().for_each(|change| edit(&|model| change(&mut model.workloads[index].steps[step])));
        }
    }
    all
}

/// The parts of a model that take part in its run, one a line.
pub(crate) fn describe(model: &Model) -> String {
    let Model { duration, warmup, people, service, incidents, .. } = model;
    let mut lines = vec![format!("{duration:?} after {warmup:?}; {incidents:?}"), format!("{people:?}")];
    lines.push(format!(
        "{:?}",
        Service { calls: Vec::new(), limits: Vec::new(), errors: Vec::new(), ..service.clone() }
    ));
    for workload in model.workloads.iter().filter(|workload| workload.until > Time::ZERO) {
        lines.push(format!("{workload:?}"));
        for step in &workload.steps {
            let call = &service.calls[step.call.index()];
            let charges = call.legs.iter().flat_map(|leg| leg.levels.iter().flatten());
            let limits = charges.map(|charge| charge.limit).chain(step.pace);
            for line in
                [format!("{call:?}")].into_iter().chain(limits.map(|id| format!("{:?}", service.limits[id.index()])))
            {
                lines.extend((!lines.contains(&line)).then_some(line));
            }
        }
    }
    lines.join("\n")
}
