//! A log's rows as actions, and their real outcomes against ours.

use rustc_hash::FxHashMap;

use super::Sim;
use super::actions::Action;
use super::firing::Draws;
use super::owners::{Caller, DeviceSlot, Owner, OwnerSlot};
use super::requests::Request;
use super::servers::ServerSlot;
use super::users::UserSlot;
use crate::RunError;
use crate::compiled::{CompiledWorkload, OwnerKind};
use crate::model::{GroupId, Replay, Row, Rows, WorkloadId};
use crate::observer::RequestResult;
use crate::outcome::Mismatch;
use crate::slab::{Slab, Slot, grown, slots};
use crate::units::{Quantity, Span, Time};

slots! {
    /// A row whose action is under way.
    RowSlot;
}

#[derive(Default)]
pub(super) struct Replays<'m> {
    /// Each log's reader, and its next row.
    readers: FxHashMap<WorkloadId, (Box<dyn Rows + 'm>, Row)>,
    /// The row of each owner that has one.
    slots: Vec<RowSlot>,
    rows: Slab<RowSlot, Row>,
    /// The users that rows name by position.
    users: Vec<UserSlot>,
}

impl Replays<'_> {
    pub(super) fn forget(&mut self, owner: OwnerSlot) {
        self.rows.free(self.slots[owner.index()]);
    }
}

impl<'m> Sim<'m> {
    pub(super) fn settle_log_users(&mut self, count: u32) {
        self.replays.users = self.users.present.iter().copied().take(count as usize).collect();
        // Without a shape to follow, they are the concurrent users.
        let are_concurrent = self.model.people.users.is_none();
        while self.replays.users.len() < count as usize {
            let user = self.add_user(GroupId(0));
            self.replays.users.push(user);
            if !are_concurrent {
                self.users.present.pop();
                self.users.slab[user].is_present = false;
                self.recorder.extra_users += 1;
            }
        }
        self.replays.users.iter().for_each(|&user| self.users.slab[user].pins += 1);
    }

    /// Gives the time of the first row.
    pub(super) fn open_log(&mut self, workload: &CompiledWorkload<'_>, replay: &'m Replay) -> Option<Time> {
        let reader = replay.log.open().map_err(|message| self.fail(RunError::Log(message))).ok()?;
        self.replays.readers.insert(workload.id, (reader, Row::default()));
        self.read_row(workload, replay)
    }

    fn read_row(&mut self, workload: &CompiledWorkload<'_>, replay: &Replay) -> Option<Time> {
        let (reader, row) = self.replays.readers.get_mut(&workload.id)?;
        match reader.read(row) {
            Ok(true) if replay.speed == 1.0 => Some(row.at.max(self.now)),
            Ok(true) => Some(Time::at(Span::from_f64(Span(row.at.0).to_f64() / replay.speed)).max(self.now)),
            Ok(false) => None,
            Err(message) => {
                self.fail(RunError::Log(message));
                None
            }
        }
    }

    /// Starts the action of the row that is due, and gives the time of the next.
    #[inline(never)]
    pub(super) fn replay_row(&mut self, workload: &'m CompiledWorkload<'m>, replay: &Replay) -> Option<Time> {
        if self.now >= workload.spec.from {
            let row = self.replays.readers[&workload.id].1.clone();
            if let Some(position) = row.server.filter(|position| *position as usize >= self.servers.open.len()) {
                let (needed, open) = (position + 1, self.servers.open.len());
                self.fail(RunError::LogServer { at: self.now, line: row.line, needed, open });
                return None;
            }
            let owner = self.add_passing_owner(self.owner_of(&row));
            let mut action = Action::new(workload, owner, Draws::default());
            (action.step, action.steps_end, action.project) = (row.step, row.step + 1, row.project);
            self.is_witnessed |= row.was_refused.is_some();
            *grown(&mut self.replays.slots, owner.index()) = self.replays.rows.insert(row);
            self.launch_new(&mut action);
            self.unpin(owner);
        }
        self.read_row(workload, replay)
    }

    fn owner_of(&self, row: &Row) -> Owner {
        let server = row.server.map_or(ServerSlot::NONE, |position| self.servers.open[position as usize]);
        let user = row.user.map_or(UserSlot::NONE, |position| self.replays.users[position as usize]);
        let caller = match row.client {
            _ if server != ServerSlot::NONE => Caller::server(self.servers.slab[server].number),
            Some(position) => Caller::client(position + 1),
            None => Caller::user(self.users.slab[user].number),
        };
        let (device, segment) = match row.device {
            Some((kind, position)) => (DeviceSlot(self.residents.devices_of(kind).start + position), kind.0 as u8),
            None => (DeviceSlot(0), self.servers.place(server).0 as u8),
        };
        Owner { server, user, device, caller, kind: OwnerKind::Row, segment, ..Owner::default() }
    }

    #[inline]
    pub(super) fn row_of(&self, owner: OwnerSlot) -> Option<&Row> {
        (self.owners[owner].kind == OwnerKind::Row).then(|| &self.replays.rows[self.replays.slots[owner.index()]])
    }

    /// A log has, for each project, a cell for each place, one for each device type, and one for the rest.
    pub(super) fn cell_of_row(&self, workload: &CompiledWorkload<'_>, slot: OwnerSlot) -> u32 {
        let (people, owner) = (&self.model.people, &self.owners[slot]);
        let (places, types) = (people.places.len() as u32, people.device_types.len() as u32);
        let segment = match (owner.device, owner.server) {
            (DeviceSlot(0), ServerSlot::NONE) => places + types,
            (DeviceSlot(0), _) => owner.segment.into(),
            _ => places + u32::from(owner.segment),
        };
        let project = self.row_of(slot).map_or(0, |row| row.project.0);
        workload.cells.start + u32::from(project) * (places + types + 1) + segment
    }

    /// Sets a first attempt's verdict beside its row's real outcome.
    pub(super) fn judge_row(&mut self, action: &Action<'_>, request: &Request<'_>, verdict: RequestResult) {
        let is_judged = self.recorder.is_current(action, request) && request.tries.failures == 0;
        let Some(row) = self.row_of(action.owner).filter(|_| is_judged && verdict != RequestResult::Pending) else {
            return;
        };
        let (Some(was_refused), line) = (row.was_refused, row.line) else { return };
        let refused_by = if let RequestResult::Dropped { limit, .. } = verdict { Some(limit) } else { None };
        let score = self.recorder.outcome.replay.get_or_insert_default();
        score.compared += 1;
        match (was_refused, refused_by.is_some()) {
            (true, true) => score.refusals_predicted += 1,
            (true, false) => score.refusals_missed += 1,
            (false, true) => score.false_refusals += 1,
            (false, false) => {}
        }
        if was_refused != refused_by.is_some() && score.first_mismatch.is_none_or(|first| line < first.line) {
            score.first_mismatch = Some(Mismatch { line, at: request.made, refused_by });
        }
    }
}
