//! Values that a careless program might put in one field of a model.

use quotasim_engine::model::*;
use quotasim_engine::{Amount, Bytes, Share, Span, Time, Varying};

use super::Dice;

/// Makes one of the assignments. Returns its target, or `None` if the model has no such part.
macro_rules! one_of {
    ($dice:ident; $($target:expr => $value:expr,)*) => {{
        let mut left = $dice.index([$(stringify!($target)),*].len()) + 1;
        $(left -= 1;
        if left == 0 {
            $target = $value;
            return Some(stringify!($target));
        })*
        None
    }};
}

/// Changes one field, and returns its name. The model may still be valid.
pub(crate) fn corrupt(dice: &mut Dice, model: &mut Model) -> &'static str {
    loop {
        let part = dice.any(&[in_people, in_service, in_workload, in_workload, in_step]);
        if let Some(field) = part(dice, model) {
            return field;
        }
    }
}

impl Dice {
    fn entry<'a, T>(&mut self, table: &'a mut [T]) -> Option<&'a mut T> {
        let position = self.index(table.len().max(1));
        table.get_mut(position)
    }

    fn id(&mut self) -> u16 {
        self.any(&[0, 1, 2, 3, 5, 9, 255, u16::MAX])
    }

    fn count(&mut self) -> u32 {
        self.any(&[0, u32::MAX])
    }

    fn large(&mut self) -> u64 {
        self.any(&[0, 0, Span::LONGEST.0, u64::MAX - 1, u64::MAX])
    }

    fn float(&mut self) -> f64 {
        self.any(&[0.0, -1.0, 2.0, 1e-300, 1e300, f64::INFINITY, f64::NAN])
    }

    fn length(&mut self) -> Varying<Span> {
        let (span, other, sigma) = (Span(self.large()), Span(self.large()), self.float());
        let lognormal = Varying::Lognormal { median: span, sigma };
        self.any(&[Varying::Fixed(span), Varying::Uniform(span, other), Varying::Exponential(span), lognormal])
    }

    fn owners(&mut self) -> Owners {
        use Owners::*;
        let id = self.id();
        self.any(&[
            Users,
            Servers,
            Homes,
            Rows,
            Clients(ClientGroupId(id)),
            Devices(None),
            Devices(Some(DeviceTypeId(id))),
        ])
    }
}

fn in_people(dice: &mut Dice, model: &mut Model) -> Option<&'static str> {
    let people = &mut model.people;
    let (share, over, id) = (Share(dice.float()), Span(dice.large()), dice.id());
    let home = HomeKind { name: String::new(), count: 1, users: 1, devices: Vec::new() };
    let hosting = Hosting::Fleet(2);
    let place = Place { name: String::new(), share: Share::ALL, hosting, stay: None, lifetime: None, next: Vec::new() };
    one_of!(dice;
        model.duration => Span(dice.large()),
        model.warmup => Span(dice.large()),
        model.stores => Vec::new(),
        dice.entry(&mut model.incidents)?.at => Time(dice.large()),
        dice.entry(&mut model.incidents)?.kind => IncidentKind::Restart(Restart { share, over, places: vec![PlaceId(id)], ..Restart::default() }),
        dice.entry(&mut model.incidents)?.kind => IncidentKind::Outage { share, length: over, calls: vec![CallId(id)] },
        people.users => dice.maybe(2, |_| Users::default()),
        people.users.as_mut()?.shape => Vec::new(),
        dice.entry(&mut people.users.as_mut()?.shape)?.0 => Time(dice.large()),
        dice.entry(&mut people.users.as_mut()?.shape)?.1 => Amount(dice.large()),
        people.users.as_mut()?.session => Some(dice.length()),
        people.users.as_mut()?.groups => Vec::new(),
        people.users.as_mut()?.teams => Vec::new(),
        dice.entry(&mut people.users.as_mut()?.groups)?.share => share,
        dice.entry(&mut people.users.as_mut()?.teams)?.size => dice.count(),
        people.places => vec![place; dice.any(&[0, 1, 256])],
        dice.entry(&mut people.places)?.share => share,
        dice.entry(&mut people.places)?.hosting => Hosting::Fleet(dice.count()),
        dice.entry(&mut people.places)?.hosting => Hosting::OnDemand { capacity: dice.count(), fill_time: over },
        dice.entry(&mut people.places)?.stay => Some(dice.length()),
        dice.entry(&mut people.places)?.lifetime => Some(Varying::Fixed(over)),
        dice.entry(&mut people.places)?.next => vec![(PlaceId(id), Share::ALL)],
        people.rejoin => over,
        people.close_deadline => over,
        people.clients => Vec::new(),
        dice.entry(&mut people.clients)?.count => dice.count(),
        people.homes => vec![home; dice.any(&[0, 1, 256])],
        dice.entry(&mut people.homes)?.count => dice.count(),
        dice.entry(&mut people.homes)?.users => dice.count(),
        dice.entry(&mut people.homes)?.devices => vec![(DeviceTypeId(id), dice.count())],
        people.device_types => vec![String::new(); dice.any(&[0, 256])],
    )
}

