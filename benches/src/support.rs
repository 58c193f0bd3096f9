//! The scenarios in `benches/scenarios`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode};
use quotasim_engine::{Options, Outcome, simulate};
use quotasim_scenario::{Document, Files, Override, Scenario};

#[derive(Debug)]
pub(crate) struct Disk;

impl Files for Disk {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(std::fs::File::open(path)?))
    }
}

pub(crate) fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios").join(name).with_extension("yaml")
}

/// `settings` are written as for `--set`.
pub(crate) fn document(name: &str, settings: &[&str]) -> Document {
    let overrides: Vec<Override> = settings.iter().map(|setting| setting.parse().expect("a setting")).collect();
    Document::read(&path(name), Arc::new(Disk)).expect("a scenario").with(&overrides)
}

pub(crate) fn scenario(name: &str, settings: &[&str]) -> Scenario {
    document(name, settings).compile(&[]).expect("a sound scenario")
}

pub(crate) fn run(scenario: &Scenario) -> Outcome {
    simulate(&scenario.model, Options::default(), &mut ()).expect("a run that ends")
}

/// A group for work that may take seconds.
pub(crate) fn slow_group<'c>(criterion: &'c mut Criterion, name: &str) -> BenchmarkGroup<'c, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    group
}
