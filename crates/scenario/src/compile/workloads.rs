//! Which workloads take part.

use quotasim_engine::model::{Ending, Merge, Owners, Spread, Variable, Workload, WorkloadId};
use quotasim_engine::{Share, Span, Time};

use super::owners::Cast;
use super::steps::Flat;
use super::{Compiler, triggers};
use crate::bounds;
use crate::names::{self, keys};
use crate::read::{At, Either, FieldExt, Name, items};
use crate::scenario::WorkloadSettings;
use crate::spec::{SpreadSpec, StreamSpec, WorkloadSpec};
use crate::yaml::Node;

/// A workload as it was written.
#[derive(Clone, Copy)]
pub(super) struct Draft<'a> {
    pub(super) name: &'a At<Name>,
    pub(super) spec: &'a WorkloadSpec,
    /// The instance of a library that it is part of.
    pub(super) library: Option<&'a str>,
}

impl<'a> Draft<'a> {
    pub(super) fn is_own(&self) -> bool {
        self.library.is_none()
    }

    /// What a name means inside its library.
    pub(super) fn scoped(&self, name: &str) -> String {
        self.library.map_or_else(|| name.to_owned(), |library| format!("{library}/{name}"))
    }

    pub(super) fn follow_ups(&self) -> impl Iterator<Item = (Ending, &'a At<Name>)> {
        let spec = self.spec;
        let endings =
            [(Ending::Completed, &spec.then), (Ending::Lost, &spec.on_lost), (Ending::Unknown, &spec.on_unknown)];
        endings.into_iter().flat_map(|(ending, names)| items(names).iter().map(move |name| (ending, name)))
    }

    /// The workloads that its actions start.
    fn started(&self) -> impl Iterator<Item = &'a At<Name>> {
        let of_stream =
            |stream: &'a At<StreamSpec>| stream.extend.iter().flat_map(|extend| &extend.with).chain(&stream.stop);
        self.follow_ups().map(|(_, name)| name).chain(self.spec.stream.iter().flat_map(of_stream))
    }
}

pub(super) struct Drafts<'a>(pub(super) Vec<Draft<'a>>);

