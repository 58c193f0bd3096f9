//! How each alternative of the platform's assumptions moves a plan's answer.

use quotasim_scenario::Scenario;

use super::prober::{Evidence, Prober};
use super::search::NextProbe;
use super::slack;
use super::{AlternativePlan, Assumptions, Capacity, Effect, Options, Replanned, capacity};
use crate::queue::try_map;
use crate::sensitivity::Alternative;
use crate::{Error, Monitor, Verdict, compile};

/// `value` is the answer, and `beyond` the nearest value that does not pass: the near end if nothing fits.
pub(super) fn alternatives(
    prober: &Prober<'_>,
    scenario: &Scenario,
    evidence: &Evidence,
    (value, beyond): (Option<f64>, Option<f64>),
    options: Options,
    monitor: &dyn Monitor,
) -> Result<Vec<AlternativePlan>, Error> {
    let all = if options.assumptions == Assumptions::Skip { Vec::new() } else { Alternative::all(scenario) };
    try_map(&all, |alternative| {
        let document = &alternative.apply(prober.document)?;
        let is_unchanged = |value: f64| {
            let whole = evidence.trial(value).filter(|trial| trial.stopped_at.is_none());
            let Some(result) = whole.and_then(|trial| trial.summary.as_ref()) else { return Ok(false) };
            let model = |document| compile(document, &[prober.plan.probe(value)]).map(|scenario| scenario.model);
            Ok::<_, Error>(slack::changes_nothing(&model(prober.document)?, result, &model(document)?))
        };
        let prober = Prober { document, ..*prober };
        // One run picks out the alternatives that may matter, and added replications decide.
        let surely = |value: Option<f64>, verdict: Verdict| {
            let Some(value) = value else { return Ok::<_, Error>(false) };
            if is_unchanged(value)? {
                return Ok(false);
            }
            let quick = prober.try_one(NextProbe { value, settle: false }, None, monitor)?;
            let is_final = quick.is_settled(prober.replications);
            Ok(quick.verdict == verdict
                && (is_final
                    || prober.try_one(NextProbe { value, settle: true }, Some(&quick), monitor)?.verdict == verdict))
        };
        let mut plan = None;
        let (worse, better) = if options.assumptions == Assumptions::PlanEach {
            let options = Options { assumptions: Assumptions::Skip, ..options };
            let under = capacity(document, prober.plan, options, prober.threads / all.len(), monitor)?;
            let reaches = |other: f64| under.value.is_some_and(|found| !prober.search.is_before(found.0, other));
            let sides = (value.is_some_and(|value| !reaches(value)), beyond.is_some_and(reaches));
            let Capacity { value, binding_limit, overdrawn_limits, .. } = under;
            plan = Some(Replanned { value, binding_limit, overdrawn_limits });
            sides
        } else {
            let worse = surely(value, Verdict::Fail)?;
            (worse, !worse && surely(beyond, Verdict::Pass)?)
        };
        let effect = match (worse, better) {
            (true, _) => Effect::Worse,
            (_, true) => Effect::Better,
            _ => Effect::Same,
        };
        Ok(AlternativePlan { alternative: alternative.clone(), effect, plan })
    })
}
