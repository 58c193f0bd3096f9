//! `quotasim learn`.

use std::path::PathBuf;

use clap::ValueHint;
use quotasim_report::{Status, printable, shell_command};
use quotasim_scenario::{Document, Draft, Origin, Override, Scenario};

use super::init::create;
use crate::console;
use crate::ending::{Ending, Failure};
use crate::input::Input;

const EXAMPLES: &str = "\
Examples:
  quotasim learn game.yaml
  quotasim plan game-learned.yaml";

const HEADING: &str = "\
# The workloads make the requests that the game's scripts were seen to make. Each is named after its script and line.
# Raise the sizes to those of long-time players.
";

/// Watch a game's scripts, and write a scenario whose workloads make the same requests at any scale
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    input: Input,
    /// The file to write; an existing file is never replaced [default: NAME-learned.yaml, beside the scenario]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    out: Option<PathBuf>,
}

pub(crate) fn execute(args: &Args) -> Ending {
    let (document, scenario) = args.input.load()?;
    if scenario.game.is_none() {
        let error = document.error("game", "this scenario has no `game` to learn from");
        return Err(error.help("add it, as in `game: {project: default.project.json}`").into());
    }
    let changes = [document.overrides(), &as_workloads(&document, &scenario)?].concat();
    let text = Draft::parse(document.text(), document.path())?.text_with(&changes, crate::disk::files())?;
    let stem = document.path().file_stem().unwrap_or_default().display();
    let file = args.out.clone().unwrap_or_else(|| document.path().with_file_name(format!("{stem}-learned.yaml")));
    create(&file, &format!("{HEADING}{text}"))?;
    let file = file.display().to_string();
    console::tell(printable(&format!("Wrote {file}. Try it with: {}", shell_command(["quotasim", "check", &file]))));
    Ok(Status::Neutral)
}

/// The overrides that put learned workloads in place of a scenario's `game`.
pub(super) fn as_workloads(document: &Document, scenario: &Scenario) -> Result<Vec<Override>, Failure> {
    let workloads = watch(document, scenario)?;
    if workloads.is_empty() && scenario.model.workloads.len() == 1 {
        let error = document.error("game", "the game's scripts make no request");
        return Err(error.help("`quotasim run` lists their errors").into());
    }
    let is_on_traffic = |metric: &[String]| {
        !matches!(metric, [first, ..] if first == "audit" || first == "game")
            && !metric.starts_with(&["workloads".into(), "game".into()])
    };
    let kept: Vec<&str> =
        scenario.thresholds.iter().filter(|of| is_on_traffic(&of.metric)).map(|of| of.text.as_str()).collect();
    let thresholds = if kept.is_empty() { "null".to_owned() } else { serde_json::json!(kept).to_string() };
    let mut settings = vec![("game".to_owned(), "null".to_owned()), ("audit".to_owned(), "null".to_owned())];
    settings.extend((kept.len() < scenario.thresholds.len()).then(|| ("thresholds".to_owned(), thresholds)));
    settings.extend(workloads.into_iter().map(|(name, fields)| (format!("workloads.{name}"), fields)));
    Ok(settings.iter().map(|(path, value)| Override::new(path, value, Origin::Flag)).collect::<Result<_, _>>()?)
}

#[cfg(feature = "luau")]
fn watch(document: &Document, scenario: &Scenario) -> Result<Vec<(String, String)>, quotasim_planner::Error> {
    Ok(quotasim_luau::learn(scenario, document.files(), &mut ())?)
}

/// Without the feature, a scenario with a `game` does not compile.
#[cfg(not(feature = "luau"))]
fn watch(_: &Document, _: &Scenario) -> Result<Vec<(String, String)>, quotasim_planner::Error> {
    Ok(Vec::new())
}