impl Drafts<'_> {
    pub(super) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|draft| &*draft.name.value)
    }

    /// The workload that a name in the workload `from` refers to.
    pub(super) fn resolve(&self, from: usize, name: &str) -> Option<usize> {
        names::position(&self.0[from].scoped(name), self.names()).or_else(|| names::position(name, self.names()))
    }
}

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
        if is_stray {
            let fault = name.at.error(format!(
                "there is no workload `{}` to change, and a new one needs `per` and `call`",
                name.value
            ));
            self.log.report(fault.suggest(name, drafts.names().filter(|other| *other != &*name.value)));
        } else if self.spec.replay.is_some() && crate::yaml::same_name(name, "replay") {
            self.log.report(
                name.at.error("the log's workload is already named `replay`").help("give this one another name"),
            );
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
        for (index, draft) in drafts
            .0
            .iter()
            .enumerate()
            .filter(|(index, draft)| !has_trigger(index) && flats[*index].is_some() && draft.is_own())
        {
            let refers = |(from, other): (usize, &Draft<'_>)| {
                let calls = items(&other.spec.steps).iter().flat_map(|step| &step.call).chain(&other.spec.call);
                from != index && other.started().chain(calls).any(|name| drafts.resolve(from, name) == Some(index))
            };
            if !is_seen[index]
                && !draft.spec.is_faulty
                && !self.log.is_full()
                && !drafts.0.iter().enumerate().any(refers)
            {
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

    fn workload(
        &mut self,
        roster: &mut Roster<'_>,
        index: usize,
        flat: &[Flat],
    ) -> Option<(Workload, WorkloadSettings)> {
        let (draft, cast) = (roster.drafts.0[index], roster.casts[index].clone()?);
        let spec = draft.spec;
        let faults_before = self.log.fault_count;
        let (mut steps, mut paths) = (Vec::new(), Vec::new());
        let spread = spec.spread.as_ref().and_then(|spread| self.spread(spread));
        for flat in flat {
            if let Some((step, pages)) =
                self.step(flat, &roster.drafts, &cast, spec.spread.is_some()).filter(|_| steps.len() <= bounds::STEPS)
            {
                steps.extend(std::iter::repeat_n(step, pages));
                paths.extend(std::iter::repeat_n(flat.path.clone(), pages));
            }
        }
        if steps.len() > bounds::STEPS {
            return self.log.fail(
                draft.name.at.error(format!("a workload can have at most {} steps, with every page", bounds::STEPS)),
            );
        }
        let mut workload = Workload::new(draft.name, cast.owners, self.trigger(spec, cast.owners)?, steps);
        workload.from = Time::at(spec.from.or_default(Span::ZERO));
        workload.until = spec.until.get().map_or(Time::NEVER, Time::at);
        workload.count = spec.count.get().map_or(1, |count| count.0);
        workload.chance = spec.chance.or_default(Share::ALL);
        workload.kick = spec.kick.or_default(Share::NONE);
        (workload.gap, workload.delay, workload.spread) = (spec.gap.get(), spec.delay.get(), spread);
        workload.merge = match spec.merge.as_deref() {
            None | Some(Either::Short(false)) => None,
            Some(Either::Short(true)) => Some(Merge::default()),
            Some(Either::Long(merge)) => Some(Merge {
                gaps: items(&merge.gaps).iter().map(|gap| gap.value).collect(),
                reset_after: merge.reset_after.get(),
            }),
        };
        self.link(roster, index, flat, &mut workload);
        if self.log.fault_count == faults_before && !spec.is_faulty && !workload.steps.is_empty() {
            self.check_timing(spec, &workload);
            self.check_settings(spec, &cast, &workload);
        }
        (workload.places, workload.groups, workload.project, workload.fan_out) =
            (cast.places, cast.groups, cast.project, cast.fan_out);
        let path = format!("workloads.{}", draft.name.value);
        Some((
            workload,
            WorkloadSettings {
                path,
                steps: paths,
                library: draft.library.map(|library| format!("libraries.{library}")),
            },
        ))
    }

    fn spread(&mut self, spread: &Either<crate::read::Count<1>, SpreadSpec>) -> Option<Spread> {
        const STEEPEST: f64 = 100.0;
        match spread {
            Either::Short(keys) => Some(Spread { keys: keys.0, skew: 0.0 }),
            Either::Long(SpreadSpec { skew: Some(skew), .. }) if skew.value > STEEPEST => {
                self.log.fail(skew.at.error(format!("`skew` can be at most {STEEPEST}")).help("1 is Zipf's law"))
            }
            Either::Long(spread) => Some(Spread {
                keys: spread.need(&spread.keys, "keys: 8", self.log)?.0,
                skew: spread.skew.or_default(0.0),
            }),
        }
    }

    /// Refuses settings that would have no effect.
    fn check_settings(&mut self, spec: &WorkloadSpec, cast: &Cast, workload: &Workload) {
        let templates = workload.steps.iter().flat_map(|step| [&step.key, &self.model.stores[step.store.index()].name]);
        let has_shard = templates.flat_map(|template| template.variables()).any(|variable| variable == Variable::Shard);
        if !has_shard && workload.follow_ups.is_empty() {
            self.log.refuse(
                spec.spread.at(),
                "no key of this workload holds `{shard}`",
                "write it as in `key: \"config_{shard}\"`",
            );
        }
        if workload.kick > Share::NONE && (cast.actors() != Owners::Users || self.model.people.places.is_empty()) {
            self.log.refuse(
                spec.kick.at(),
                "only a user on a server can be kicked",
                "write `per: user` or `each: user`, and add `servers`",
            );
        }
        if workload.role.is_none() {
            self.log.refuse(
                spec.data.at(),
                "`data` says what a `role` is about, and there is none",
                "add `role: save`",
            );
        }
    }
}
