//! What `run --each-assumption` adds to the page of `run`.

use quotasim_planner::figure::DROP_RATE;
use quotasim_planner::sensitivity::{Alternative, AlternativeRun, Sensitivity};

use super::parts::{self, counted, listed};
use crate::chart::{Axis, Bar, Bars, Colour};
use crate::{Answer, Cell, Chart, Csv, DataFile, Page, Table, Unit};

/// Adds the verdict under each alternative of the platform's assumptions.
pub fn with_alternatives(mut page: Page, sensitivity: &Sensitivity<'_>) -> Page {
    let (own, runs) = (sensitivity.result, &sensitivity.alternatives);
    let changing: Vec<String> =
        runs.iter().filter(|run| run.changes_verdict).map(|run| name(&run.alternative)).collect();
    page.steps.retain(|step| step.command.as_ref().is_none_or(|command| command.flags != ["--each-assumption"]));
    page.has_warning |= own.passed == Some(true) && !changing.is_empty();
    let text = match own.passed {
        _ if runs.is_empty() => "No assumption of the platform affects this scenario.".to_owned(),
        None => format!(
            "The scenario has no thresholds, so the {} cannot change a verdict.",
            counted(runs.len() as f64, "alternative")
        ),
        _ if changing.is_empty() => {
            format!("The verdict is the same under each of {}.", counted(runs.len() as f64, "alternative assumption"))
        }
        Some(true) => format!("The verdict depends on assumptions: the scenario fails under {}.", listed(&changing)),
        Some(false) => format!("The verdict depends on assumptions: the scenario passes under {}.", listed(&changing)),
    };
    page.answers.push(Answer { question: "How sure this is", text });
    let cells = |run: &AlternativeRun| {
        let (drop_rate, loss_rate) = (Cell::maybe(run.drop_rate, Unit::Share), Cell::maybe(run.loss_rate, Unit::Share));
        let binding = run.binding_limit.as_ref().into();
        [name(&run.alternative).into(), Cell::Status(run.passed.into()), drop_rate, loss_rate, binding]
    };
    let mut table =
        Table::new("Under other assumptions", ["Assumption", "Result", "Drop rate", "Loss rate", "Bottleneck"]);
    let mut csv = Csv::new(["assumption", "passed", "drop_rate", "loss_rate", "binding_limit"]);
    for run in runs {
        table.row(cells(run));
        csv.row(cells(run));
    }
    page.tables.push(table);
    if !runs.is_empty() {
        let bar = |label, drop_rate: Option<f64>, passed: Option<bool>| {
            let colour = passed.map_or(Colour::Plain, |passed| if passed { Colour::Pass } else { Colour::Fail });
            Some(Bar::new(if passed == Some(false) { format!("{label} (fails)") } else { label }, drop_rate?, colour))
        };
        let others = runs.iter().filter_map(|run| bar(name(&run.alternative), run.drop_rate, run.passed));
        let bars = bar("As assumed".to_owned(), own.total.drop_rate, own.passed).into_iter().chain(others).collect();
        let rules = parts::rules(own, |judged| parts::is_on(judged, &[DROP_RATE], own));
        let plot = Bars { axis: Axis::linear("Drop rate", Unit::Share), bars, rules };
        page.charts.push(Chart::new("assumptions", "Drop rate under other assumptions", plot));
        page.files.extend([csv.finish("assumptions.csv"), DataFile::json("assumptions.json", runs)]);
    }
    page
}

/// As `--set assume.NAME=CHOICE` spells it.
pub(super) fn name(alternative: &Alternative) -> String {
    format!("{}={}", alternative.assumption, alternative.choice)
}
