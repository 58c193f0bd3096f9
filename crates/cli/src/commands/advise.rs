//! `quotasim advise`.

use quotasim_planner::advice;

use super::plan::Replications;
use crate::ending::{Ending, Failure};
use crate::input::Input;
use crate::output::Output;
use crate::progress::Progress;

const EXAMPLES: &str = "\
Examples:
  quotasim advise launch.yaml
  quotasim advise launch.yaml --set users.concurrent=80000";

/// Propose the smallest changes that make a failing scenario pass, and give the commands that run them
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    replications: Replications,
}

pub(crate) fn execute(args: &Args) -> Ending {
    args.output.start_threads()?;
    let (document, scenario) = args.input.load()?;
    advice::check(&document)?;
    let destination = args.output.open(args.input.single_report("advise", &scenario))?;
    let invocation = args.input.invoke(&args.replications.words(), &document, &scenario);
    let (advice, page) = invocation.advise(args.replications.count, &Progress::start("Trying changes"))?;
    if advice.interrupted {
        // A part of the advice must not replace an earlier, whole report.
        destination.print(&advice, &page)?;
        return Err(Failure::Interrupted);
    }
    destination.publish(&advice, &page)
}
