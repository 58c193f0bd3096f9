//! Which workloads take part, and in what order.

use quotasim_engine::model::{Owners, Workload, WorkloadId};

use super::declarations::{Declaration, Declarations};
use super::owners::Selector;
use super::steps::FlatStep;
use super::{Lowering, triggers};
use crate::bounds;
use crate::loader::Loader;
use crate::names::{self, keys};
use crate::scenario::WorkloadSettings;
use crate::syntax::{At, FieldExt, Name, Node, WorkloadSpec, items, yaml};

/// The declared workloads. Those with a selector are in the model.
pub(super) struct WorkloadTable<'a> {
    pub(super) decls: Declarations<'a>,
    pub(super) selectors: Vec<Option<Selector>>,
    pub(super) ids: Vec<WorkloadId>,
    /// The values of `data`, by `SaveId`.
    pub(super) saves: Vec<String>,
}

impl<'a> Lowering<'a> {
    /// Workloads keep the order of the file, which decides who goes first at one instant.
    pub(super) fn add_workloads(
        &mut self,
        replay: Option<Workload>,
        tree: &Node,
        people_are_valid: bool,
        files: &mut Loader<'_>,
    ) {
        let place_of = |section: &str| names::position(section, tree.entries().iter().map(|entry| &*entry.key));
        let libraries = keys(items(&self.spec.libraries));
        let decl = |(name, spec): &'a (At<Name>, WorkloadSpec)| {
            let is_library = |prefix: &&str| !name.at.is_own() && names::position(prefix, libraries.clone()).is_some();
            let library = name.rsplit_once('/').map(|(prefix, _)| prefix).filter(is_library);
            Declaration { name, spec, library }
        };
        let mut decls = Declarations(items(&self.spec.workloads).iter().map(decl).collect());
        decls.0.sort_by_key(|decl| place_of(if decl.is_own() { "workloads" } else { "libraries" }));
        let is_enabled = |index: &usize| decls.0[*index].spec.enabled.or_default(true);
        let mut flats: Vec<Option<Vec<FlatStep>>> = Vec::new();
        let mut step_count = 0;
        for index in 0..decls.0.len() {
            let is_wanted =
                is_enabled(&index) && !self.report_incomplete(&decls, index) && step_count <= bounds::ALL_STEPS;
            flats.push(is_wanted.then(|| self.flatten(&decls, index, 0)).flatten());
            step_count += flats[index].as_ref().map_or(0, Vec::len);
        }
        if !people_are_valid {
            return;
        }
        let selectors = self.select_all(&decls, &flats);
        let mut others = ["workloads", "libraries"].into_iter().filter_map(place_of);
        let replay_is_first = replay.is_some() && others.all(|place| Some(place) > place_of("replay"));
        let number = |next: &mut usize, selector: &Option<Selector>| {
            Some(WorkloadId::from_index(std::mem::replace(next, *next + usize::from(selector.is_some()))))
        };
        let ids = selectors.iter().scan(usize::from(replay_is_first), number).collect();
        let mut table = WorkloadTable { decls, selectors, ids, saves: Vec::new() };
        step_count = 0;
        for (index, flat) in flats.iter().enumerate() {
            if let Some((workload, settings)) =
                flat.as_ref().and_then(|flat| self.workload(&mut table, index, flat, files))
            {
                step_count += workload.steps.len();
                self.model.workloads.push(workload);
                self.settings.push(settings);
            }
            if step_count > bounds::ALL_STEPS {
                let message = format!("there can be at most {} steps in all workloads together", bounds::ALL_STEPS);
                return self.sink.report(table.decls.0[index].name.at.error(message));
            }
        }
        if let Some(replay) = replay {
            let index = if replay_is_first { 0 } else { self.model.workloads.len() };
            let (path, steps) = ("replay".to_owned(), vec!["replay".to_owned(); replay.steps.len()]);
            let settings = WorkloadSettings { path, steps, only_overwrites: false, library: None };
            self.model.workloads.insert(index, replay);
            self.settings.insert(index, settings);
        }
    }

    /// Reports a workload with neither owner nor call. Its name is usually a typo for a library's workload.
    fn report_incomplete(&mut self, decls: &Declarations<'_>, index: usize) -> bool {
        let Declaration { name, spec, .. } = decls.0[index];
        let is_incomplete = spec.per.is_none() && spec.call.is_none() && spec.steps.is_none() && !spec.has_errors;
        if self.spec.replay.is_some() && yaml::same_name(name, "replay") {
            let error = name.at.error("the name `replay` is reserved for the replayed log");
            self.sink.report(error.help("set `replay.speed` or `replay.size`, or give this workload another name"));
        } else if is_incomplete {
            let message = format!("there is no workload `{}` to change, and a new one needs `per` and `call`", **name);
            let error = name.at.error(message);
            self.sink.report(error.suggest(name, decls.names().filter(|other| *other != &*name.value)));
        }
        is_incomplete
    }

    /// The selector of each workload that has a trigger and owners, or that such a workload starts.
    fn select_all(&mut self, decls: &Declarations<'_>, flats: &[Option<Vec<FlatStep>>]) -> Vec<Option<Selector>> {
        let mut selectors: Vec<Option<Selector>> = vec![None; flats.len()];
        let has_trigger = |index: &usize| {
            triggers::written(decls.0[*index].spec).any(|(name, _)| name != "loop" || !decls.is_follow_up(*index))
        };
        let mut pending: std::collections::VecDeque<(usize, Option<Selector>)> =
            (0..flats.len()).filter(has_trigger).map(|index| (index, None)).collect();
        let mut is_seen = vec![false; flats.len()];
        let mut left_out = Vec::new();
        while let Some((index, starter)) = pending.pop_front() {
            let decl = decls.0[index];
            if std::mem::replace(&mut is_seen[index], true) || flats[index].is_none() {
                continue;
            }
            let Some(selector) = self.selector(decl, starter.as_ref()) else { continue };
            if selector.has_no_owners(&self.model)
                && !(self.is_point && decl.is_own() && !selector.is_empty && self.declares(selector.owners))
            {
                left_out.push((decl, selector));
                continue;
            }
            let started = decl.started().filter_map(|name| decls.resolve(index, name));
            pending.extend(started.map(|started| (started, Some(selector.clone()))));
            selectors[index] = Some(selector);
        }
        // A library's workloads without owners, such as streams without cameras, are skipped unless that leaves none.
        let remains = |library| {
            decls.0.iter().zip(&selectors).any(|(decl, selector)| decl.library == library && selector.is_some())
        };
        for (decl, selector) in left_out.iter().filter(|(decl, _)| decl.is_own() || !remains(decl.library)) {
            self.report_no_owners(decl.name, decl.spec, selector);
        }
        for (index, (decl, is_referred_to)) in decls.0.iter().zip(decls.are_referred_to()).enumerate() {
            let is_idle = !has_trigger(&index) && !is_referred_to && flats[index].is_some();
            if is_idle && decl.is_own() && !decl.spec.has_errors && !self.sink.is_full() {
                let error = decl.name.at.error(format!("nothing starts the workload `{}`", decl.name.value));
                self.sink.report(error.help("give it a trigger: `at`, `every`, `rate`, `when` or `loop`"));
            }
        }
        selectors
    }

    /// Whether the scenario has a section for such owners, though it may count none.
    fn declares(&self, owners: Owners) -> bool {
        match owners {
            Owners::Users => self.spec.users.is_some() || self.spec.homes.is_some(),
            Owners::Servers => !self.model.people.places.is_empty(),
            Owners::Homes | Owners::Devices(_) => self.spec.homes.is_some(),
            Owners::Clients(_) | Owners::Rows => true,
        }
    }
}
