//! `quotasim merge`.

use std::path::PathBuf;

use clap::ValueHint;
use quotasim_commands::sweep_page;
use quotasim_planner::sweep::{Shard, merge};
use quotasim_scenario::Diagnostics;

use crate::ending::Ending;
use crate::output::{Output, Report};
use crate::saved;

const EXAMPLES: &str = "\
Example:
  quotasim sweep intervals.yaml --shard 1/2 --out shards/1
  quotasim sweep intervals.yaml --shard 2/2 --out shards/2
  quotasim merge shards/1 shards/2 --out reports/intervals-sweep";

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

pub(crate) fn execute(args: &Args) -> Ending {
    args.output.start_threads()?;
    let (mut shards, mut errors) = (Vec::new(), Vec::new());
    for folder in &args.shards {
        match saved::shard(folder) {
            Ok(shard) => shards.push((folder.display().to_string(), shard)),
            Err(error) => errors.push(error),
        }
    }
    let (sweep, recipe) = match merge(shards) {
        Ok(merged) if errors.is_empty() => merged,
        merged => return Err(Diagnostics([errors, merged.err().unwrap_or_default().0].concat()).into()),
    };
    let inputs = args.shards.iter().flat_map(|shard| [shard.clone(), shard.join(Shard::FILE)]).collect();
    let destination = args.output.open(Report::on("sweep", recipe.file.as_ref(), inputs))?;
    destination.publish(&sweep, &sweep_page(&sweep, &recipe))
}
