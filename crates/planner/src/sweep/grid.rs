//! The points of a sweep, all checked before any runs.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use quotasim_scenario::bounds::ALL_REQUESTS;
use quotasim_scenario::{Diagnostic, Diagnostics, Document, Files, LIBRARIES, Override, PLATFORMS, Scenario};
use rayon::prelude::*;
use serde_json::Value;
use siphasher::sip128::{Hasher128, SipHasher13};

use super::result::position;
use super::{Axis, Part};
use crate::canonical::canonical_form;
use crate::{Count, compile};

/// Points are checked in batches of this size. After this many invalid points, checking stops.
const BATCH: usize = 256;

/// A sweep that has been validated. It keeps no models: each is built again when its point runs.
#[derive(Debug)]
pub struct Grid {
    pub(super) document: Document,
    swept: Vec<quotasim_scenario::Axis>,
    axes: Vec<Axis>,
    /// For each point, roughly the requests of all its replications.
    pub(super) costs: Vec<f64>,
    files: BTreeSet<PathBuf>,
    first: Scenario,
}

impl Grid {
    pub fn check(document: &Document) -> Result<Self, Diagnostics> {
        let checked = document.sweep().and_then(|swept| Self::check_points(document, swept));
        checked.map_err(|Diagnostics(errors)| {
            // An error of the file itself is found at every point, so it is shown without naming a point.
            let own = compile(document, &[]).err().unwrap_or_default().0;
            let is_shared = |error: &Diagnostic| errors.iter().any(|found| found.is_like(error));
            let is_unswept = document.sweep().map_or(true, |swept| swept.is_empty());
            let own: Vec<_> = own.into_iter().filter(|error| is_unswept || is_shared(error)).collect();
            Diagnostics::sorted([own, errors].concat())
        })
    }

    fn check_points(document: &Document, swept: Vec<quotasim_scenario::Axis>) -> Result<Self, Diagnostics> {
        if swept.is_empty() {
            let help = "add a sweep, as in `sweep: {users.concurrent: [1000, 10000]}`, or use `quotasim run`";
            return Err(Diagnostic::new(format!("{} has no `sweep`", document.path().display())).help(help).into());
        }
        let axes: Vec<Axis> = swept.iter().map(describe).collect();
        let overrides = |index| overrides(&swept, &axes, index);
        let size: usize = axes.iter().map(|axis| axis.values.len()).product();
        let inner: Vec<_> = axes.iter().map(inner_values).collect();
        // A number inside a range brings no new names, and matters only if an end of the range does.
        let is_inner = |index| inner.iter().zip(position(&axes, index)).any(|(inner, place)| inner[place]);
        let corners: Vec<usize> = (0..size).filter(|&index| !is_inner(index)).collect();
        let canonical = |index| document.compile(&overrides(index)).ok().map(canonical_form);
        let idle = (0..axes.len()).filter(|&axis| has_no_effect(&axes, axis, &corners, canonical));
        let mut errors: Vec<_> = idle.map(|axis| no_effect_error(&swept[axis])).collect();
        let has_useless_axis = !errors.is_empty();
        let (mut costs, mut files, mut bad_points) = (Vec::new(), BTreeSet::new(), 0);
        let look_at = |index| {
            // Looking up the thresholds' names is half of a check.
            let check = if is_inner(index) { Document::compile } else { compile };
            check(document, &overrides(index)).map(|scenario| (cost(&scenario), scenario.files))
        };
        for start in (0..size).step_by(BATCH) {
            let batch: Vec<_> = (start..size.min(start + BATCH)).into_par_iter().map(look_at).collect();
            for point in batch {
                match point {
                    Ok((cost, read)) => {
                        costs.push(cost);
                        files.extend(read);
                    }
                    Err(Diagnostics(mut more)) => {
                        bad_points += 1;
                        more.retain(|error| errors.iter().all(|known| known.message() != error.message()));
                        errors.extend(more);
                    }
                }
            }
            if bad_points >= BATCH || has_useless_axis {
                break;
            } else if costs.iter().sum::<f64>() > ALL_REQUESTS {
                let error = swept[0].error(format!("this sweep would make more than {ALL_REQUESTS:.0e} requests"));
                let help = "use fewer points or replications, or let `plan` search for the largest value that passes";
                return Err(error.help(help).into());
            }
        }
        if !errors.is_empty() {
            return Err(Diagnostics(errors));
        }
        let first = document.compile(&overrides(0))?;
        Ok(Self { document: document.clone(), swept, axes, costs, files, first })
    }

    pub fn first(&self) -> &Scenario {
        &self.first
    }

    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    pub fn size(&self) -> usize {
        self.costs.len()
    }

    pub fn overrides(&self, index: usize) -> Vec<Override> {
        overrides(&self.swept, &self.axes, index)
    }

