//! Splitting a hot key, in every workload that uses it.
//!
//! If writes are the problem, each write goes to one shard, and each reader must read all shards. If reads are the
//! problem, each read takes one copy, and each writer must write all copies.

use quotasim_engine::model::{Dimension, Piece, Step, Template, Variable};

use super::candidates::Series;
use super::target::{StepAt, Target};
use super::{Change, ChangeKind, overrides};
use crate::compile;
use crate::queries::writes;

const FACTORS: [u32; 15] = [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024];

struct KeyUse<'a> {
    at: StepAt<'a>,
    /// The key as it is written.
    key: String,
    /// Whether each request goes to one of the new keys, not to all.
    picks_one: bool,
}

impl Target<'_> {
    /// One series for the hot keys that the workload writes, and one for the hot keys that it reads.
    pub(super) fn split_keys(&self) -> Vec<Series> {
        [true, false].into_iter().filter_map(|for_writes| self.split(for_writes)).collect()
    }

    fn split(&self, for_writes: bool) -> Option<Series> {
        let hot = self.steps(|limit| limit.by.contains(&Dimension::Key)).map(|(step, _)| step);
        let is_shared = |step: &Step| !has(&step.key, Variable::User) && !has(&step.key, Variable::Action);
        let hot: Vec<&Step> =
            hot.filter(|step| is_shared(step) && writes(&self.scenario.model, step) == for_writes).collect();
        let is_hot = |step: &Step| hot.iter().any(|hot| names_same_keys(hot, step));
        let mut steps: Vec<StepAt> = self.all_steps().filter(|at| is_hot(at.step)).collect();
        steps.dedup_by(|a, b| a.path == b.path && a.workload.name == b.workload.name);
        let uses = steps.into_iter().map(|at| self.key_use(at, for_writes)).collect::<Option<Vec<_>>>()?;
        let series: Series =
            FACTORS.iter().map(|&factor| self.split_by(factor, &uses, for_writes)).collect::<Option<_>>()?;

        // A key that is written where these settings do not reach would stay whole, and its work would be left out.
        let split = compile(self.document, &overrides(&series[..1]).ok()?).ok()?;
        let pairs = self.scenario.model.workloads.iter().zip(&split.model.workloads);
        let mut changed =
            pairs.flat_map(|(old, new)| old.steps.iter().zip(&new.steps).map(move |steps| (old, new, steps)));
        let is_complete = changed.all(|(old, new, (old_step, new_step))| {
            let picks_among_more = has(&new_step.key, Variable::Shard) && old.spread != new.spread;
            !is_hot(old_step) || picks_among_more || new_step.count > old_step.count
        });
        is_complete.then_some(series)
    }

    /// `None` if the step's key cannot be split.
    fn key_use<'a>(&self, at: StepAt<'a>, for_writes: bool) -> Option<KeyUse<'a>> {
        let written = |path: &str| self.document.setting(&format!("{path}.key")).text;
        let key = written(at.path).or_else(|| written(&at.settings.path))?;
        let is_sharded = has(&at.step.key, Variable::Shard);
        let picks_one = is_sharded || writes(&self.scenario.model, at.step) == for_writes;
        // A workload has one `spread`, and a step one `{part}`.
        let is_free = if picks_one {
            is_sharded || at.workload.spread.is_none()
        } else {
            at.step.count == 1 || has(&at.step.key, Variable::Part)
        };
        let key = serde_json::from_str(&key).unwrap_or(key);
        (is_free && at.step.lock.is_none()).then_some(KeyUse { at, key, picks_one })
    }

    fn split_by(&self, factor: u32, uses: &[KeyUse<'_>], for_writes: bool) -> Option<Change> {
        let own = uses.iter().find(|used| used.picks_one && used.at.workload.name == self.workload.name)?;
        let ways = |used: &KeyUse| used.at.workload.spread.map_or(1, |spread| spread.keys).saturating_mul(factor);
        let is_sharded = has(&own.at.step.key, Variable::Shard);
        let mut set = Vec::new();
        for used in uses {
            let StepAt { workload, settings, step, path } = used.at;
            if used.picks_one {
                set.extend(
                    (!has(&step.key, Variable::Shard)).then(|| format!("{path}.key={}", suffixed(&used.key, "shard"))),
                );
                let is_skewed = workload.spread.is_some_and(|spread| spread.skew > 0.0);
                set.push(format!("{}.spread{}={}", settings.path, if is_skewed { ".keys" } else { "" }, ways(used)));
            } else if has(&step.key, Variable::Part) {
                set.extend(is_sharded.then(|| self.in_parallel(used.at, step.count.saturating_mul(factor)))?);
            } else {
                set.push(format!("{path}.key={}", suffixed(&used.key, "part")));
                set.extend(self.in_parallel(used.at, factor));
            }
        }
        let names =
            |keep: fn(&&KeyUse) -> bool| distinct(uses.iter().filter(keep).map(|used| used.at.workload.name.clone()));
        let (pickers, others) = (names(|used| used.picks_one).join("`, `"), names(|used| !used.picks_one).join("`, `"));
        let (key, ways) = (&own.key, ways(own));
        let (mut description, verb) = match for_writes {
            true => (format!("Split the key `{key}` {ways} ways in `{pickers}`"), "read"),
            false => (format!("Spread `{pickers}` over {ways} copies of the key `{key}`"), "write"),
        };
        if !others.is_empty() {
            description += &format!(", and make `{others}` {verb} all {ways}");
        }
        let size = 0.5 + 0.25 * libm::log2(factor.into());
        let change = Change::new(ChangeKind::SplitKey, size, description, distinct(set));
        Some(Change { workloads: names(|_| true), ..change })
    }

    /// Settings that make a step send `count` requests at once.
    fn in_parallel(&self, StepAt { step, path, .. }: StepAt<'_>, count: u32) -> Vec<String> {
        if self.scenario.workloads.iter().all(|workload| workload.path != path) {
            return vec![format!("{path}.count={count}")];
        }
        // A workload's own `count` is of actions, so its call moves into a step, with the fields that only a step takes.
        let (mut set, mut fields) = (Vec::new(), format!("count: {count}"));
        for field in ["wait", "cancel", "keys", "entries", "page_size"] {
            if let Some(value) = self.document.setting(&format!("{path}.{field}")).text {
                set.push(format!("{path}.{field}=null"));
                fields += &format!(", {field}: {value}");
            }
        }
        let call = as_value(&self.scenario.model.service.calls[step.call.index()].name);
        set.extend([format!("{path}.call=null"), format!("{path}.steps=[{{call: {call}, {fields}}}]")]);
        set
    }
}

fn has(key: &Template, variable: Variable) -> bool {
    key.variables().any(|used| used == variable)
}

/// Whether `other` uses the keys of `step`. Reading every `{part}` is how a sharded key is read whole.
fn names_same_keys(step: &Step, other: &Step) -> bool {
    let is_same = |(own, other): (&Piece, &Piece)| {
        own == other || matches!((own, other), (Piece::Variable(Variable::Shard), Piece::Variable(Variable::Part)))
    };
    step.store == other.store
        && step.key.0.len() == other.key.0.len()
        && step.key.0.iter().zip(&other.key.0).all(is_same)
}

/// A key with a variable added, in quotes if `--set` would otherwise read it as YAML.
fn suffixed(key: &str, variable: &str) -> String {
    let key = format!("{key}_{{{variable}}}");
    if key.starts_with(char::is_alphanumeric) { key } else { serde_json::json!(key).to_string() }
}

/// A name as a value within a YAML map.
fn as_value(name: &str) -> String {
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '.' | '_'));
    if is_plain { name.to_owned() } else { serde_json::json!(name).to_string() }
}

fn distinct(items: impl IntoIterator<Item = String>) -> Vec<String> {
    items.into_iter().collect::<indexmap::IndexSet<_>>().into_iter().collect()
}
