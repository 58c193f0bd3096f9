//! `quotasim run`.

use quotasim_engine::model::WorkloadId;
use quotasim_planner::sensitivity;
use quotasim_report::{Trace, TraceFilter, pages};
use quotasim_scenario::{Diagnostic, Scenario};

use crate::console;
use crate::ending::{Ending, Failure};
use crate::folder::Folder;
use crate::input::Input;
use crate::output::Output;
use crate::progress::Progress;

const EXAMPLES: &str = "\
Examples:
  quotasim run launch.yaml
  quotasim run launch.yaml --set users.concurrent=20000 --set replications=5
  quotasim run launch.yaml --json --no-report
  quotasim run launch.yaml --trace-key player_42";

const TRACE_FILE: &str = "trace.csv";
const IN_FOLDER: &str = "the trace in the report's folder (the --trace-* flags make it smaller)";

/// Simulate a scenario: what is dropped, by which limit, and whether its thresholds hold
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    output: Output,
    /// Also run under each alternative to the platform's assumptions, and list the ones that change the verdict
    #[arg(long)]
    each_assumption: bool,
    #[command(flatten)]
    tracing: Tracing,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Tracing")]
#[group(conflicts_with = "no_report")]
struct Tracing {
    /// Also write trace.csv, with a row for each request of the first replication
    #[arg(long)]
    trace: bool,
    /// Trace only this server, counted from 1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    trace_server: Option<u32>,
    /// Trace only this user, counted from 1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    trace_user: Option<u32>,
    /// Trace only this key, as in player_42
    #[arg(long, value_name = "KEY")]
    trace_key: Option<String>,
    /// Trace only this workload
    #[arg(long, value_name = "NAME")]
    trace_workload: Option<String>,
}

pub(crate) fn execute(args: &Args) -> Ending {
    args.output.start_threads()?;
    let (document, scenario) = args.input.load()?;
    let filter = args.tracing.filter(&scenario)?;
    let mut destination = args.output.open(args.input.single_report("run", &scenario))?;
    let mut flags = args.tracing.words();
    flags.extend(args.each_assumption.then(|| "--each-assumption".to_owned()));
    let invocation = args.input.invoke(&flags, &document, &scenario);
    let (summary, page) = invocation.run(destination.folder.is_some(), &Progress::start("Simulating"))?;
    if let Some((folder, filter)) = destination.folder.as_mut().zip(filter) {
        trace(&scenario, filter, folder)?;
    }

    if args.each_assumption {
        let each = sensitivity::run_each(&document, &scenario, &summary, &Progress::start("Trying assumptions"))?;
        destination.publish(&each, &pages::with_alternatives(page, &each))
    } else {
        destination.publish(&summary, &page)
    }
}

fn trace(scenario: &Scenario, filter: TraceFilter, folder: &mut Folder) -> Result<(), Failure> {
    let is_filtered = filter != TraceFilter::default();
    let mut trace =
        Trace::new(folder.stream(TRACE_FILE)?, &scenario.model, filter).map_err(Failure::writing(IN_FOLDER))?;
    quotasim_planner::trace(scenario, 0, &mut trace, &Progress::start("Tracing"))?;
    if trace.finish().map_err(Failure::writing(IN_FOLDER))? == 0 && is_filtered {
        console::note(&format!("no request matches the trace's filter, so {TRACE_FILE} has no rows"));
    }
    Ok(())
}

impl Tracing {
    /// Which requests to trace, if any.
    fn filter(&self, scenario: &Scenario) -> Result<Option<TraceFilter>, Diagnostic> {
        let names = || scenario.model.workloads.iter().map(|workload| workload.name.as_str());
        let workload = |name: &str| {
            let unknown =
                || Diagnostic::new(format!("the scenario has no workload `{name}` to trace")).suggest(name, names());
            names().position(|known| known == name).map(WorkloadId::from_index).ok_or_else(unknown)
        };
        let filter = TraceFilter {
            server: self.trace_server,
            user: self.trace_user,
            key: self.trace_key.clone(),
            workload: self.trace_workload.as_deref().map(workload).transpose()?,
        };
        Ok((self.trace || filter != TraceFilter::default()).then_some(filter))
    }

    fn words(&self) -> Vec<String> {
        let filters = [
            ("server", self.trace_server.map(|number| number.to_string())),
            ("user", self.trace_user.map(|number| number.to_string())),
            ("key", self.trace_key.clone()),
            ("workload", self.trace_workload.clone()),
        ];
        let filters = filters.into_iter().filter_map(|(name, value)| Some(format!("--trace-{name}={}", value?)));
        self.trace.then(|| "--trace".to_owned()).into_iter().chain(filters).collect()
    }
}