fn in_service(dice: &mut Dice, model: &mut Model) -> Option<&'static str> {
    use Algorithm::*;
    use Dimension::{Device, Key, Project, Server};
    let service = &mut model.service;
    let (limit, call) = (dice.entry(&mut service.limits)?, dice.entry(&mut service.calls)?);
    let (id, amount) = (dice.id(), Amount(dice.large()));
    let charge = Charge { limit: LimitId(id), cost: dice.count() };
    one_of!(dice;
        service.queues => Vec::new(),
        service.errors => Vec::new(),
        service.calls[0].failure_rate => Share(dice.float()),
        service.calls[0].failure_error => ErrorId(id),
        service.calls[0].cache_lifetime => Span(dice.large()),
        service.calls[0].on_conflict => Conflict::Fail(ErrorId(id)),
        dice.entry(&mut service.queues)?.length => dice.count(),
        limit.algorithm => dice.any(&[TokenBucket, SlidingLog, FixedWindow, AnchoredWindow, Concurrency]),
        limit.by => dice.several(0..=4, |dice, _| dice.any(&[Server, Device, Key, Project])),
        limit.period => Span(dice.large()),
        limit.quota.base => amount,
        limit.quota.per_user => amount,
        limit.quota.start => Some(amount),
        limit.quota.start_times => Some(amount),
        limit.quota.cap => dice.any(&[Cap::At(amount), Cap::Times(amount)]),
        limit.quota.closing_balance => Some(amount),
        limit.place_quotas => vec![(PlaceId(id), limit.quota)],
        limit.counts => Measure::Bytes(Bytes(dice.large())),
            limit.counts => Measure::Amount(AmountId(id)),
            limit.quota.per_server => amount,
            limit.ban => Some(Span(dice.large())),
            limit.users_peak => Some(Span(dice.large())),
            limit.algorithm => Algorithm::Held,
            limit.when_full => WhenFull::Pool { queue: None },
        limit.device_type => Some(DeviceTypeId(id)),
        limit.users_lag => Some(Span(dice.large())),
        limit.when_full => dice.any(&[WhenFull::Refuse, WhenFull::SendBack, WhenFull::Pace, WhenFull::Wait(QueueId(id))]),
        limit.error => ErrorId(id),
        call.legs => vec![call.legs[0].clone(); dice.index(4)],
        dice.entry(&mut call.legs)?.levels => vec![vec![charge; dice.index(3)]; dice.index(3)],
        dice.entry(&mut call.legs)?.latency => dice.length(),
        dice.entry(&mut call.legs)?.effect => dice.any(&[Effect::None, Effect::Read, Effect::Write]),
        dice.entry(&mut call.legs)?.cacheable => true,
        call.queue_full_error => Some(ErrorId(id)),
        call.max_size => Some((Bytes(dice.large()), ErrorId(id))),
        call.refusal_latencies => vec![dice.length(); dice.index(4)],
    )
}

