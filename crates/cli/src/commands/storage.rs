//! `quotasim storage`.

use quotasim_commands::with_recipe;
use quotasim_planner::storage::project;
use quotasim_report::pages;
use quotasim_scenario::Diagnostic;

use crate::ending::Ending;
use crate::input::Input;
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  quotasim storage game.yaml
  quotasim storage game.yaml --set storage.new_users=20000/day";

/// Predict how stored data grows, and the day on which it exceeds the platform's allowance
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    output: Output,
}

pub(crate) fn execute(args: &Args) -> Ending {
    args.output.start_threads()?;
    let (document, scenario) = args.input.load()?;
    let projection = project(&scenario).ok_or_else(|| {
        Diagnostic::new(format!("{} has no `storage`", document.path().display()))
            .help("add it, as in `storage: {new_users: 5000/day, size: 200KB}`")
    })?;
    let destination = args.output.open(args.input.single_report("storage", &scenario))?;
    let recipe = args.input.invoke(&[], &document, &scenario).recipe("storage");
    destination.publish(&projection, &with_recipe(pages::storage(&projection), &recipe))
}
