//! The part of a plan's range that can be searched.

use quotasim_engine::model::Users;
use quotasim_scenario::{Diagnostics, Document, PlanRange, Scenario};

use super::Cap;
use crate::canonical::canonical_form;
use crate::{Count, compile};

/// If one end of the range is beyond a cap of the platform: the plan with its range cut at that cap, and the cap.
pub(super) fn within_caps(document: &Document, plan: &PlanRange) -> Result<(PlanRange, Option<Cap>), Diagnostics> {
    let errors_at = |value: f64| compile(document, &[plan.probe(value)]).err();
    let (mut valid, mut invalid, refusal) = match (errors_at(plan.low), errors_at(plan.high)) {
        (None, None) => return Ok((plan.clone(), None)),
        (None, Some(errors)) if plan.unit.is_whole() => (plan.low, plan.high, errors),
        (Some(errors), None) if plan.unit.is_whole() => (plan.high, plan.low, errors),
        (Some(errors), _) | (_, Some(errors)) => return Err(errors),
    };
    let mut nearest_errors = refusal.clone();
    loop {
        let middle = f64::midpoint(valid, invalid).floor();
        if middle == valid || middle == invalid {
            break;
        }
        match errors_at(middle) {
            Some(errors) => (invalid, nearest_errors) = (middle, errors),
            None => valid = middle,
        }
    }
    let Some((name, error)) = nearest_errors.0.iter().find_map(|error| Some((error.cap()?, error))) else {
        return Err(refusal);
    };
    let mut plan = plan.clone();
    *(if valid < invalid { &mut plan.high } else { &mut plan.low }) = valid;
    Ok((plan, Some(Cap { name: name.to_owned(), value: Count(valid), error: error.message().to_owned() })))
}

/// Refuses a range whose ends are invalid, give the same simulation, or are never reached within the run.
pub(crate) fn check_ends(document: &Document, plan: &PlanRange) -> Result<(), Diagnostics> {
    let (plan, cap) = within_caps(document, plan)?;
    let (low, high) = (compile(document, &[plan.probe(plan.low)])?, compile(document, &[plan.probe(plan.high)])?);
    let peak = |scenario: &Scenario| scenario.model.people.users.as_ref().map(Users::peak);
    if let Some((peak, reached)) = high.model.unreached_peak().filter(|_| peak(&low) != peak(&high)) {
        let share = reached * 100 / peak;
        let message = format!(
            "the run reaches only {share}% of the shape's peak, so the planned number of users would never be simulated"
        );
        return Err(plan.error(message).help("make `duration` longer, or begin the shape nearer to its peak").into());
    }
    if cap.is_none() && canonical_form(low) == canonical_form(high) {
        let message =
            format!("planning `{}` changes nothing: both ends of the range give the same simulation", plan.path);
        return Err(plan.error(message).help("plan a setting that a workload uses").into());
    }
    Ok(())
}
