//! From a checked scenario to a command's result and its page.

use quotasim_planner::advice::{self, Advice};
use quotasim_planner::plan::{Options, PlanQuery, PlanResult};
use quotasim_planner::sweep::Recipe;
use quotasim_planner::{Error, Monitor, Summary, Sweep, validate};
use quotasim_report::{Listing, Page, Source, pages, shell_command};
use quotasim_scenario::{Diagnostics, Document, Scenario};

/// One use of a command on a scenario.
#[derive(Debug)]
pub struct Invocation<'a> {
    pub document: &'a Document,
    pub scenario: &'a Scenario,
    /// The `--set` and `--seed` flags, as they were given.
    pub overrides: Vec<String>,
    /// The command's own flags that change its result.
    pub flags: Vec<String>,
}

impl Invocation<'_> {
    pub fn run(&self, with_charts: bool, monitor: &dyn Monitor) -> Result<(Summary, Page), Error> {
        let run = quotasim_planner::run(self.scenario, with_charts, monitor)?;
        let recipe = self.recipe("run");
        let page = pages::run(&run.summary, run.timeline.as_ref(), run.device.as_ref(), &recipe.error_colours);
        Ok((run.summary, with_recipe(page, &recipe)))
    }

    pub fn plan(
        &self,
        query: &PlanQuery,
        options: Options,
        monitor: &dyn Monitor,
    ) -> Result<(PlanResult, Page), Error> {
        let planned = query.answer(options, monitor)?;
        let page = with_recipe(pages::plan(&planned), &self.recipe("plan"));
        Ok((planned, page))
    }

    pub fn advise(&self, replications: u32, monitor: &dyn Monitor) -> Result<(Advice, Page), Error> {
        let advice = advice::advise(self.document, replications, monitor)?;
        let page = with_recipe(pages::advise(&advice), &self.recipe("advise"));
        Ok((advice, page))
    }

    /// What a report says of its input.
    pub fn recipe(&self, verb: &str) -> Recipe {
        let file = self.document.path().display().to_string();
        let words = ["quotasim", verb, &file].map(str::to_owned).into_iter();
        let meanings = self.scenario.assumptions.iter().flat_map(|assumption| {
            let choices = assumption.unknown.choices.iter();
            choices.map(|choice| (format!("{}.{}", assumption.name(), choice.name), choice.description.clone()))
        });
        Recipe {
            command: shell_command(words.chain(self.overrides.iter().chain(&self.flags).cloned())),
            file,
            text: self.document.text().to_owned(),
            meanings: meanings.collect(),
            error_colours: self.scenario.platform.error_colours.clone(),
        }
    }
}

/// Checks a document's plan. If it has an error, all of the file's errors are reported.
pub fn check_plan(document: &Document) -> Result<PlanQuery, Diagnostics> {
    PlanQuery::check(document).map_err(|first| validate(document).err().unwrap_or(first))
}

pub fn sweep_page(sweep: &Sweep, recipe: &Recipe) -> Page {
    with_recipe(pages::sweep(sweep, &recipe.error_colours), recipe)
}

/// Adds to a page how to make it again, and what its assumptions mean.
pub fn with_recipe(mut page: Page, recipe: &Recipe) -> Page {
    page.source = Source { command: recipe.command.clone(), scenarios: vec![Listing::new(&recipe.file, &recipe.text)] };
    for assumption in &mut page.assumptions {
        if let Some(meaning) = recipe.meanings.get(&format!("{}.{}", assumption.name, assumption.choice)) {
            assumption.meaning.clone_from(meaning);
        }
    }
    page
}