fn in_workload(dice: &mut Dice, model: &mut Model) -> Option<&'static str> {
    let workload = dice.entry(&mut model.workloads)?;
    let (id, span, time) = (dice.id(), Span(dice.large()), Time(dice.large()));
    let (other, owners) = (WorkloadId(id), dice.owners());
    one_of!(dice;
        workload.owners => owners,
        workload.places => vec![PlaceId(id)],
        workload.groups => vec![GroupId(id)],
        workload.project => ProjectId(id),
        workload.trigger => Trigger::At(vec![time, Time(dice.large())]),
        workload.trigger => Trigger::Every { interval: span, first: dice.maybe(2, Dice::length) },
        workload.trigger => Trigger::InPhase { interval: span, phase: time },
        workload.trigger => Trigger::Rate { per_second: dice.float() },
        workload.pool => Some(LimitId(id)),
            workload.laps => dice.maybe(2, |dice| dice.any(&[0, 2, 1_000])),
            workload.trigger => dice.any(&[Trigger::Arrival, Trigger::Departure, Trigger::Called, Trigger::Loop(None)]),
        replay(workload)?.speed => dice.float(),
        replay(workload)?.users => u32::MAX,
        replay(workload)?.clients => u32::MAX,
        replay(workload)?.devices => vec![u32::MAX],
        workload.from => time,
        workload.until => time,
        workload.fan_out => Some(dice.any(&[FanOut::Each(owners), FanOut::Any(owners)])),
        workload.after => Some(other),
        workload.count => 0,
        workload.gap => Some(dice.length()),
        workload.chance => Share(dice.float()),
        workload.delay => Some(dice.length()),
        workload.merge => Some(Merge { gaps: vec![span], reset_after: Some(Span(dice.large())) }),
        workload.spread => dice.maybe(2, |dice| Spread { keys: dice.count(), skew: dice.float() }),
        workload.steps => Vec::new(),
        workload.deadline => Some(span),
        workload.follow_ups => vec![FollowUp { on: dice.any(&[Ending::Completed, Ending::Lost]), workload: other }],
        workload.kick => Share(dice.float().min(1.0)),
        workload.role => Some((dice.any(&[Role::Load, Role::Save, Role::FinalSave]), SaveId(id))),
        workload.stream => Some(Stream { watch: None, lives: span, extend: None, stop: None, reopen: Some(span) }),
        workload.stream.as_mut()?.watch => Some(dice.length()),
        workload.stream.as_mut()?.stop => Some(other),
        workload.stream.as_mut()?.extend.as_mut()?.workload => other,
        workload.stream.as_mut()?.extend.as_mut()?.every => dice.length(),
    )
}

fn replay(workload: &mut Workload) -> Option<&mut Replay> {
    if let Trigger::Replay(replay) = &mut workload.trigger { Some(replay) } else { None }
}

fn in_step(dice: &mut Dice, model: &mut Model) -> Option<&'static str> {
    use Variable::*;
    let steps = &mut dice.entry(&mut model.workloads)?.steps;
    let (step, id, wait) = (dice.entry(steps)?, dice.id(), Span(dice.large()));
    let template = Template(vec![Piece::Variable(dice.any(&[Team(TeamId(id)), Home, Device, Shard, Peer, Other]))]);
    one_of!(dice;
        step.call => CallId(id),
        step.store => StoreId(id),
        step.key => template,
        dice.entry(&mut model.stores)?.name => template,
        step.size => dice.length().map(|length| Bytes(length.0)),
        step.units => dice.count(),
            step.expires => Some(Span(dice.large())),
            step.amounts => vec![(AmountId(id), Varying::Fixed(quotasim_engine::Units(dice.large())))],
        step.count => dice.count(),
        step.chance => Share(dice.float()),
        step.cancel => true,
        step.wait => Some(dice.length()),
        step.pace => Some(LimitId(id)),
        step.budget => Some(Budget { reserve: dice.count(), otherwise: Otherwise::Wait }),
        step.retry.attempts => dice.maybe(2, |_| 0),
        step.retry.backoff => Backoff::Exponential { wait, factor: dice.float() },
        step.retry.backoff => Backoff::Listed(vec![wait; dice.index(2)]),
        step.retry.max_wait => Some(wait),
        step.lock => Some(Lock::Take { retry: None, steal: Some(Steal::After(wait)), asks_holder: true, expires_after: Some(wait), writes_when_held: true, looks_once: true }),
    )
}
