//! A model that breaks a condition gets an error that names the field. No model gets a panic or stops the clock.

use std::ops::ControlFlow;

use quotasim_engine::model::*;
use quotasim_engine::{Observer, Options, Outcome, RunError, Span, Time, simulate};

use crate::random::{Dice, corrupt, rich, seeds};
use crate::small_models::{GET, model, once, step, window, with_limit};

/// Ends a run after a little work, since a valid model may ask for centuries of it.
#[derive(Default)]
struct Impatient {
    reports: u32,
    /// The instant of the latest report, and how many came at that instant.
    latest: (Time, u32),
}

impl Observer for Impatient {
    fn progress(&mut self, now: Time, _: &Outcome) -> ControlFlow<()> {
        (self.reports, self.latest) =
            (self.reports + 1, (now, if self.latest.0 == now { self.latest.1 + 1 } else { 0 }));
        assert!(self.latest.1 < 40, "time stands still at {now:?}");
        if self.reports > 4 && self.latest.1 == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

#[test]
fn a_model_with_one_corrupt_field_is_refused_or_runs() {
    let (mut refused, mut ran, mut panicked) = (0, 0, Vec::new());
    for seed in seeds(3000) {
        let dice = &mut Dice::new(seed);
        let mut model = rich(dice);
        assert_eq!(model.validate(), Ok(()), "seed {seed}");
        let field = corrupt(dice, &mut model);
        let options = Options { seed, series: dice.one_in(2), trace: dice.one_in(2), ..Options::default() };
        let run = std::panic::AssertUnwindSafe(|| simulate(&model, options, &mut Impatient::default()));
        match std::panic::catch_unwind(run) {
            Ok(Err(RunError::InvalidModel(_))) => refused += 1,
            Ok(_) => ran += 1,
            Err(_) => panicked.push((seed, field)),
        }
    }
    assert_eq!(panicked, [], "these seeds and fields");
    assert!(refused > ran / 4 && ran > refused / 4, "{refused} were refused and {ran} ran");
}

#[test]
fn the_error_names_the_field() {
    let message = |change: fn(&mut Model)| {
        let mut model = with_limit(window(5, 60), model(vec![once(0, 0, vec![step(GET), step(GET)])]));
        change(&mut model);
        simulate(&model, Options::default(), &mut ()).unwrap_err().to_string()
    };
    assert_eq!(
        message(|model| model.workloads[0].steps[1].call = CallId(7)),
        "`model.workloads[0].steps[1].call` has the id 7, and the length of that id's table is 2"
    );
    assert_eq!(
        message(|model| model.service.limits[0].users_lag = Some(Span::ZERO)),
        "`model.service.limits[0].users_lag` must be above zero"
    );
}

#[test]
fn sixteen_workloads_can_be_waited_for_and_no_more() {
    let chain = |awaited: u16| {
        let link = |at: u16| Workload { after: at.checked_sub(1).map(WorkloadId), ..once(0, 0, vec![step(GET)]) };
        simulate(&model((0..=awaited).map(link).collect()), Options::default(), &mut ())
    };
    assert!(chain(16).unwrap().cells.iter().all(|cell| cell.tally.completed == 1));
    assert!(matches!(chain(17), Err(RunError::InvalidModel(error)) if error.field == ".workloads"));
}
