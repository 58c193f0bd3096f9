//! `quotasim sweep`.

use quotasim_commands::sweep_page;
use quotasim_planner::sweep::{Grid, Journal, Part, Shard};
use quotasim_planner::{Error, Format};
use quotasim_report::DataFile;

use crate::console;
use crate::ending::Ending;
use crate::input::{Input, show_warnings};
use crate::journal::JournalFile;
use crate::output::Output;
use crate::progress::Progress;

const EXAMPLES: &str = "\
Examples:
  quotasim sweep intervals.yaml
  quotasim sweep intervals.yaml --set replications=5 --json --no-report
  quotasim sweep intervals.yaml --shard 2/8 --out shards/2

An interrupted sweep resumes when the same command is run again.";

/// Run a scenario at every combination of the values under its `sweep`
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    input: Input,
    /// Run only part I of N, counted from 1; `quotasim merge` joins the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Part>,
    #[command(flatten)]
    output: Output,
}

pub(crate) fn execute(args: &Args) -> Ending {
    args.output.start_threads()?;
    let document = args.input.document()?;
    let grid = Grid::check(&document)?;
    show_warnings(grid.first());
    let is_swept = |path| grid.axes().iter().any(|axis| axis.path.eq_ignore_ascii_case(path));
    for replaced in document.overrides().iter().filter(|set| is_swept(set.path())) {
        console::note(&format!("`{replaced}` has no effect, because the sweep gives that path its values"));
    }

    let part = args.shard.unwrap_or(Part::WHOLE);
    let mut report = args.input.report("sweep", grid.files());
    if let Some(part) = args.shard {
        report.default_folder.push(format!("shard-{}-of-{}", part.number(), part.of()));
        report.owner.command = format!("sweep --shard {}/N", part.number());
    }
    let destination = args.output.open(report)?;
    let fingerprint = destination.path().map(|_| grid.fingerprint()).transpose()?.unwrap_or_default();
    let file = destination.path().map(|folder| JournalFile::new(folder, &fingerprint, part));
    let mut journal = file.as_ref().map(JournalFile::open).transpose()?;
    if let Some(finished @ 1..) = journal.as_ref().map(Journal::finished) {
        console::note(&format!("resuming an interrupted sweep, which finished {finished} of its points"));
    }

    let swept = grid.run(part, journal.as_mut(), &Progress::start("Sweeping"));
    drop(journal);
    match (&swept, &file) {
        (Err(Error::Journal(error)), Some(file)) => return Err(file.unwritable(error)),
        (Err(Error::Cancelled), Some(_)) => {
            console::note("the finished points are kept; run the same command again to resume")
        }
        _ => {}
    }
    let recipe = args.input.invoke(&[], &document, grid.first()).recipe_reading("sweep", grid.files());
    let shard = Shard { format: Format::CURRENT, shard: part, fingerprint, recipe, sweep: swept? };
    let mut page = sweep_page(&shard.sweep, &shard.recipe);
    page.files.extend(args.shard.and(destination.path()).map(|_| DataFile::json(Shard::FILE, &shard)));
    let answer = destination.publish(&shard.sweep, &page)?;
    file.into_iter().for_each(JournalFile::remove);
    Ok(answer)
}
