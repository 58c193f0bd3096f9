//! `quotasim limits`.

use quotasim_commands::limits::{Described, USUAL_PLAYERS};
use quotasim_report::Status;
use quotasim_scenario::{Diagnostics, Document, Platform};

use crate::console;
use crate::ending::Ending;

const EXAMPLES: &str = "\
Examples:
  quotasim limits
  quotasim limits roblox --players 50000 --per-server 20
  quotasim limits my-api.yaml";

/// List the platforms, or one platform's limits with their sources
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A built-in platform, a platform file or a scenario; without it, the built-in ones are listed
    platform: Option<String>,
    /// Calculate each allowance for this many concurrent players
    #[arg(long, visible_alias = "users", value_name = "N", default_value_t = USUAL_PLAYERS, requires = "platform")]
    players: u32,
    /// The number of players on one server [default: 30, or all of them if they are fewer]
    #[arg(long, value_name = "N", requires = "platform")]
    per_server: Option<u32>,
}

pub(crate) fn execute(args: &Args) -> Ending {
    let tables = match &args.platform {
        Some(name) => platform(name)?.tables(name, args.players, args.per_server),
        None => vec![super::show::platforms().caption("`quotasim limits NAME` shows the limits of one platform.")],
    };
    let shown = tables.iter().filter(|table| !table.rows.is_empty()).map(|table| table.terminal(console::width()));
    console::print(&shown.collect::<Vec<_>>().join("\n\n"))?;
    Ok(Status::Neutral)
}

/// A platform, or the platform of a scenario. A file that is neither is reported as the kind with fewer errors.
fn platform(name: &str) -> Result<Described, Diagnostics> {
    let as_platform = match Platform::load(name, crate::disk::files()) {
        Ok(platform) => return Ok(platform.into()),
        Err(errors) => errors,
    };
    match Document::read(name.as_ref(), crate::disk::files()).and_then(|document| document.compile(&[])) {
        Ok(own) => Ok(own.into()),
        Err(errors) => Err(if errors.0.len() < as_platform.0.len() { errors } else { as_platform }),
    }
}
