//! Cuts a failing model down to what the failure needs.

use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};

use quotasim_engine::model::*;
use quotasim_engine::{Share, Span, Time};

/// Runs a check. If it panics, it is run again on the smallest model found on which it does, and that is shown.
pub(crate) fn check<T>(model: &Model, seed: u64, check: fn(&Model, u64) -> T) -> T {
    let attempt = |model: &Model| catch_unwind(AssertUnwindSafe(|| check(model, seed)));
    attempt(model).unwrap_or_else(|_| {
        let hook = take_hook();
        set_hook(Box::new(|_| {}));
        let mut model = model.clone();
        while let Some(smaller) = simpler(&model).into_iter().find(|other| *other != model && attempt(other).is_err()) {
            model = smaller;
        }
        set_hook(hook);
        println!("seed {seed}, cut down to:\n{}", describe(&model));
        check(&model, seed)
    })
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
    edit(&|model| model.service.calls.iter_mut().for_each(|call| call.failure_rate = Share::NONE));
    edit(&|model| model.service.calls.iter_mut().for_each(|call| call.cache_lifetime = Span::ZERO));
    edit(&|model| model.people.users.iter_mut().for_each(|users| users.session = None));
    for place in 0..model.people.places.len() {
        edit(&|model| model.people.places[place].stay = None);
        edit(&|model| model.people.places[place].lifetime = None);
    }
    for kind in 0..model.people.homes.len() {
        edit(&|model| model.people.homes[kind].count = model.people.homes[kind].count.saturating_sub(1));
    }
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
        let changes: [fn(&mut Workload); 14] = [
            |workload| workload.until = Time::ZERO,
            |workload| workload.count = 1,
            |workload| workload.gap = None,
            |workload| workload.delay = None,
            |workload| workload.deadline = None,
            |workload| workload.chance = Share::ALL,
            |workload| workload.merge = None,
            |workload| workload.stream = None,
            |workload| workload.after = None,
            |workload| workload.kick = Share::NONE,
            |workload| workload.places.clear(),
            |workload| workload.groups.clear(),
            |workload| workload.follow_ups.clear(),
            |workload| workload.steps.truncate(if workload.owners == Owners::Rows { usize::MAX } else { 1 }),
        ];
        changes.iter().for_each(|change| edit(&|model| change(&mut model.workloads[index])));
        let changes: [fn(&mut Step); 7] = [
            |step| step.retry = Retry::default(),
            |step| step.pace = None,
            |step| step.lock = None,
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
fn describe(model: &Model) -> String {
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
