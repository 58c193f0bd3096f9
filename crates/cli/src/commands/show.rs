//! `quotasim show`.

use quotasim_commands::find_builtin;
use quotasim_report::{Status, Table};
use quotasim_scenario::{Builtin, LIBRARIES, PLATFORMS};

use crate::console;
use crate::ending::Ending;

const EXAMPLES: &str = "\
Examples:
  quotasim show                                   List all names
  quotasim show roblox > my-roblox.yaml           Then write `platform: my-roblox.yaml`
  quotasim show ProfileStore > my-store.yaml      Then write `libraries: {saves: {use: my-store.yaml}}`";

/// Print a built-in platform or library, to read or to copy and change
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The platform or library; without it, all are listed
    name: Option<String>,
}

pub(crate) fn execute(args: &Args) -> Ending {
    if let Some(name) = &args.name {
        let everything: Vec<Builtin> = [PLATFORMS, LIBRARIES].concat();
        console::print(find_builtin(name, "platform or library", &everything)?.text)?;
    } else {
        let tables = [platforms(), libraries()].map(|table| table.terminal(console::width()));
        console::print(&tables.join("\n\n"))?;
    }
    Ok(Status::Neutral)
}

pub(super) fn platforms() -> Table {
    let mut table = Table::new("Platforms", ["Name", "What it is"]);
    for platform in PLATFORMS {
        table.row([platform.name.into(), platform.description().into()]);
    }
    table
}

fn libraries() -> Table {
    let mut table = Table::new("Libraries", ["Name", "Platform", "What it is"]);
    for library in LIBRARIES {
        table.row([library.name.into(), library.platform().unwrap_or_default().into(), library.description().into()]);
    }
    table
}
