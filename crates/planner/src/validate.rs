//! All that is wrong with a file, whichever command would meet it.

use quotasim_scenario::{Diagnostics, Document, Scenario};

use crate::compile;
use crate::plan::check_ends;
use crate::sweep::Grid;
use crate::trial::require_thresholds;

/// Checks a scenario as it stands, at every point of its `sweep`, and at both ends of its `plan`.
pub fn validate(document: &Document) -> Result<Scenario, Diagnostics> {
    let own = compile(document, &[]);
    let swept =
        document.sweep().and_then(|axes| if axes.is_empty() { Ok(()) } else { Grid::check(document).map(drop) });
    let planned = document.plan().and_then(|plan| {
        let Some(plan) = plan else { return Ok(()) };
        check_ends(document, &plan)?;
        Ok(own.as_ref().map_or(Ok(()), |scenario| require_thresholds(document, scenario, "plan"))?)
    });
    match (own, swept, planned) {
        (own, Ok(()), Ok(())) => own,
        (own, swept, planned) => {
            let all = [own.err(), swept.err(), planned.err()].into_iter().flatten().flat_map(|errors| errors.0);
            Err(Diagnostics::sorted(all.collect()))
        }
    }
}
