//! From a checked scenario to a command's result and its page.

use std::path::PathBuf;

use quotasim_planner::advice::{self, Advice};
use quotasim_planner::plan::{Options, PlanQuery, PlanResult};
use quotasim_planner::review::{self, Review, Spent};
use quotasim_planner::sweep::Recipe;
use quotasim_planner::{Error, Monitor, Summary, Sweep, validate};
use quotasim_report::{Page, Source, Term, pages, portable_path, shell_command};
use quotasim_scenario::{Diagnostics, Document, Scenario};

use crate::terms;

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
        let page = with_recipe(pages::plan(&planned), &self.recipe_reading("plan", query.swept_files()));
        Ok((planned, page))
    }

    pub fn advise(&self, replications: u32, monitor: &dyn Monitor) -> Result<(Advice, Page), Error> {
        let advice = advice::advise(self.document, replications, monitor)?;
        let page = with_recipe(pages::advise(&advice), &self.recipe("advise"));
        Ok((advice, page))
    }

    /// `spent` gives the share of the time budget that is used.
    pub fn review(&self, with_charts: bool, spent: Spent<'_>, monitor: &dyn Monitor) -> Result<(Review, Page), Error> {
        let review = review::review(self.document, with_charts, spent, monitor)?;
        let recipe = self.recipe("review");
        let page = with_recipe(pages::review(&review, &recipe.error_colours), &recipe);
        Ok((review, page))
    }

    /// What a report says of its input.
    pub fn recipe(&self, verb: &str) -> Recipe {
        self.recipe_reading(verb, [])
    }

    /// The same for a command whose sweep reads more files.
    pub fn recipe_reading<'f>(&'f self, verb: &str, swept_files: impl IntoIterator<Item = &'f PathBuf>) -> Recipe {
        let file = portable_path(self.document.path());
        let words = ["quotasim", verb, &file].map(str::to_owned).into_iter();
        let meanings = self.scenario.assumptions.iter().flat_map(|assumption| {
            let choices = assumption.unknown.choices.iter();
            choices.map(|choice| (format!("{}.{}", assumption.name(), choice.name), choice.description.clone()))
        });
        let planned =
            self.document.plan().ok().flatten().filter(|_| ["plan", "review"].contains(&verb)).map(|plan| plan.path);
        let mut varied = self.scenario.swept_paths.iter().filter(|_| ["plan", "sweep"].contains(&verb)).chain(&planned);
        let may_change_limits = |path: &String| {
            ["limits", "queues", "assume", "platform", "vars"].iter().any(|part| path.starts_with(part))
        };
        let proviso = if varied.any(may_change_limits) { "With the scenario's own values: " } else { "" };
        let other_file = |path: &PathBuf| (portable_path(path), self.document.included_text(path));
        Recipe {
            subject: shell_command([&file].into_iter().chain(&self.overrides)),
            other_files: self.scenario.files.iter().chain(swept_files).map(other_file).collect(),
            errors: terms::errors(self.scenario).collect(),
            limits: terms::limits(self.scenario).map(|(path, meaning)| (path, format!("{proviso}{meaning}"))).collect(),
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

/// Adds to a page how to make it again, and what its errors, limits and assumptions mean.
pub fn with_recipe(mut page: Page, recipe: &Recipe) -> Page {
    page.source = Source { command: recipe.command.clone(), subject: recipe.subject.clone(), ..Source::default() };
    page.source.add_file(&recipe.file, Some(&recipe.text));
    recipe.other_files.iter().for_each(|(name, text)| page.source.add_file(name, text.as_deref()));
    let term =
        |name: &str, meaning: &String, is_error| Term { name: name.to_owned(), meaning: meaning.clone(), is_error };
    page.terms.extend(recipe.limits.iter().map(|(path, meaning)| term(path, meaning, false)));
    page.terms.extend(recipe.errors.iter().map(|(key, meaning)| term(key, meaning, true)));
    page.terms
        .extend(recipe.meanings.iter().map(|(choice, meaning)| term(&choice.replacen('.', "=", 1), meaning, false)));
    for assumption in &mut page.assumptions {
        if let Some(meaning) = recipe.meanings.get(&format!("{}.{}", assumption.name, assumption.choice)) {
            assumption.meaning.clone_from(meaning);
        }
    }
    page
}
