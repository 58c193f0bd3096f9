//! `quotasim review`.

use std::time::Instant;

use quotasim_planner::review::USUAL_BUDGET;
use quotasim_scenario::{Unit, units};

use crate::ending::Ending;
use crate::input::Input;
use crate::output::Output;
use crate::progress::Progress;

const EXAMPLES: &str = "\
Examples:
  quotasim review launch.yaml
  quotasim review launch.yaml --time 5m --set users.concurrent=80000";

/// Put the decision on one page: whether it fits, what is lost, how much fits, what to change, storage and cost
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    output: Output,
    /// Stop searching after this long, and say what is unfinished. The run itself always ends [default: 1m]
    #[arg(long, value_name = "DURATION", value_parser = seconds)]
    time: Option<f64>,
}

fn seconds(text: &str) -> Result<f64, String> {
    let seconds = units::parse(text, Unit::Seconds).ok().filter(|seconds| *seconds > 0.0);
    seconds.ok_or_else(|| "write a duration above zero with its unit, as in `30s` or `5m`".to_owned())
}

pub(crate) fn execute(args: &Args) -> Ending {
    let (began, budget) = (Instant::now(), args.time.unwrap_or(USUAL_BUDGET));
    args.output.start_threads()?;
    let (document, scenario) = args.input.load()?;
    let destination = args.output.open(args.input.single_report("review", &scenario))?;
    let flags = Vec::from_iter(args.time.map(|time| format!("--time={}", units::format(time, Unit::Seconds))));
    let invocation = args.input.invoke(&flags, &document, &scenario);
    let spent = || began.elapsed().as_secs_f64() / budget;
    let (review, page) = invocation.review(destination.folder.is_some(), &spent, &Progress::start("Reviewing"))?;
    destination.publish(&review, &page)
}
