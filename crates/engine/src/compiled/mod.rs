//! What is worked out from a model once, so that no request has to.

mod keys;
mod step;

use std::collections::BTreeSet;
use std::ops::Range;

use rand_distr::Zipf;

use crate::model::*;
use crate::outcome::Cell;
pub(crate) use step::{CompiledCharge, CompiledLeg, CompiledStep, is_contended};

/// The kinds of [`Owners`], without their details.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum OwnerKind {
    #[default]
    User,
    Server,
    Client,
    Home,
    Device,
    Driven,
}

const KINDS: [OwnerKind; 6] =
    [OwnerKind::User, OwnerKind::Server, OwnerKind::Client, OwnerKind::Home, OwnerKind::Device, OwnerKind::Driven];

impl From<Owners> for OwnerKind {
    fn from(owners: Owners) -> Self {
        match owners {
            Owners::Users => Self::User,
            Owners::Servers => Self::Server,
            Owners::Clients(_) => Self::Client,
            Owners::Homes => Self::Home,
            Owners::Devices(_) => Self::Device,
            Owners::Rows => Self::Driven,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Compiled<'m> {
    pub(crate) workloads: Vec<CompiledWorkload<'m>>,
    /// For each kind of owner, the workloads whose trigger it has.
    pub(crate) triggered_by: [Vec<WorkloadId>; 6],
    /// The limits that some step reaches.
    pub(crate) limits_in_use: Vec<LimitId>,
    /// For each limit, whether anything asks when it will have room.
    pub(crate) forecasts: Vec<bool>,
    /// The reserves that budget guards wait for.
    pub(crate) reserves: Vec<u32>,
    /// Whether anything reads the cache.
    pub(crate) caches: bool,
    pub(crate) saves: usize,
    /// For each kind, a workload and a step whose key its actors look up as they appear.
    pub(crate) own_keys: [Option<(WorkloadId, usize)>; 6],
    /// How many keys each user remembers.
    pub(crate) user_keys: usize,
    /// The workloads that others wait for.
    pub(crate) awaited: Vec<WorkloadId>,
    /// Empty cells for the outcome.
    pub(crate) cells: Vec<Cell>,
}

#[derive(Debug)]
pub(crate) struct CompiledWorkload<'m> {
    pub(crate) id: WorkloadId,
    pub(crate) spec: &'m Workload,
    pub(crate) steps: Vec<CompiledStep<'m>>,
    /// Whose trigger it is.
    pub(crate) kind: OwnerKind,
    /// Whose actions they are, after the fan-out.
    pub(crate) actor: OwnerKind,
    /// Its bit in an owner's `completed`, if another workload waits for it; else 0.
    pub(crate) gate: u16,
    /// The workloads with turns that a user takes part in once this has completed for it.
    pub(crate) rotas: Vec<WorkloadId>,
    /// Whether its follow-ups can lead back to it.
    pub(crate) is_cyclic: bool,
    /// The same for each of them.
    pub(crate) leads_back: Vec<bool>,
    /// Whether nothing follows from an action's completion, so that it can be counted ahead of time.
    pub(crate) ends_quietly: bool,
    /// Whether a firing is one action for its own owner that nothing waits for, so that it can start on the spot.
    pub(crate) is_direct: bool,
    /// Whether each action starts at once, with no chance, delay, merging or loop to consider.
    pub(crate) is_prompt: bool,
    pub(crate) has_chance_steps: bool,
    /// Whether an action needs a worker, its place in a series, or a lease before its first step.
    pub(crate) is_admitted: bool,
    /// Whether it is a load that can overtake a final save, or such a save.
    pub(crate) may_race: bool,
    /// Whether all its legs draw from the same distribution.
    pub(crate) has_one_latency: bool,
    /// Whether its keys need a shard or another user to be drawn.
    pub(crate) draws: bool,
    pub(crate) zipf: Option<Zipf<f64>>,
    /// Its cells. They are in the order of places or device types; see `Owner::segment`.
    pub(crate) cells: Range<u32>,
    /// The model's numbers of places and of device types.
    segments: [u32; 2],
}

impl CompiledWorkload<'_> {
    /// For each project, a driven workload has a cell for each place, one for each device type, and one for the rest.
    pub(crate) fn driven_segment(
        &self,
        project: ProjectId,
        device_type: Option<DeviceTypeId>,
        place: Option<u8>,
    ) -> u32 {
        let [places, types] = self.segments;
        let within = device_type.map(|kind| places + u32::from(kind.0)).or(place.map(u32::from));
        u32::from(project.0) * (places + types + 1) + within.unwrap_or(places + types)
    }
}

