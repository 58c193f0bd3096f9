//! The commands, one to a file.

mod advise;
mod audit;
mod check;
mod compare;
mod completions;
mod init;
mod learn;
mod limits;
mod merge;
mod plan;
mod review;
mod run;
mod show;
mod storage;
mod sweep;

use clap::Subcommand;
use quotasim_report::Status;

use crate::console;
use crate::ending::Ending;

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    Init(init::Args),
    Check(check::Args),
    Run(run::Args),
    Review(review::Args),
    Sweep(sweep::Args),
    Plan(plan::Args),
    Advise(advise::Args),
    Audit(audit::Args),
    Learn(learn::Args),
    Storage(storage::Args),
    Compare(compare::Args),
    Merge(merge::Args),
    Limits(limits::Args),
    Show(show::Args),
    /// Print the JSON Schema of scenario files, for editors
    #[command(after_help = "Example:\n  quotasim schema > quotasim.schema.json\n\n\
        Then begin a scenario with:\n  # yaml-language-server: $schema=quotasim.schema.json")]
    Schema,
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn execute(self) -> Ending {
        match self {
            Self::Init(args) => init::execute(&args),
            Self::Run(args) => run::execute(&args),
            Self::Review(args) => review::execute(&args),
            Self::Sweep(args) => sweep::execute(&args),
            Self::Check(args) => check::execute(&args),
            Self::Plan(args) => plan::execute(&args),
            Self::Advise(args) => advise::execute(&args),
            Self::Audit(args) => audit::execute(&args),
            Self::Learn(args) => learn::execute(&args),
            Self::Storage(args) => storage::execute(&args),
            Self::Compare(args) => compare::execute(&args),
            Self::Merge(args) => merge::execute(&args),
            Self::Limits(args) => limits::execute(&args),
            Self::Show(args) => show::execute(&args),
            Self::Schema => console::print_json(&quotasim_scenario::json_schema()).map(|()| Status::Neutral),
            Self::Completions(args) => completions::execute(&args),
        }
    }
}
