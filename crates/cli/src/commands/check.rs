//! `quotasim check`.

use quotasim_commands::with_recipe;
use quotasim_planner::check::estimate;
use quotasim_planner::validate;
use quotasim_report::pages;

use crate::ending::Ending;
use crate::input::{Input, show_warnings};
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  quotasim check launch.yaml
  quotasim check launch.yaml --set servers.capacity=100 --no-report";

/// Validate a scenario and compare the average demand on each limit with its allowance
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
    let document = args.input.document()?;
    let scenario = validate(&document).inspect(show_warnings)?;
    let destination = args.output.open(args.input.single_report("check", &scenario))?;
    let learned = match scenario.game {
        Some(_) => Some(quotasim_planner::compile(&document, &super::learn::as_workloads(&document, &scenario)?)?),
        None => None,
    };
    let estimate = estimate(learned.as_ref().unwrap_or(&scenario));
    let recipe = args.input.invoke(&[], &document, &scenario).recipe("check");
    destination.publish(&estimate, &with_recipe(pages::check(&estimate), &recipe))
}
