//! `quotasim plan`.

use quotasim_commands::check_plan;
use quotasim_planner::REPLICATIONS;
use quotasim_planner::plan::{Assumptions, Options};

use crate::console;
use crate::ending::Ending;
use crate::input::{Input, compile};
use crate::output::Output;
use crate::progress::Progress;

const EXAMPLES: &str = "\
The scenario says what to search, as in:
  plan: {maximize: users.concurrent, between: [100, 1000000]}

Examples:
  quotasim plan launch.yaml
  quotasim plan launch.yaml --set \"plan.between=[1000, 50000]\" --set plan.tolerance=5%
  quotasim plan launch.yaml --each-assumption
  quotasim plan launch.yaml --replications 1 --no-assumptions";

/// Find the largest or smallest value of a setting at which all thresholds hold, and the bottleneck
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    replications: Replications,
    /// Repeat the search under each alternative to the platform's assumptions
    #[arg(long)]
    each_assumption: bool,
    /// Do not test the answer under the alternatives to the platform's assumptions
    #[arg(long, conflicts_with = "each_assumption")]
    no_assumptions: bool,
}

#[derive(Debug, clap::Args)]
pub(super) struct Replications {
    /// Confirm an answer with this many runs, or with the scenario's `replications` if that is more
    #[arg(long = "replications", value_name = "N", default_value_t = REPLICATIONS)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub(super) count: u32,
}

impl Replications {
    /// The flag, unless it has its default value.
    pub(super) fn words(&self) -> Vec<String> {
        (self.count != REPLICATIONS).then(|| format!("--replications={}", self.count)).into_iter().collect()
    }
}

pub(crate) fn execute(args: &Args) -> Ending {
    args.output.start_threads()?;
    let document = args.input.document()?;
    let question = check_plan(&document)?;
    let scenario = compile(&document)?;
    if scenario.swept_paths.iter().any(|path| path.eq_ignore_ascii_case(question.path())) {
        console::note(&format!("`plan` searches {} itself; `quotasim sweep` runs its swept values", question.path()));
    }
    let (assumptions, flag) = match (args.each_assumption, args.no_assumptions) {
        (true, _) => (Assumptions::PlanEach, Some("--each-assumption")),
        (_, true) => (Assumptions::Skip, Some("--no-assumptions")),
        _ => (Assumptions::AtEdge, None),
    };
    let destination =
        args.output.open(args.input.report("plan", scenario.files.iter().chain(question.swept_files())))?;
    let options = Options { replications: args.replications.count, assumptions };

    let flags: Vec<String> = args.replications.words().into_iter().chain(flag.map(str::to_owned)).collect();
    let invocation = args.input.invoke(&flags, &document, &scenario);
    let (planned, page) = invocation.plan(&question, options, &Progress::start("Planning"))?;
    destination.publish(&planned, &page)
}
