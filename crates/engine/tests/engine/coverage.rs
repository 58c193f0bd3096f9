//! The situations that the comparison with the reference should reach, and which of them a run had.

use std::collections::BTreeMap;

use quotasim_engine::model::*;
use quotasim_engine::outcome::Tally;
use quotasim_engine::{Cause, Losses, RequestResult, Varying};

use crate::record::{CellName, HarmCounts, Line, Record};

/// Each situation's name, and whether it happened.
pub(crate) type Reached = Vec<(String, bool)>;

fn named<const N: usize>(reached: [(&str, bool); N]) -> Reached {
    reached.map(|(what, happened)| (what.to_owned(), happened)).into()
}

/// A run, to be asked whether something happened in it.
pub(crate) struct Run<'a> {
    pub(crate) model: &'a Model,
    pub(crate) record: &'a Record,
}

impl Run<'_> {
    fn counted(&self, count: fn(&Tally) -> u64) -> bool {
        self.record.tallies.values().any(|tally| count(tally) > 0)
    }

    fn lost(&self, count: fn(Losses) -> u64, fits: fn(Cause) -> bool) -> bool {
        self.record.harms.iter().any(|((_, cause), harm)| fits(*cause) && count(harm.lost) > 0)
    }

    fn made(&self, fits: impl Fn(&Line, &Workload) -> bool) -> bool {
        self.record.lines.iter().any(|line| fits(line, &self.model.workloads[line.workload.index()]))
    }

    fn made_by(&self, fits: impl Fn(&Workload) -> bool) -> bool {
        self.made(|_, workload| fits(workload))
    }

    fn named_in_key(&self, fits: fn(Variable) -> bool) -> bool {
        self.made(|line, workload| {
            workload.steps[line.step as usize - 1].key.variables().any(fits) && !line.key.ends_with("k0")
        })
    }

    fn dropped_by(&self, fits: impl Fn(&Limit, &Line) -> bool) -> bool {
        self.made(|line, _| match line.verdict {
            RequestResult::Dropped { limit, .. } => fits(&self.model.service.limits[limit.index()], line),
            _ => false,
        })
    }

    fn refused(&self, fits: fn(&Call, &Step) -> bool) -> bool {
        self.dropped_by(|limit, line| {
            let step = &self.model.workloads[line.workload.index()].steps[line.step as usize - 1];
            limit.when_full == WhenFull::Refuse && fits(&self.model.service.calls[step.call.index()], step)
        })
    }

    /// Whether a workload of this kind made a request in a place of this kind.
    fn made_in(&self, fits: impl Fn(&Workload, PlaceId, &Place) -> bool) -> bool {
        self.record.tallies.iter().filter(|(_, tally)| tally.requests > 0).any(|(cell, _)| {
            let workload = &self.model.workloads[cell.workload.index()];
            cell.place.is_some_and(|place| fits(workload, place, &self.model.people.places[place.index()]))
        })
    }

    pub(crate) fn outcomes(&self) -> Reached {
        let mut reached = named([
            ("cached", self.counted(|tally| tally.cached)),
            ("failed", self.counted(|tally| tally.failed)),
            ("abandoned", self.counted(|tally| tally.abandoned)),
            ("pending", self.counted(|tally| tally.pending)),
            ("lost", self.counted(|tally| tally.lost)),
            ("attempts used up at a limit", self.lost(|lost| lost.attempts, |cause| matches!(cause, Cause::Limit(_)))),
            ("a deadline passed at a limit", self.lost(|lost| lost.deadline, |cause| matches!(cause, Cause::Limit(_)))),
            ("a deadline passed in a delay", self.lost(|lost| lost.deadline, |cause| cause == Cause::Delay)),
            ("lost in a shutdown", self.lost(|lost| lost.shutdown, |_| true)),
            ("lost to an outage", self.lost(Losses::total, |cause| cause == Cause::Outage)),
            ("lost to chance", self.lost(Losses::total, |cause| cause == Cause::RandomFailures)),
            ("lost to a crash", self.lost(Losses::total, |cause| cause == Cause::Crash)),
            ("lost to its size", self.lost(Losses::total, |cause| cause == Cause::TooLarge)),
            ("lost to a conflict", self.lost(Losses::total, |cause| cause == Cause::Conflict)),
            ("lost to latency", self.lost(Losses::total, |cause| cause == Cause::Latency)),
            ("skipped", self.counted(|tally| tally.skipped)),
            ("conflicts", self.counted(|tally| tally.conflicts)),
            ("risky retries", self.counted(|tally| tally.risky_retries)),
            ("a refusal with its own latency", self.refused(|call, _| !call.refusal_latencies.is_empty())),
            (
                "a refusal without a retry time",
                self.refused(|call, step| call.hides_retry_time && step.retry.until_room),
            ),
            (
                "a shared queue that overflowed",
                self.dropped_by(|limit, _| limit.by.is_empty() && matches!(limit.when_full, WhenFull::Wait(_))),
            ),
            ("warm-up", self.made(|line, _| !line.counted)),
            ("retry that worked", self.made(|line, _| line.attempt > 1 && line.verdict == RequestResult::Ok)),
        ]);
        for (index, (limit, counts)) in self.model.service.limits.iter().zip(&self.record.limits).enumerate() {
            let id = LimitId::from_index(index);
            let was_served = self.made(|line, _| line.waited_for == Some(id) && line.verdict == RequestResult::Ok);
            let algorithm = limit.algorithm;
            match limit.when_full {
                WhenFull::Refuse => reached.push((format!("{algorithm:?} refused"), counts.dropped > 0)),
                WhenFull::SendBack => reached.push(("sent back and served".into(), was_served)),
                WhenFull::Pool { .. } => {}
                WhenFull::Pace => reached.push(("paced".into(), was_served)),
                WhenFull::Wait(_) => reached.extend([
                    (format!("{algorithm:?} queued and served"), was_served),
                    (format!("{algorithm:?} overflowed"), counts.dropped > 0),
                ]),
            }
        }
        reached
    }

    pub(crate) fn back_end(&self) -> Reached {
        let limits = || self.model.service.limits.iter().zip(&self.record.limits);
        let pools = || limits().filter(|(limit, _)| matches!(limit.when_full, WhenFull::Pool { .. }));
        named([
            ("waited for a worker", pools().any(|(_, seen)| seen.queued > 0)),
            ("found a pool's queue full", pools().any(|(_, seen)| seen.dropped > 0)),
            ("banned", limits().any(|(limit, seen)| limit.ban.is_some() && seen.dropped > 1)),
            ("beyond a lifted limit", limits().any(|(limit, seen)| limit.is_lifted && seen.peak_use > Some(1.0))),
            ("out of an amount", self.dropped_by(|limit, _| matches!(limit.counts, Measure::Amount(_)))),
            ("out of copies", self.dropped_by(|limit, _| limit.counts == Measure::Copies)),
            (
                "out of held bytes",
                self.dropped_by(|limit, _| limit.algorithm == Algorithm::Held && limit.counts.is_bytes()),
            ),
            (
                "held at a recent peak",
                self.dropped_by(|limit, _| limit.users_peak.is_some() && limit.quota.per_user.0 > 0),
            ),
            ("dropped by an allowance for each server", self.dropped_by(|limit, _| limit.quota.per_server.0 > 0)),
            ("retried on a quota", self.made(|line, of| line.attempt > 1 && of.steps[0].retry.quota.is_some())),
            ("looped after a trigger", self.made_by(|workload| workload.laps > Some(1))),
            ("asked a second service", self.made(|line, _| line.key.starts_with("other/"))),
        ])
    }

    pub(crate) fn homes(&self) -> Reached {
        let by = |dimension| self.dropped_by(|limit, line| limit.by.contains(&dimension) && line.device.is_some());
        let fans_out = |from, to: fn(Owners) -> bool| {
            self.made_by(|of| of.owners == from && matches!(of.fan_out, Some(FanOut::Each(owners)) if to(owners)))
        };
        let is_device = |owners| matches!(owners, Owners::Devices(_));
        named([
            ("per home", self.made_by(|of| of.owners == Owners::Homes)),
            ("per device", self.made_by(|of| of.owners == Owners::Devices(None))),
            ("per device type", self.made_by(|of| matches!(of.owners, Owners::Devices(Some(_))))),
            ("only some homes", self.made(|line, of| line.home.is_some() && !of.groups.is_empty())),
            ("each of a home's users", fans_out(Owners::Homes, |to| to == Owners::Users)),
            ("each of a home's devices", fans_out(Owners::Homes, is_device)),
            ("each of a user's devices", fans_out(Owners::Users, is_device)),
            ("any one", self.made_by(|of| matches!(of.fan_out, Some(FanOut::Any(_))))),
            ("dropped by device", by(Dimension::Device)),
            ("dropped by project", by(Dimension::Project)),
            ("dropped by device type", self.dropped_by(|limit, _| limit.device_type.is_some())),
        ])
    }

    pub(crate) fn places(&self) -> Reached {
        let each_user = |of: &Workload| of.owners == Owners::Servers && of.fan_out == Some(FanOut::Each(Owners::Users));
        let kinds = || self.model.incidents.iter().map(|incident| &incident.kind);
        let mut servers = BTreeMap::new();
        let has_moved = self.record.lines.iter().any(|line| {
            let is_a_users = self.model.workloads[line.workload.index()].owners == Owners::Users;
            is_a_users && *servers.entry(line.user).or_insert(line.server) != line.server
        });
        let restarts_only_in = |place| {
            kinds().any(|kind| matches!(kind, IncidentKind::Restart(Restart { places, .. }) if places == &[place]))
        };
        let has_places = self.model.people.places.len() > 1;
        let has_own_quota = |limit: &Limit| self.made_in(|_, id, _| limit.place_quotas.iter().any(|own| own.0 == id));
        named([
            ("in some places", has_places && self.made_by(|of| !of.places.is_empty())),
            ("only some users", self.made(|line, of| line.server.is_some() && !of.groups.is_empty())),
            ("each of a server's users", self.made_by(each_user)),
            ("each user as it closes", self.made_by(|of| each_user(of) && of.trigger == Trigger::Departure)),
            ("a teleport", kinds().all(|kind| matches!(kind, IncidentKind::Outage { .. })) && has_moved),
            ("a stay", self.made_in(|_, _, place| place.stay.is_some())),
            ("a round", self.made_in(|_, _, place| place.lifetime.is_some())),
            ("a restart of one place", has_places && self.made_in(|_, place, _| restarts_only_in(place))),
            ("dropped by a place's quota", self.dropped_by(|limit, _| has_own_quota(limit))),
            ("a team's key", self.named_in_key(|variable| matches!(variable, Variable::Team(_)))),
            ("a shard's key", self.named_in_key(|variable| variable == Variable::Shard)),
            ("a peer's key", self.named_in_key(|variable| variable == Variable::Peer)),
            ("another's key", self.named_in_key(|variable| variable == Variable::Other)),
        ])
    }

    pub(crate) fn ties(&self) -> Reached {
        let workloads = &self.model.workloads;
        let is_skipped = |(cell, tally): (&CellName, &Tally)| {
            let workload = &workloads[cell.workload.index()];
            tally.skipped > 0 && workload.after.is_some() && workload.steps.iter().all(|step| step.budget.is_none())
        };
        let follows = |on| {
            self.made(|line, of| {
                let follow_up = FollowUp { on, workload: line.workload };
                of.trigger == Trigger::Called && workloads.iter().any(|cause| cause.follow_ups.contains(&follow_up))
            })
        };
        let locked_out = |fits: fn(&Lock) -> bool| {
            self.made(|line, of| {
                line.verdict == RequestResult::Locked
                    && of.steps[line.step as usize - 1].lock.as_ref().is_some_and(fits)
            })
        };
        named([
            ("after", self.made_by(|of| of.after.is_some())),
            ("skipped after a loss", self.record.tallies.iter().any(is_skipped)),
            ("follow-up of a completion", follows(Ending::Completed)),
            ("follow-up of a loss", follows(Ending::Lost)),
            ("follow-up of an unknown outcome", follows(Ending::Unknown)),
            ("kicks", self.counted(|tally| tally.kicks)),
            ("a lock found held", locked_out(|lock| matches!(lock, Lock::Take { .. }))),
            ("a save that found its lock taken", locked_out(|lock| *lock == Lock::Keep)),
            ("a release that found its lock taken", locked_out(|lock| *lock == Lock::Release)),
            ("lost to a lock", self.lost(Losses::total, |cause| cause == Cause::Lock)),
            ("a lock stolen", self.counted(|tally| tally.locks_stolen)),
        ])
    }

    pub(crate) fn saves(&self) -> Reached {
        let harmed = |fits: fn(&Workload) -> bool, meant: Cause, count: fn(&HarmCounts) -> bool| {
            self.record.harms.iter().any(|((cell, cause), harm)| {
                fits(&self.model.workloads[cell.workload.index()]) && *cause == meant && count(harm)
            })
        };
        let is_lost_unsent = |(cell, tally): (&CellName, &Tally)| {
            let is_save = matches!(self.model.workloads[cell.workload.index()].role, Some((Role::Save, _)));
            let gave_up =
                self.record.harms.iter().filter(|((of, _), _)| of == cell).map(|(_, harm)| harm.lost.attempts);
            is_save && gave_up.sum::<u64>() > tally.requests
        };
        let has_lease = self.model.workloads.iter().any(|of| matches!(of.role, Some((Role::Lease, _))));
        let session = self.model.people.users.as_ref().and_then(|users| users.session);
        named([
            (
                "a wait in a series",
                harmed(|of| of.serial.is_some() && of.delay.is_none(), Cause::Delay, |harm| harm.waited_seconds > 0.0),
            ),
            (
                "replaced in a series",
                harmed(|of| of.serial == Some(Serial::Latest), Cause::Delay, |harm| harm.skipped > 0),
            ),
            ("a save after a lost lease", has_lease && self.record.tallies.iter().any(is_lost_unsent)),
            ("a handover at a save", harmed(|_| true, Cause::Lock, |harm| harm.skipped > 0)),
            ("a follow-up of a held lock", self.made_by(|of| of.trigger == Trigger::Called)),
            ("a message to the holder", self.made_by(|of| of.asks_holder)),
            ("lost to a race", self.lost(Losses::total, |cause| cause == Cause::Race)),
            (
                "a final save lost to a crash",
                harmed(|of| of.trigger == Trigger::Departure, Cause::Crash, |harm| harm.lost.total() > 0),
            ),
            ("a bounded session", matches!(session, Some(Varying::Bounded { .. }))),
        ])
    }

    pub(crate) fn logs(&self) -> Reached {
        let row = |fits: fn(&Line) -> bool| self.made(|line, of| of.owners == Owners::Rows && fits(line));
        let compared = self.record.replay.unwrap_or_default();
        named([
            ("a row of a server", row(|line| line.server.is_some())),
            ("a row of a client", row(|line| line.client.is_some())),
            ("a row of a device", row(|line| line.device.is_some())),
            ("a row that waited", row(|line| line.waited_for.is_some())),
            ("a refusal predicted", compared.refusals_predicted > 0),
            ("a refusal missed", compared.refusals_missed > 0),
            ("a false refusal", compared.false_refusals > 0),
        ])
    }
}
