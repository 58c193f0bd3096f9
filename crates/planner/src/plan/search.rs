//! Which value to try next. It follows from the verdicts so far alone, so threads cannot change it.

use quotasim_scenario::{Direction, PlanRange, Unit, units};

use crate::Verdict;

/// The greatest ratio of one outward step.
const STRIDE: f64 = 4.0;
/// Side probes are made only while there are fewer probes than this.
const PROBES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Known {
    pub(super) value: f64,
    pub(super) verdict: Verdict,
    /// Whether the value ran to its end with all the replications that confirm an edge.
    pub(super) settled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct NextProbe {
    pub(super) value: f64,
    /// Whether to run it to its end with all the replications that confirm an edge.
    pub(super) settle: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Search {
    /// The end that is expected to pass, and is the cheaper to simulate.
    pub(super) near: f64,
    pub(super) far: f64,
    pub(super) kind: Unit,
    pub(super) tolerance: f64,
    pub(super) own: Option<f64>,
    /// For a rate, the seconds of the period in which it is written; otherwise 1.
    pub(super) period: f64,
}

impl Search {
    pub(super) fn new(plan: &PlanRange, own: Option<f64>) -> Self {
        let (near, far) =
            if plan.direction == Direction::Maximize { (plan.low, plan.high) } else { (plan.high, plan.low) };
        let period = units::rate_period(&plan.written).map_or(1.0, |(seconds, _)| seconds);
        Self { near, far, kind: plan.unit, tolerance: plan.tolerance, own, period }
    }

    /// Adds to `known`, which is kept in order from the near end.
    pub(super) fn learn(&self, known: &mut Vec<Known>, new: Known) {
        known.retain(|old| old.value != new.value);
        known.insert(known.partition_point(|old| self.is_before(old.value, new.value)), new);
    }

    /// The position of the answer: the last pass of the first stretch that passes.
    pub(super) fn answer(known: &[Known]) -> Option<usize> {
        let first = known.iter().position(|known| known.verdict == Verdict::Pass)?;
        let end = (first..known.len()).find(|&index| known[index].verdict == Verdict::Fail).unwrap_or(known.len());
        known[..end].iter().rposition(|known| known.verdict == Verdict::Pass)
    }

    pub(super) fn next(&self, known: &[Known]) -> Option<NextProbe> {
        let quick = |value| Some(NextProbe { value, settle: false });
        let settle = |known: &Known| (!known.settled).then_some(NextProbe { value: known.value, settle: true });
        let Some(last) = known.last() else { return quick(self.near) };
        let Some(answer) = Self::answer(known) else {
            // Only a narrow part of the range may pass, so the steps are shorter until a value passes.
            return if last.value == self.far { settle(&known[0]) } else { quick(self.outward(last.value, 0.5)) };
        };
        let safe = &known[answer];
        if known[answer..].iter().all(|known| known.verdict != Verdict::Fail) && last.value != self.far {
            return quick(self.outward(last.value, 1.0));
        }
        let Some(beyond) = known.get(answer + 1) else {
            return self.side_probe(known, safe.value, safe.value).or_else(|| settle(safe));
        };
        // Once added replications have overturned a verdict, single runs say too little this close to the edge.
        let is_settling = safe.settled || beyond.settled;
        match self.between(safe.value, beyond.value) {
            Some(value) if is_settling => {
                settle(safe).or_else(|| settle(beyond)).or(Some(NextProbe { value, settle: true }))
            }
            Some(value) => quick(value),
            None => {
                settle(safe).or_else(|| settle(beyond)).or_else(|| self.side_probe(known, safe.value, beyond.value))
            }
        }
    }

    /// Whether two values are within one outward step, and so cost much the same.
    pub(super) fn are_close(&self, one: f64, other: f64) -> bool {
        self.distance(one, other) <= libm::log(STRIDE * 1.2)
    }

    pub(super) fn is_before(&self, one: f64, other: f64) -> bool {
        if self.near < self.far { one < other } else { one > other }
    }

    /// Bisection assumes that there is only one edge. Values beside its path can show that there are more.
    fn side_probe(&self, known: &[Known], safe: f64, beyond: f64) -> Option<NextProbe> {
        let (low, high) = (self.near.min(self.far), self.near.max(self.far));
        let is_new = |value: f64, within: f64| known.iter().all(|known| self.distance(known.value, value) > within);
        let own = self.own.filter(|&own| (self.is_before(own, safe) || self.are_close(own, safe)) && is_new(own, 0.0));
        let aside = [(safe, -0.1), (beyond, 0.1), (beyond, 0.7)].into_iter().filter_map(|(from, by): (f64, f64)| {
            let value = self.roundest(self.moved(from, by * 0.8), self.moved(from, by * 1.2));
            is_new(value, by.abs() / 2.0).then_some(value)
        });
        let value = own.into_iter().chain(aside).find(|value| (low..=high).contains(value))?;
        (known.len() < PROBES).then_some(NextProbe { value, settle: false })
    }

    /// Ratios cannot reach zero, so a range that includes it is stepped through as if it ended here.
    fn floor(&self) -> f64 {
        let (low, high) = (self.near.min(self.far), self.near.max(self.far));
        let least = if self.kind.is_whole() { 0.5 } else { 0.0 };
        if low > 0.0 { low } else { (high / 1e3).max(least) }
    }

    /// The logarithm of the ratio of two values.
    fn distance(&self, one: f64, other: f64) -> f64 {
        let above_zero = |value: f64| if value > 0.0 { value } else { self.floor() / 2.0 };
        libm::log(above_zero(one) / above_zero(other)).abs()
    }

    /// A value at a distance towards the far end.
    fn moved(&self, value: f64, distance: f64) -> f64 {
        value * libm::exp(if self.near < self.far { distance } else { -distance })
    }

    fn outward(&self, from: f64, strides: f64) -> f64 {
        let stride = strides * (self.distance(self.near, self.far) / 5.0).min(libm::log(STRIDE));
        let start = from.max(self.floor() / 2.0);
        let mut value = self.roundest(self.moved(start, stride), self.moved(start, stride * 1.05));
        if self.kind.is_whole() && value == from {
            value += (self.far - self.near).signum();
        }
        let is_inside = self.is_before(from, value) && self.is_before(self.moved(value, stride / 4.0), self.far);
        if is_inside && value >= self.floor() { value } else { self.far }
    }

    /// A value near the middle, unless the two are as close as was asked.
    fn between(&self, one: f64, other: f64) -> Option<f64> {
        let (low, high) = (one.min(other), one.max(other));
        if high <= low * (1.0 + self.tolerance) || high < self.floor() / 1e3 {
            return None;
        }
        let part = |part: f64| if low > 0.0 { low * libm::pow(high / low, part) } else { high * part };
        Some(self.roundest(part(0.47), part(0.53))).filter(|&value| low < value && value < high)
    }

    /// The value with the fewest digits between two, exactly as a scenario would read it.
    fn roundest(&self, one: f64, other: f64) -> f64 {
        let middle = f64::midpoint(one, other);
        let unit = match self.kind {
            Unit::Bytes if middle >= 1024.0 => 1024.0,
            Unit::PerSecond => 1.0 / self.period,
            _ => 1.0,
        };
        let to_digits =
            |digits: usize| format!("{:.digits$e}", middle / unit).parse().map_or(middle, |n: f64| n * unit);
        let value = (0..12).map(to_digits).find(|value| (one.min(other)..=one.max(other)).contains(value));
        let value = value.unwrap_or(middle);
        if self.kind == Unit::PerSecond {
            return value;
        }
        units::parse(&units::format(value, self.kind), self.kind).unwrap_or(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(near: f64, far: f64, kind: Unit) -> Search {
        Search { near, far, kind, tolerance: 0.01, own: None, period: 60.0 }
    }

    /// The answer, and every value that was tried.
    fn run(search: Search, passes: impl Fn(f64, bool) -> bool) -> (Option<f64>, Vec<f64>) {
        let mut known = Vec::new();
        for _ in 0..200 {
            let Some(NextProbe { value, settle }) = search.next(&known) else {
                let answer = Search::answer(&known).map(|answer| known[answer].value);
                return (answer, known.iter().map(|known| known.value).collect());
            };
            let verdict = if passes(value, settle) { Verdict::Pass } else { Verdict::Fail };
            search.learn(&mut known, Known { value, verdict, settled: settle });
        }
        panic!("the search does not end: {known:?}");
    }

    #[test]
    fn any_edge_in_a_thousandfold_range_takes_twenty_probes_and_less_work_than_forty_runs() {
        for edge in (0..690).map(|step| (100.0 * (f64::from(step) / 100.0).exp()).floor()) {
            let (answer, tried) = run(search(100.0, 100_000.0, Unit::Count), |users, _| users <= edge);
            let answer = answer.unwrap();
            assert!(answer <= edge && answer * 1.01 >= edge, "{answer} for {edge}");
            assert!(tried.len() <= 20, "{tried:?}");
            assert!(tried.iter().sum::<f64>() < 35.0 * answer, "{tried:?}");
        }
    }

    #[test]
    fn the_smallest_value_is_found_from_above_and_zero_may_be_an_end() {
        for (kind, far) in [(Unit::Seconds, 0.0), (Unit::PerSecond, 0.3), (Unit::Bytes, 0.0), (Unit::Count, 0.0)] {
            for edge in [1.0, 2.0, 17.0, 299.0] {
                let answer = run(search(300.0, far, kind), |value, _| value >= edge).0.unwrap();
                assert!(answer >= edge && answer <= edge * 1.01, "{answer} for {edge}");
                let answer = run(search(far, 300.0, kind), |value, _| value <= edge).0.unwrap();
                assert!(answer <= edge && answer * 1.01 >= edge, "{answer} for {edge}");
            }
        }
    }

    #[test]
    fn the_whole_range_may_fit_or_none_of_it() {
        assert_eq!(run(search(0.0, 3.0, Unit::Count), |_, _| true).0, Some(3.0));
        assert_eq!(run(search(1.0, 0.0, Unit::Share), |_, _| true).0, Some(0.0));
        assert_eq!(run(search(1.0, 1e6, Unit::Count), |_, _| false).0, None);
    }

    #[test]
    fn a_failing_near_end_does_not_hide_what_passes_further_out() {
        assert_eq!(run(search(1.0, 1000.0, Unit::Count), |n, _| (20.0..=50.0).contains(&n)).0, Some(50.0));
    }

    #[test]
    fn added_replications_overrule_a_single_run_that_passes_or_fails_by_chance() {
        for single_run_edge in [700.0, 1300.0] {
            let passes = |users, settled| users <= if settled { 1000.0 } else { single_run_edge };
            let answer = run(search(10.0, 1e4, Unit::Count), passes).0.unwrap();
            assert!((990.0..=1000.0).contains(&answer), "{answer}");
        }
    }
}