    /// A point's values, as results give them.
    pub fn set(&self, index: usize) -> IndexMap<String, Value> {
        let value = |axis: &Axis, place: usize| match &axis.numbers {
            Some(numbers) => serde_json::json!(Count(numbers[place])),
            None => axis.values[place].clone().into(),
        };
        let places = self.axes.iter().zip(position(&self.axes, index));
        places.map(|(axis, place)| (axis.path.clone(), value(axis, place))).collect()
    }

    /// A digest of everything that decides the results: the release, the scenario, its overrides and the files it names.
    pub fn fingerprint(&self) -> Result<String, Diagnostic> {
        let mut hasher = SipHasher13::new();
        let overrides = self.document.overrides().iter().map(Override::to_string);
        let own = [env!("CARGO_PKG_VERSION"), self.document.text(), &self.first.name].map(str::to_owned);
        own.into_iter().chain(overrides).for_each(|text| text.hash(&mut hasher));
        PLATFORMS.iter().chain(LIBRARIES).for_each(|builtin| builtin.text.hash(&mut hasher));
        // Sorted by content, because each machine may keep the files in a folder of its own.
        let digest = |path: &PathBuf| {
            digest_of_file(self.document.files(), path)
                .map_err(|error| Diagnostic::new(format!("cannot read {}: {error}", path.display())))
        };
        let files: BTreeSet<_> =
            self.files.iter().map(|path| Ok((path.file_name(), digest(path)?))).collect::<Result<_, Diagnostic>>()?;
        files.iter().for_each(|(_, digest)| hasher.write(&digest.to_le_bytes()));
        Ok(format!("{:032x}", hasher.finish128().as_u128()))
    }

    /// The files that any point reads, besides the scenario's own.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter()
    }

    /// A part's points. They are dealt out in order of cost, so that parts are alike and cheap points fill the last gaps.
    pub(super) fn costliest_first(&self, part: Part) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.size()).collect();
        order.sort_by(|&a, &b| self.costs[b].total_cmp(&self.costs[a]));
        part.deal(order)
    }
}

/// Whether an axis has several values that all give the same valid scenario, at each of the `corners`.
fn has_no_effect<Q: PartialEq>(
    axes: &[Axis],
    axis: usize,
    corners: &[usize],
    canonical: impl Fn(usize) -> Option<Q> + Sync,
) -> bool {
    let stride: usize = axes[axis + 1..].iter().map(|later| later.values.len()).product();
    let is_change = |&index: &usize| match position(axes, index)[axis] {
        0 => false,
        place => canonical(index).is_none_or(|form| Some(form) != canonical(index - place * stride)),
    };
    axes[axis].values.len() > 1 && !corners.par_iter().any(is_change)
}

fn no_effect_error(axis: &quotasim_scenario::Axis) -> Diagnostic {
    axis.error(format!("sweeping `{}` changes nothing: every value gives the same simulation", axis.path))
        .help("sweep a setting that a workload uses and that no other swept path replaces, or remove this path")
}

/// For each of an axis's values, whether it is a number strictly inside their range.
fn inner_values(axis: &Axis) -> Vec<bool> {
    let Some(numbers) = &axis.numbers else { return vec![false; axis.values.len()] };
    let (least, most) = numbers.iter().fold((f64::MAX, f64::MIN), |(least, most), n| (least.min(*n), most.max(*n)));
    numbers.iter().map(|number| least < *number && *number < most).collect()
}

fn cost(scenario: &Scenario) -> f64 {
    /// Setting a run up and summing it costs about as much as this many requests.
    const OVERHEAD: f64 = 2_000.0;
    (scenario.estimated_requests + OVERHEAD) * f64::from(scenario.replications)
}

fn describe(axis: &quotasim_scenario::Axis) -> Axis {
    Axis {
        path: axis.path.clone(),
        values: axis.values.iter().map(Override::value).collect(),
        numbers: axis.numbers.as_ref().map(|(_, numbers)| numbers.clone()),
        unit: axis.numbers.as_ref().map(|&(kind, _)| kind.in_results()).unwrap_or_default(),
        log: axis.logarithmic,
    }
}

fn overrides(swept: &[quotasim_scenario::Axis], axes: &[Axis], index: usize) -> Vec<Override> {
    swept.iter().zip(position(axes, index)).map(|(axis, place)| axis.values[place].clone()).collect()
}

fn digest_of_file(files: &dyn Files, path: &Path) -> io::Result<u128> {
    let (mut file, mut hasher) = (BufReader::with_capacity(1 << 16, files.open(path)?), SipHasher13::new());
    loop {
        let bytes = file.fill_buf()?;
        hasher.write(bytes);
        match bytes.len() {
            0 => return Ok(hasher.finish128().as_u128()),
            read => file.consume(read),
        }
    }
}
