//! A plan in sentences.

use quotasim_planner::plan::{Capacity, Effect, PlanOutcome, Probe};
use quotasim_planner::summary::RANDOM_FAILURES;
use quotasim_planner::{Count, Verdict};

use crate::pages::alternatives::name;
use crate::pages::parts::{self, counted, listed};
use crate::pages::{causes, gaps, losses};
use crate::{Answer, Step, Unit};

/// A planned value with all of its digits: rounding could put it on the failing side.
pub(super) fn shown(plan: &Capacity, value: Count) -> String {
    match plan.probe(Some(value)) {
        Some(probe) if plan.unit != quotasim_planner::Unit::Count => probe.spelled.clone(),
        _ => parts::setting_value(plan.unit, value.0, written(plan)),
    }
}

/// Any value of the plan as a scenario spells it.
pub(super) fn written(plan: &Capacity) -> &str {
    plan.probes.first().map_or("", |probe| &probe.spelled)
}

pub(super) fn range(plan: &Capacity) -> String {
    format!("from {} to {}", shown(plan, plan.between[0]), shown(plan, plan.between[1]))
}

pub(super) fn verdict(plan: &Capacity) -> String {
    let is_too_far = plan.value.is_some() && plan.outcome != PlanOutcome::AllFits && !plan.own_value_fits();
    let own = plan.own_value.filter(|_| is_too_far);
    let own = own.map(|own| format!("The scenario's own value, {}, does not fit.", shown(plan, own)));
    let result = plan.result.as_ref();
    let sentences = [own, Some(answer(plan)), result.and_then(losses::unchecked), result.and_then(gaps::unreached)];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub(in crate::pages) fn answer(plan: &Capacity) -> String {
    let path = &plan.path;
    let Some(value) = plan.value.map(|value| shown(plan, value)) else {
        let cause = plan.cause.as_ref().zip(plan.result.as_ref());
        let cause = cause.map(|(cause, result)| format!(" The cause is {}.", causes::described(result, cause)));
        let range = range(plan);
        return format!(
            "Nothing fits: no value of `{path}` that was tried, {range}, meets the thresholds.{}",
            cause.unwrap_or_default()
        );
    };
    let way = if plan.maximize { "up" } else { "down" };
    let reach = format!("`{path}` can go {way} to {value}");
    if let Some(cap) = plan.cap.as_ref().filter(|_| plan.outcome == PlanOutcome::AtCap) {
        return format!("{reach}. The platform's cap `{}` allows no more.", cap.name);
    }
    match (plan.outcome, &plan.cause) {
        (PlanOutcome::AllFits, _) if plan.monotone => format!("The whole range fits: {reach}, and perhaps further."),
        (PlanOutcome::AllFits, _) => format!("The far end of the range fits: `{path}` can be {value}."),
        (_, Some(limit)) if plan.binding_limit.is_some() => {
            format!("{reach}. Beyond that, `{limit}` is the bottleneck.")
        }
        (_, Some(cause)) => format!("{reach}. Beyond that, the cause of failure is {}.", causes::named(cause)),
        (_, None) => format!("{reach}."),
    }
}

pub(super) fn answers(plan: &Capacity) -> Vec<Answer> {
    let nearest_failure = if plan.value.is_some() { plan.probe(plan.beyond) } else { plan.probes.first() };
    let nearest_failure = nearest_failure.map(|probe| format!("At {}, {}.", shown(plan, probe.value), failure(probe)));
    let cap = plan.cap.as_ref().map(|cap| {
        format!("The range ends at {}, because the next value is not allowed: {}.", shown(plan, cap.value), cap.error)
    });
    let by_chance = (plan.value.is_some() && plan.cause.as_deref() == Some(RANDOM_FAILURES))
        .then(|| "Random failures decide this answer, not a limit: more requests mean more failures.".to_owned());
    let chance = plan.result.as_ref().and_then(causes::chance_note);
    let at = plan.probe(plan.value).or(plan.probes.first()).map(|probe| format!("At {}", shown(plan, probe.value)));
    let lost = plan.result.as_ref().and_then(|result| losses::answer(result, at));
    let answers = [
        Answer::of("Headroom", [headroom(plan), gaps::overdrawn_note(&plan.overdrawn_limits)]),
        Answer::of("What breaks first", [nearest_failure, cap, chance, by_chance]),
        lost,
        Answer::of("How sure this is", [plan.probe(plan.value).map(confidence)].into_iter().chain(assumptions(plan))),
    ];
    answers.into_iter().flatten().collect()
}

pub(super) fn steps(plan: &Capacity) -> Vec<Step> {
    let setting = |value| plan.probe(value).map(|probe| format!("{}={}", plan.path, probe.spelled));
    let (answer, beyond) = (setting(plan.value), setting(plan.beyond));
    let advice = match plan.beyond {
        _ if !plan.own_value_fits() => {
            Some(Step::new("Find the smallest changes that make the scenario's own value fit.", "advise", []))
        }
        Some(value) => {
            let text = format!("To go further, find the smallest changes that make {} fit.", shown(plan, value));
            Some(Step::new(text, "advise", &beyond))
        }
        None => None,
    };
    let unchecked = plan.result.as_ref().filter(|result| losses::unchecked(result).is_some());
    let wider = (plan.outcome == PlanOutcome::AllFits).then(|| Step {
        text: "To find the limit, widen `plan.between` and plan again.".to_owned(),
        ..Step::default()
    });
    let steps = [
        plan.result.as_ref().and_then(gaps::reaching_step),
        unchecked.map(|result| losses::checking_step(result, answer.as_ref())),
        answer.as_ref().map(|answer| Step::new("See the answer's run in full.", "run", [answer])),
        advice,
        wider,
    ];
    steps.into_iter().flatten().collect()
}

fn headroom(plan: &Capacity) -> Option<String> {
    let (own, value, headroom) = (plan.own_value?, plan.value?, plan.headroom?);
    let (own_shown, share) = (shown(plan, own), Unit::Share.format(headroom.abs()));
    let (towards, away) = if plan.maximize { ("rise", "fall") } else { ("fall", "rise") };
    Some(match plan.probe(Some(own)) {
        Some(probe) if probe.verdict != Verdict::Pass && headroom > 0.0 => {
            format!("The scenario's own value, {own_shown}, fails.")
        }
        _ if own == value => {
            format!("The scenario's own value, {own_shown}, is the answer: there is no headroom.")
        }
        _ if headroom > 0.0 => {
            let least = if plan.outcome == PlanOutcome::AllFits { "at least " } else { "" };
            format!("The scenario's own value, {own_shown}, can {towards} by {least}{share}.")
        }
        _ if plan.outcome == PlanOutcome::AllFits => {
            format!("The scenario's own value, {own_shown}, is outside the range.")
        }
        _ => format!("The scenario's own value, {own_shown}, is beyond the answer: it must {away} by {share}."),
    })
}

fn failure(probe: &Probe) -> String {
    let failing = probe.thresholds.iter().filter(|judged| !judged.passed);
    let failing: Vec<String> =
        failing.map(causes::failure).chain(probe.backlog.iter().map(causes::piling_up)).collect();
    match probe.verdict {
        Verdict::Doubtful => format!(
            "the scenario passes on average, but a longer run may not: {} of {} passed",
            probe.passes,
            counted(probe.replications.into(), "replication")
        ),
        _ if failing.is_empty() => "the backlog grows until the run has to stop".to_owned(),
        _ => failing.join(", and "),
    }
}

fn confidence(probe: &Probe) -> String {
    let (passes, runs) = (probe.passes, probe.replications);
    if runs == 1 {
        return "The answer comes from one run. More replications would show how much it varies by chance.".to_owned();
    }
    let pooled = if passes < runs { " Over all runs together, the thresholds hold with 95% confidence." } else { "" };
    format!("The answer passed in {passes} of {runs} runs with different seeds.{pooled}")
}

pub(super) fn with_effect(plan: &Capacity, effect: Effect) -> Vec<String> {
    plan.alternatives.iter().filter(|other| other.effect == effect).map(|other| name(&other.alternative)).collect()
}

fn assumptions(plan: &Capacity) -> [Option<String>; 3] {
    let (worse, better) = (with_effect(plan, Effect::Worse), with_effect(plan, Effect::Better));
    let all = counted(plan.alternatives.len() as f64, "alternative assumption");
    let is_same = worse.is_empty() && better.is_empty() && !plan.alternatives.is_empty();
    [
        (!worse.is_empty()).then(|| format!("The answer depends on assumptions: it fails under {}.", listed(&worse))),
        (!better.is_empty()).then(|| format!("More would fit under {}.", listed(&better))),
        is_same.then(|| format!("The answer is the same under each of {all}.")),
    ]
}

pub(super) fn notes(plan: &Capacity) -> Vec<String> {
    let mut notes: Vec<String> = not_monotone(plan).into_iter().collect();
    notes.extend(plan.result.iter().filter_map(|result| gaps::never_fired_note(&result.never_fired)));
    notes.extend(gaps::untested_note(&plan.untested_limits, &plan.unmeasured_limits));
    notes
}

fn not_monotone(plan: &Capacity) -> Option<String> {
    let value = plan.value.filter(|_| !plan.monotone)?;
    let is_beyond = |probe: &Probe| probe.value != value && (probe.value > value) == plan.maximize;
    let surprising = |beyond: bool, verdict: Verdict, verb: &str| {
        let probes = plan.probes.iter().filter(|probe| is_beyond(probe) == beyond && probe.verdict == verdict);
        let values: Vec<String> = probes.map(|probe| shown(plan, probe.value)).collect();
        (!values.is_empty()).then(|| format!(" {verb} at {}.", listed(&values)))
    };
    let sides = [
        surprising(false, Verdict::Fail, "Before the answer, the thresholds fail"),
        surprising(true, Verdict::Pass, "Beyond the answer, the thresholds hold again"),
    ];
    Some(format!(
        "Passing and failing values are mixed. The answer is the end of the first range that passes, and values that were not tried may differ.{}",
        sides.into_iter().flatten().collect::<String>()
    ))
}
