//! `quotasim audit`.

use std::path::Path;

use clap::ValueHint;
use quotasim_planner::audit::{Need, Subject, audit, inputs};
use quotasim_report::{pages, printable, shell_command};

use super::init::create;
use crate::console;
use crate::ending::Ending;
use crate::input::Overrides;
use crate::output::{Output, Report};
use crate::progress::Progress;

const EXAMPLES: &str = "\
Examples:
  quotasim audit MyGame.rbxl
  quotasim audit default.project.json --play play.luau
  quotasim audit MyGame.rbxl --run ServerScriptService.Data --value Stats.Gems";

const PLAY_FILE: &str = "play.luau";

/// Run a Roblox game's own scripts through hops, throttling, outages, restarts and crashes, and find what players lose
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A .rbxl or .rbxlx place, a Rojo project or its folder, or one script
    #[arg(value_hint = ValueHint::AnyPath)]
    project: String,
    /// Start only this script, as in ServerScriptService.Data; may be repeated [default: every enabled server script]
    #[arg(long, value_name = "PATH")]
    run: Vec<String>,
    /// A Luau file that returns function(player, sim), which says what each player does
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    play: Option<String>,
    /// Audit this path from the player, or what this Luau file's function returns; may be repeated [default: the leaderstats]
    #[arg(long, value_name = "PATH")]
    value: Vec<String>,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    output: Output,
}

pub(crate) fn execute(args: &Args) -> Ending {
    args.output.start_threads()?;
    let (run, play, values) = (args.run.clone(), args.play.clone(), args.value.clone());
    let subject = Subject { project: args.project.clone(), run, play, values, overrides: args.overrides.parse()? };
    let destination =
        args.output.open(Report::on("audit", args.project.as_ref(), inputs(&subject, crate::disk::files())?))?;
    let result = audit(&subject, crate::disk::files(), &Progress::start("Auditing"))?;
    let mut page = pages::audit(&result);
    page.source.command = shell_command(args.words());
    page.source.add_file("audit.yaml", Some(&result.scenario));
    let writes_play = result.needs == Some(Need::Play) && args.play.is_none() && destination.folder.is_some();
    let status = destination.publish(&result, &page)?;
    if writes_play && Path::new(PLAY_FILE).symlink_metadata().is_err() {
        create(PLAY_FILE.as_ref(), &pages::play_script(&result))?;
        console::tell(printable(&format!(
            "Wrote {PLAY_FILE}. Edit it, and run: {} --play {PLAY_FILE}",
            page.source.command
        )));
    }
    Ok(status)
}

impl Args {
    fn words(&self) -> Vec<String> {
        let flags = [("--run", &self.run[..]), ("--play", self.play.as_slice()), ("--value", &self.value)];
        let flags = flags.into_iter().flat_map(|(flag, values)| values.iter().flat_map(move |value| [flag, value]));
        ["quotasim", "audit", &self.project]
            .into_iter()
            .chain(flags)
            .map(str::to_owned)
            .chain(self.overrides.words())
            .collect()
    }
}
