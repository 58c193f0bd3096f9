//! Which workloads take part, and in what order.

use quotasim_engine::model::{Owners, Workload, WorkloadId};

use super::drafts::{Draft, Drafts};
use super::owners::Cast;
use super::steps::Flat;
use super::{Compiler, triggers};
use crate::bounds;
use crate::names::{self, keys};
use crate::read::{At, FieldExt, Name, items};
use crate::scenario::WorkloadSettings;
use crate::spec::WorkloadSpec;
use crate::yaml::Node;

/// The drafts that are in the model.
pub(super) struct Roster<'a> {
    pub(super) drafts: Drafts<'a>,
    pub(super) casts: Vec<Option<Cast>>,
    pub(super) ids: Vec<WorkloadId>,
    /// The names of the bodies of saved data.
    pub(super) saves: Vec<String>,
}

impl<'a> Compiler<'a> {
    /// Workloads keep the order of the file, which decides who goes first at one instant.
    pub(super) fn add_workloads(&mut self, replay: Option<Workload>, tree: &Node, people_are_sound: bool) {
        let place_of = |section: &str| names::position(section, tree.entries().iter().map(|entry| &*entry.key));
        let libraries = keys(items(&self.spec.libraries));
        let draft = |(name, spec): &'a (At<Name>, WorkloadSpec)| {
            let library = name
                .rsplit_once('/')
                .map(|(library, _)| library)
                .filter(|library| !name.at.is_own() && names::position(library, libraries.clone()).is_some());
            Draft { name, spec, library }
        };
        let mut drafts = Drafts(items(&self.spec.workloads).iter().map(draft).collect());
        drafts.0.sort_by_key(|draft| place_of(if draft.is_own() { "workloads" } else { "libraries" }));
        let is_enabled = |index: &usize| drafts.0[*index].spec.enabled.or_default(true);
        let mut flats: Vec<Option<Vec<Flat>>> = Vec::new();
        let mut step_count = 0;
        for index in 0..drafts.0.len() {
            let is_wanted = is_enabled(&index) && !self.report_stray(&drafts, index) && step_count <= bounds::ALL_STEPS;
            flats.push(is_wanted.then(|| self.flatten(&drafts, index, 0)).flatten());
            step_count += flats[index].as_ref().map_or(0, Vec::len);
        }
        if !people_are_sound {
            return;
        }
        let casts = self.cast_all(&drafts, &flats);
        let replay_is_first = replay.is_some()
            && [place_of("workloads"), place_of("libraries")]
                .into_iter()
                .flatten()
                .all(|place| Some(place) > place_of("replay"));
        let number = |next: &mut usize, cast: &Option<Cast>| {
            Some(WorkloadId::from_index(std::mem::replace(next, *next + usize::from(cast.is_some()))))
        };
        let ids = casts.iter().scan(usize::from(replay_is_first), number).collect();
        let mut roster = Roster { drafts, casts, ids, saves: Vec::new() };
        step_count = 0;
        for (index, flat) in flats.iter().enumerate() {
            if let Some((workload, settings)) = flat.as_ref().and_then(|flat| self.workload(&mut roster, index, flat)) {
                step_count += workload.steps.len();
                self.model.workloads.push(workload);
                self.settings.push(settings);
            }
            if step_count > bounds::ALL_STEPS {
                return self.log.report(
                    roster.drafts.0[index]
                        .name
                        .at
                        .error(format!("there can be at most {} steps in all", bounds::ALL_STEPS)),
                );
            }
        }
        if let Some(replay) = replay {
            let index = if replay_is_first { 0 } else { self.model.workloads.len() };
            let settings = WorkloadSettings {
                only_overwrites: false,
                path: "replay".to_owned(),
                steps: vec!["replay".to_owned(); replay.steps.len()],
                library: None,
            };
            self.model.workloads.insert(index, replay);
            self.settings.insert(index, settings);
        }
        self.check_whole();
    }

    /// Settings under a name that is a slip for another workload's.
    fn report_stray(&mut self, drafts: &Drafts<'_>, index: usize) -> bool {
        let Draft { name, spec, .. } = drafts.0[index];
        let is_stray = spec.per.is_none() && spec.call.is_none() && spec.steps.is_none() && !spec.is_faulty;
        if self.spec.replay.is_some() && crate::yaml::same_name(name, "replay") {
            let fault = name.at.error("`replay` is the log's workload, which is played as it was recorded");
            self.log.report(fault.help("set `replay.speed` or `replay.size`, or give this workload another name"));
        } else if is_stray {
            let fault = name.at.error(format!(
                "there is no workload `{}` to change, and a new one needs `per` and `call`",
                name.value
            ));
            self.log.report(fault.suggest(name, drafts.names().filter(|other| *other != &*name.value)));
        }
        is_stray
    }

    /// The cast of each workload that has a trigger and owners, or that one of those starts.
    fn cast_all(&mut self, drafts: &Drafts<'_>, flats: &[Option<Vec<Flat>>]) -> Vec<Option<Cast>> {
        let mut casts: Vec<Option<Cast>> = vec![None; flats.len()];
        let has_trigger = |index: &usize| triggers::written(drafts.0[*index].spec).next().is_some();
        let mut pending: std::collections::VecDeque<(usize, Option<Cast>)> =
            (0..flats.len()).filter(has_trigger).map(|index| (index, None)).collect();
        let mut is_seen = vec![false; flats.len()];
        let mut left_out = Vec::new();
        while let Some((index, starter)) = pending.pop_front() {
            let draft = drafts.0[index];
            if std::mem::replace(&mut is_seen[index], true) || flats[index].is_none() {
                continue;
            }
            let Some(cast) = self.cast(draft.spec, draft.is_own(), starter.as_ref()) else { continue };
            if cast.has_nobody(&self.model.people)
                && !(self.is_point && draft.is_own() && !cast.is_empty && self.declares(cast.owners))
            {
                left_out.push((draft, cast));
                continue;
            }
            pending.extend(
                draft
                    .started()
                    .filter_map(|name| drafts.resolve(index, name))
                    .map(|started| (started, Some(cast.clone()))),
            );
            casts[index] = Some(cast);
        }
        // A library leaves out what this scenario has nobody for, such as its cameras' streams, so long as anything remains.
        let remains =
            |library| drafts.0.iter().zip(&casts).any(|(draft, cast)| draft.library == library && cast.is_some());
        for (draft, cast) in left_out.iter().filter(|(draft, _)| draft.is_own() || !remains(draft.library)) {
            self.report_nobody(draft.name, draft.spec, cast);
        }
        for (index, (draft, is_referred_to)) in drafts.0.iter().zip(drafts.are_referred_to()).enumerate() {
            let is_idle = !has_trigger(&index) && !is_referred_to && flats[index].is_some();
            if is_idle && draft.is_own() && !draft.spec.is_faulty && !self.log.is_full() {
                let fault = draft.name.at.error(format!("nothing starts the workload `{}`", draft.name.value));
                self.log.report(fault.help("give it a trigger: `at`, `every`, `rate`, `when` or `loop`"));
            }
        }
        casts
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