impl<'m> Compiled<'m> {
    pub(crate) fn new(model: &'m Model) -> Self {
        let service = &model.service;
        let steps = || model.workloads.iter().flat_map(|workload| &workload.steps);
        let caches = steps().any(|step| service.reads_cache(step));
        // Keys are shared only within a service, so only its own steps can make a key worth remembering.
        let service_of = |step: &Step| &service.calls[step.call.index()].service;
        let services = |test: fn(&Service, &Step) -> bool| -> BTreeSet<_> {
            steps().filter(|step| test(service, step)).map(service_of).collect()
        };
        let (caching, conflicting) = (services(Service::reads_cache), services(Service::can_conflict));
        let mut awaited: Vec<_> = model.workloads.iter().filter_map(|workload| workload.after).collect();
        awaited.sort();
        awaited.dedup();

        let in_turn: Vec<_> = (0..model.workloads.len())
            .filter(|&index| model.workloads[index].in_turn.is_some())
            .map(WorkloadId::from_index)
            .collect();
        let mut cells = Vec::new();
        let mut workloads = Vec::new();
        for (index, spec) in model.workloads.iter().enumerate() {
            let id = WorkloadId::from_index(index);
            let actors = spec.actors();
            let gate = awaited.iter().position(|&other| other == id).map_or(0, |bit| 1 << bit);

            let first_cell = cells.len() as u32;
            add_cells(model, id, actors, &mut cells);
            let plan_step = |(number, step)| {
                let [caches, conflicts] = [&caching, &conflicting].map(|services| services.contains(service_of(step)));
                CompiledStep::new(model, spec, step, number, caches, conflicts)
            };
            let steps: Vec<_> = (1..).zip(&spec.steps).map(plan_step).collect();
            let latencies =
                || steps.iter().flat_map(|step| &step.legs).flat_map(|leg| [leg.latency, leg.refusal_latency]);
            let has_one_latency = latencies().all(|latency| Some(latency) == latencies().next());
            let follow_ups = spec.follow_ups.iter().map(|next| leads_to(model, next.workload, id)).collect::<Vec<_>>();
            workloads.push(CompiledWorkload {
                id,
                spec,
                steps,
                kind: spec.owners.into(),
                actor: actors.into(),
                gate,
                rotas: in_turn
                    .iter()
                    .copied()
                    .filter(|other| model.workloads[other.index()].after == Some(id) && actors == Owners::Users)
                    .collect(),
                is_cyclic: follow_ups.contains(&true),
                leads_back: follow_ups,
                has_one_latency,
                is_admitted: spec.pool.is_some() || spec.serial.is_some() || may_be_refused(model, spec),
                may_race: may_race(model, spec),
                has_chance_steps: spec.steps.iter().any(|step| step.chance.0 < 1.0),
                is_direct: gate == 0 && spec.count == 1 && spec.fan_out.is_none(),
                is_prompt: spec.chance.0 >= 1.0 && spec.delay.is_none() && spec.merge.is_none() && !spec.is_loop(),
                ends_quietly: gate == 0 && !is_watched(model, id),
                draws: [Variable::Shard, Variable::Peer, Variable::Other]
                    .iter()
                    .any(|&drawn| names(model, spec, drawn)),
                zipf: spec.spread.and_then(|spread| Zipf::new(spread.keys.into(), spread.skew).ok()),
                cells: first_cell..cells.len() as u32,
                segments: [model.people.places.len() as u32, model.people.device_types.len() as u32],
            });
        }
        let own_keys = KINDS.map(|kind| keys::choose_own_key(model, kind, &mut workloads));
        let user_keys = keys::choose_user_keys(model, &mut workloads);

        let mut limits_in_use: Vec<_> = model.workloads.iter().flat_map(|workload| model.limits_of(workload)).collect();
        limits_in_use.sort();
        limits_in_use.dedup();
        let mut forecasts: Vec<_> = service.limits.iter().map(|limit| limit.when_full != WhenFull::Refuse).collect();
        for limit in steps().filter(|step| step.retry.until_room).flat_map(|step| service.limits_of(step)) {
            forecasts[limit.index()] = true;
        }
        let mut reserves: Vec<_> = steps().filter_map(|step| step.budget).map(|budget| budget.reserve).collect();
        reserves.sort_unstable();
        reserves.dedup();
        let saves = model.workloads.iter().filter_map(|workload| workload.role).map(|(_, save)| save.index() + 1);
        let has_trigger =
            |kind, workload: &CompiledWorkload<'_>| workload.kind == kind && workload.spec.trigger != Trigger::Called;
        let triggered_by =
            KINDS.map(|kind| workloads.iter().filter(|of| has_trigger(kind, of)).map(|of| of.id).collect());
        Self {
            workloads,
            triggered_by,
            limits_in_use,
            forecasts,
            reserves,
            caches,
            own_keys,
            user_keys,
            awaited,
            saves: saves.max().unwrap_or(0),
            cells,
        }
    }
}

