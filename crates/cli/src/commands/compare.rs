//! `quotasim compare`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use quotasim_planner::compare::{Entry, Seeds, compare, sides};
use quotasim_report::{Source, pages, portable_path, shell_command};
use quotasim_scenario::{Diagnostic, Diagnostics, Unit, units};

use crate::ending::Ending;
use crate::folder::Owner;
use crate::input::{Overrides, compile};
use crate::output::{Output, Report};
use crate::progress::Progress;
use crate::{console, saved};

const EXAMPLES: &str = "\
Examples:
  quotasim compare today.yaml proposed.yaml
  quotasim compare reports/last-week proposed.yaml
  quotasim compare --baseline baseline.json --tolerance 5% game.yaml

All scenarios run with the same seed and at least five replications. If a saved result is given, they use its seed
and replications.";

const DEFAULT_TOLERANCE: f64 = 0.1;

/// Compare scenarios or saved results, or check for a regression against a baseline
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Scenarios, saved results (.json) or folders that `run` wrote; each is compared with the first
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    /// Compare with this file, and exit with 99 if a figure is worse by more than the tolerance
    #[arg(long, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    baseline: Option<PathBuf>,
    /// How much worse than the baseline a figure may get; without --baseline, the first file is the baseline [default: 10%]
    #[arg(long, value_name = "SHARE", value_parser = tolerance)]
    tolerance: Option<f64>,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    output: Output,
}

fn tolerance(text: &str) -> Result<f64, String> {
    let percent = text.trim().strip_suffix('%').or((text == "0").then_some(text));
    let percent = percent.and_then(|number| units::parse(number, Unit::Number).ok());
    percent.map(|percent| percent / 100.0).ok_or_else(|| "write a percentage, as in `5%`".to_owned())
}

pub(crate) fn execute(args: &Args) -> Ending {
    args.output.start_threads()?;
    let paths: Vec<&Path> = args.baseline.iter().chain(&args.files).map(PathBuf::as_path).collect();
    if paths.len() < 2 {
        return Err(Diagnostic::new("there is nothing to compare with")
            .help("name two files, or add --baseline")
            .into());
    }
    let mut reader = Reader { overrides: &args.overrides, source: Source::default(), chosen: (None, None) };
    let (mut entries, mut errors) = (Vec::new(), Vec::new());
    for path in &paths {
        match reader.read(path) {
            Ok(entry) => entries.push((portable_path(path), entry)),
            Err(Diagnostics(found)) => errors.extend(found),
        }
    }
    if reader.source.scenarios.is_empty() && errors.is_empty() && !args.overrides.words().is_empty() {
        errors.push(Diagnostic::new("--set and --seed cannot change saved results").help("name a scenario instead"));
    }
    if !errors.is_empty() {
        return Err(Diagnostics(errors).into());
    }

    let seeds = reader.seeds(&entries);
    let mut inputs: Vec<PathBuf> = paths.iter().flat_map(|&path| [path.into(), path.join("summary.json")]).collect();
    for (_, entry) in &entries {
        if let Entry::Scenario(scenario) = entry {
            inputs.extend_from_slice(&scenario.files);
        }
    }
    let owner = Owner { command: "compare".to_owned(), scenario: None };
    let destination =
        args.output.open(Report { default_folder: Path::new("reports").join("comparison"), owner, inputs })?;
    let tolerance = args.tolerance.or(args.baseline.as_ref().map(|_| DEFAULT_TOLERANCE));
    let is_scenario: Vec<bool> = entries.iter().map(|(_, entry)| matches!(entry, Entry::Scenario(_))).collect();
    let comparison = compare(sides(entries, seeds, &Progress::start("Comparing"))?, tolerance);
    let flags = tolerance.map(|share| format!("--tolerance={}", units::format(share, Unit::Share)));
    let files = paths.iter().map(portable_path);
    let words = ["quotasim", "compare"].map(str::to_owned).into_iter().chain(files).chain(flags);
    let mut page = pages::compare(&comparison);
    page.source = Source {
        command: shell_command(words.chain(args.overrides.words())),
        subject: shell_command([portable_path(paths[comparison.focus()])].into_iter().chain(args.overrides.words())),
        ..reader.source
    };
    // No command can run a saved result again.
    page.steps.retain(|_| is_scenario[comparison.focus()]);
    destination.publish(&comparison, &page)
}

struct Reader<'a> {
    overrides: &'a Overrides,
    source: Source,
    /// The seed and the replications, where a flag gave them.
    chosen: (Option<u64>, Option<u32>),
}

impl Reader<'_> {
    fn read(&mut self, path: &Path) -> Result<Entry, Diagnostics> {
        if path.is_dir() || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            self.source.add_file(&portable_path(path), None);
            return Ok(Entry::Saved(Box::new(saved::summary(path)?)));
        }
        let document = self.overrides.read(path)?;
        let scenario = compile(&document)?;
        let is_set = |path| document.overrides().iter().any(|set| set.path().eq_ignore_ascii_case(path));
        self.chosen =
            (is_set("seed").then_some(scenario.seed), is_set("replications").then_some(scenario.replications));
        let others = scenario.files.iter().map(|file| (file.as_path(), document.included_text(file)));
        for (file, text) in [(path, Some(document.text().to_owned()))].into_iter().chain(others) {
            self.source.add_file(&portable_path(file), text.as_deref());
        }
        Ok(Entry::Scenario(Box::new(scenario)))
    }

    fn seeds(&self, entries: &[(String, Entry)]) -> Seeds {
        let shared = Seeds::shared_by(entries.iter().map(|(_, entry)| entry));
        let shared = shared.with_seed(self.chosen.0.unwrap_or(shared.seed));
        let seeds = Seeds { replications: self.chosen.1.unwrap_or(shared.replications), ..shared };
        for (file, entry) in entries {
            let Entry::Scenario(own) = entry else { continue };
            if own.seed != seeds.seed || own.replications > seeds.replications {
                let Seeds { seed, replications } = seeds;
                console::note(&format!(
                    "{file} runs with seed: {seed} and replications: {replications}, so that all results use the same seeds"
                ));
            }
            if !own.swept_paths.is_empty() {
                console::note(&format!("{file} runs with its own values; its sweep is ignored"));
            }
        }
        seeds
    }
}
