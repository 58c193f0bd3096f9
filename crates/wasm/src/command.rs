//! The commands, each with the command line's default flags.

use quotasim_commands::limits::{Described, USUAL_PLAYERS};
use quotasim_commands::{Invocation, check_plan, sweep_page};
use quotasim_engine::model::Hosting;
use quotasim_planner::plan::Options;
use quotasim_planner::review::USUAL_BUDGET;
use quotasim_planner::sweep::{Grid, Part};
use quotasim_planner::{Error, REPLICATIONS, compile};
use quotasim_report::{DataFile, Page, Status, Step};
use quotasim_scenario::{Document, Platform};
use serde::{Deserialize, Serialize};

use crate::host::{Progress, seconds};
use crate::source::Source;

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Command {
    Run,
    Review,
    Sweep,
    Plan,
    Advise,
}

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    passed: Option<bool>,
    verdict: String,
    html: String,
    files: Vec<TextFile>,
    /// For each of the page's next steps, how the site takes it; `None` if only the command line can.
    actions: Vec<Option<Action>>,
}

#[derive(Debug, Serialize)]
struct TextFile {
    name: String,
    text: String,
}

/// Settings to write into the scenario, and the command to show afterwards.
#[derive(Debug, Serialize)]
struct Action {
    text: String,
    set: Vec<String>,
    command: Command,
}

impl Action {
    fn of(step: &Step) -> Option<Self> {
        let command = step.command.as_ref()?;
        let setting = |flag: &[String]| flag.get(1).filter(|_| flag[0] == "--set").cloned();
        let set = command.flags.chunks(2).map(setting).collect::<Option<_>>()?;
        Some(Self { text: step.text.clone(), set, command: serde_json::from_value(command.verb.into()).ok()? })
    }
}

impl Command {
    pub(crate) fn execute(self, document: &Document) -> Result<Report, Error> {
        let invoke = |scenario| Invocation { document, scenario, overrides: Vec::new(), flags: Vec::new() };
        let (began, progress, scenario) = (seconds(), Progress::default(), compile(document, &[])?);
        let invocation = invoke(&scenario);
        let page = match self {
            Self::Run => invocation.run(true, &progress)?.1,
            Self::Review => invocation.review(true, &|| (seconds() - began) / USUAL_BUDGET, &progress)?.1,
            Self::Plan => invocation.plan(&check_plan(document)?, Options::default(), &progress)?.1,
            Self::Advise => invocation.advise(REPLICATIONS, &progress)?.1,
            Self::Sweep => {
                let grid = Grid::check(document)?;
                let sweep = grid.run(Part::WHOLE, None, &progress)?;
                let mut page = sweep_page(&sweep, &invoke(grid.first()).recipe_reading("sweep", grid.files()));
                // The command line prints this with `--json`, and writes no such file.
                page.files.insert(0, DataFile::json("sweep.json", &sweep));
                page
            }
        };
        Ok(page.into())
    }
}

/// The limits of a built-in platform, or else those of the scenario at its peak.
pub(crate) fn limits(source: &Source, platform: Option<&str>) -> Result<Report, Error> {
    let (name, described, players, per_server): (_, Described, _, _) = match platform {
        Some(name) => (name.to_owned(), Platform::load(name, source.attachments())?.into(), USUAL_PLAYERS, None),
        None => {
            let scenario = compile(&source.document()?, &[])?;
            let people = &scenario.model.people;
            let players = people.users.as_ref().map_or(USUAL_PLAYERS, |users| users.peak() as u32);
            let per_server = people.places.first().map(|place| match place.hosting {
                Hosting::OnDemand { capacity, .. } => capacity.min(players),
                Hosting::Fleet(count) => players.div_ceil(count.max(1)),
            });
            (scenario.name.clone(), scenario.into(), players, per_server)
        }
    };
    let mut tables = described.tables(&name, players, per_server);
    let verdict = std::mem::take(&mut tables[0].caption);
    Ok(Page { kind: "limits", title: name, verdict, tables, ..Page::default() }.into())
}

impl From<Page> for Report {
    fn from(page: Page) -> Self {
        let (html, actions) = (page.html(&[]), page.steps.iter().map(Action::of).collect());
        let files = page
            .files
            .into_iter()
            .filter_map(|file| Some(TextFile { name: file.name, text: String::from_utf8(file.bytes).ok()? }));
        let passed = (page.status != Status::Neutral).then_some(page.status == Status::Pass);
        Self { passed, verdict: page.verdict, html, files: files.collect(), actions }
    }
}