fn variables<'m>(model: &'m Model, step: &'m Step) -> impl Iterator<Item = Variable> + 'm {
    step.key.variables().chain(model.stores[step.store.index()].name.variables())
}

/// Whether any of a workload's keys or stores has this variable.
pub(crate) fn names(model: &Model, workload: &Workload, variable: Variable) -> bool {
    workload.steps.iter().flat_map(|step| variables(model, step)).any(|found| found == variable)
}

/// Whether something happens at the instant when one of the workload's actions completes.
fn is_watched(model: &Model, id: WorkloadId) -> bool {
    let workload = &model.workloads[id.index()];
    let mut extensions = model.workloads.iter().filter_map(|other| other.stream.as_ref()?.extend.as_ref());
    workload.is_loop()
        || workload.pool.is_some()
        || workload.serial.is_some()
        || workload.asks_holder
        || may_race(model, workload)
        || matches!(workload.role, Some((Role::Load, _)))
        || workload.stream.is_some()
        || workload.trigger.driver().is_some_and(|driver| driver.listens())
        || workload.follow_ups.iter().any(|follow_up| follow_up.on == Ending::Completed)
        || extensions.any(|extend| extend.workload == id)
}

/// Whether it is a save that a lost lease can end before it begins.
fn may_be_refused(model: &Model, workload: &Workload) -> bool {
    let Some((Role::Save | Role::FinalSave, data)) = workload.role else { return false };
    model.workloads.iter().any(|other| other.role == Some((Role::Lease, data)))
}

/// Whether users can load data, with no lock, that the last server they were on is still saving.
fn may_race(model: &Model, workload: &Workload) -> bool {
    let Some((role @ (Role::Load | Role::FinalSave), data)) = workload.role else { return false };
    let with_role = |role| model.workloads.iter().filter(move |other| other.role == Some((role, data)));
    let is_rival = |other: &Workload| {
        other.actors() == Owners::Users
            && other.steps.iter().any(|theirs| workload.steps.iter().any(|step| step.store == theirs.store))
    };
    let users_rejoin = model.people.users.as_ref().is_some_and(|users| users.come_back.is_some())
        || model.people.places.iter().any(|place| !place.next.is_empty())
        || model.incidents.iter().any(|incident| matches!(incident.kind, IncidentKind::Restart(_)))
        || model.workloads.iter().any(|other| other.kick.0 > 0.0 || matches!(other.trigger, Trigger::Driver(_)));
    users_rejoin
        && workload.stream.is_none()
        && workload.actors() == Owners::Users
        && with_role(Role::Load).flat_map(|load| &load.steps).all(|step| step.lock.is_none())
        && with_role(if role == Role::Load { Role::FinalSave } else { Role::Load }).any(is_rival)
}

/// Whether a chain of follow-ups leads from one workload to another.
fn leads_to(model: &Model, start: WorkloadId, goal: WorkloadId) -> bool {
    let mut reached = vec![start];
    let mut next = 0;
    while let Some(&id) = reached.get(next) {
        for follow_up in &model.workloads[id.index()].follow_ups {
            if follow_up.workload == goal {
                return true;
            }
            if !reached.contains(&follow_up.workload) {
                reached.push(follow_up.workload);
            }
        }
        next += 1;
    }
    false
}

fn add_cells(model: &Model, workload: WorkloadId, actors: Owners, cells: &mut Vec<Cell>) {
    let people = &model.people;
    let cell = Cell { workload, project: model.workloads[workload.index()].project, ..Cell::default() };
    let places = (0..people.places.len()).map(|place| Cell { place: Some(PlaceId::from_index(place)), ..cell.clone() });
    let of_type = |kind| Cell { device_type: Some(kind), ..cell.clone() };
    let devices = (0..people.device_types.len()).map(DeviceTypeId::from_index).map(of_type);
    match actors {
        Owners::Users | Owners::Servers if !people.places.is_empty() => cells.extend(places),
        Owners::Devices(Some(kind)) => cells.push(of_type(kind)),
        Owners::Devices(None) if !people.device_types.is_empty() => cells.extend(devices),
        Owners::Rows => {
            let segments: Vec<_> = places.chain(devices).chain([cell.clone()]).collect();
            for project in (0..people.projects.len().max(1)).map(ProjectId::from_index) {
                cells.extend(segments.iter().map(|segment| Cell { project, ..segment.clone() }));
            }
        }
        _ => cells.push(cell.clone()),
    }
}
