//! `quotasim merge`.

use std::path::PathBuf;

use clap::ValueHint;
use quotasim_planner::sweep::merge;
use quotasim_report::pages;

use crate::ending::{Answer, Failure};
use crate::input::report_folder;
use crate::output::{Output, with_recipe};

const EXAMPLES: &str = "\
Example:
  quotasim sweep intervals.yaml --shard 1/2 --out shards/1
  quotasim sweep intervals.yaml --shard 2/2 --out shards/2
  quotasim merge shards/1 shards/2 --out reports/intervals";

/// Join the shards of a sweep into the report that the whole sweep would have written
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The shards' folders, in any order
    #[arg(required = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub(crate) fn execute(args: &Args) -> Result<Answer, Failure> {
    args.output.start_threads()?;
    let (sweep, recipe) = merge(&args.shards)?;
    let destination = args.output.open(report_folder(recipe.file.as_ref()))?;
    destination.publish(&sweep, || with_recipe(pages::sweep(&sweep), &recipe))?;
    Ok(Answer::Fine)
}
