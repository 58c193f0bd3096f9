//! Workloads as they were written, and the names by which they refer to each other.

use quotasim_engine::model::Ending;
use rustc_hash::FxHashMap;

use crate::names;
use crate::syntax::{At, Name, StreamSpec, WorkloadSpec, items, yaml};

#[derive(Clone, Copy)]
pub(super) struct Declaration<'a> {
    pub(super) name: &'a At<Name>,
    pub(super) spec: &'a WorkloadSpec,
    /// The instance of a library that it is part of.
    pub(super) library: Option<&'a str>,
}

impl<'a> Declaration<'a> {
    pub(super) fn is_own(&self) -> bool {
        self.library.is_none()
    }

    /// What a name means inside its library.
    pub(super) fn scoped(&self, name: &str) -> String {
        self.library.map_or_else(|| name.to_owned(), |library| format!("{library}/{name}"))
    }

    pub(super) fn follow_ups(&self) -> impl Iterator<Item = (Ending, &'a At<Name>)> {
        let spec = self.spec;
        let endings = [
            (Ending::Completed, &spec.then),
            (Ending::Lost, &spec.on_lost),
            (Ending::Unknown, &spec.on_unknown),
            (Ending::Locked, &spec.on_locked),
        ];
        endings.into_iter().flat_map(|(ending, names)| items(names).iter().map(move |name| (ending, name)))
    }

    /// The workloads that its actions start.
    pub(super) fn started(&self) -> impl Iterator<Item = &'a At<Name>> {
        let of_stream =
            |stream: &'a At<StreamSpec>| stream.extend.iter().flat_map(|extend| &extend.with).chain(&stream.stop);
        self.follow_ups().map(|(_, name)| name).chain(self.spec.stream.iter().flat_map(of_stream))
    }
}

pub(super) struct Declarations<'a>(pub(super) Vec<Declaration<'a>>);

impl Declarations<'_> {
    pub(super) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|decl| &*decl.name.value)
    }

    /// The workload that a name in the workload `from` refers to.
    pub(super) fn resolve(&self, from: usize, name: &str) -> Option<usize> {
        names::position(&self.0[from].scoped(name), self.names()).or_else(|| names::position(name, self.names()))
    }

    /// Whether a workload with a `loop` is started by one that it does not start in turn.
    pub(super) fn is_follow_up(&self, index: usize) -> bool {
        if self.0[index].spec.r#loop.is_none() {
            return false;
        }
        let started = |from: usize| self.0[from].started().filter_map(move |name| self.resolve(from, name));
        let (mut reached, mut next) = (vec![index], 0);
        while let Some(&from) = reached.get(next) {
            started(from).for_each(|target| _ = names::intern(&mut reached, target));
            next += 1;
        }
        (0..self.0.len()).any(|other| !reached.contains(&other) && started(other).any(|target| target == index))
    }

    /// For each workload, whether another starts or calls it.
    pub(super) fn are_referred_to(&self) -> Vec<bool> {
        let positions: FxHashMap<String, usize> = self.names().map(str::to_ascii_lowercase).zip(0..).collect();
        let position = |name: &str| positions.get(&name.to_ascii_lowercase()).copied();
        let mut referred = vec![false; self.0.len()];
        for (from, decl) in self.0.iter().enumerate() {
            let calls = items(&decl.spec.steps).iter().flat_map(|step| &step.call).chain(&decl.spec.call);
            let targets =
                decl.started().chain(calls).filter_map(|name| position(&decl.scoped(name)).or(position(name)));
            targets.filter(|target| *target != from).for_each(|target| referred[target] = true);
        }
        referred
    }

    /// The path of a workload's settings, as `--set` takes it.
    pub(super) fn path(&self, index: usize) -> String {
        let name: &str = &self.0[index].name.value;
        // Beside a workload `save.retry`, the path `save.retry` would not lead into `save`.
        let extends_it = |other: &Declaration<'_>| {
            let other: &str = &other.name.value;
            other.as_bytes().get(name.len()) == Some(&b'.') && yaml::same_name(&other[..name.len()], name)
        };
        let segment = if self.0.iter().any(extends_it) { yaml::quoted } else { yaml::path_segment };
        format!("workloads.{}", segment(name))
    }
}
