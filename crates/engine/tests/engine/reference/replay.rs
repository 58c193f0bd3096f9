//! A log's rows as actions, and how their real outcomes compare.

use quotasim_engine::model::{GroupId, Owners, Replay, Row, Trigger};
use quotasim_engine::outcome::{Mismatch, ReplayOutcome};
use quotasim_engine::{Quantity, RequestResult, Span, Time};

use super::actions::Action;
use super::firing::Firing;
use super::owners::Owner;
use super::{Rank, Turn, Who, World};

impl<'m> World<'m> {
    pub(super) fn replay(&self) -> Option<(usize, &'m Replay)> {
        self.model.workloads.iter().enumerate().find_map(|(workload, spec)| match &spec.trigger {
            Trigger::Replay(replay) => Some((workload, replay)),
            _ => None,
        })
    }

    pub(super) fn read_log(&mut self) {
        let Some((workload, replay)) = self.replay() else { return };
        while self.users.len() < replay.users as usize {
            self.add_user(GroupId(0));
            // Where a shape says how many are concurrent, a log's extra users are seen but not among them.
            if self.model.people.users.is_some() {
                self.present.pop();
                self.log_only_users += 1;
            }
        }
        let (mut rows, mut row) = (replay.log.open().unwrap(), Row::default());
        while rows.read(&mut row).unwrap() {
            let position = self.rows.len();
            self.rows.push(row.clone());
            let at = Time::at(Span::from_f64((row.at - Time::ZERO).to_f64() / replay.speed));
            if at < self.model.workloads[workload].until {
                let turn = Turn::NewActions(workload, Rank::PutOff);
                self.schedule(at, turn, move |world| world.start_row(workload, position));
            }
        }
    }

    fn start_row(&mut self, workload: usize, position: usize) {
        let (row, open) = (&self.rows[position], &self.logged_servers);
        let user = row.user.map(|user| user + 1);
        let server = row.server.map(|server| open[server as usize]);
        let who = Who {
            server,
            user,
            client: row.client.map(|client| client + 1).filter(|_| server.is_none()),
            home: user.and_then(|user| self.owners.iter().find(|owner| owner.who.user == Some(user))?.who.home),
            device: row.device.map(|(of, device)| (of, self.device_number(of, device))),
        };
        self.owners.push(Owner { kind: Owners::Rows, who, is_present: false });
        let actor = self.actor(self.owners.len() - 1);
        let firing = Firing { row: Some(position), ..Firing::new(workload, actor) };
        self.note_fired(firing, 1);
        self.trigger_action(firing, Span::ZERO);
    }

    pub(super) fn row_of(&self, action: &Action) -> Option<&Row> {
        Some(&self.rows[action.firing.row?])
    }

    pub(super) fn compare_with_log(&self) -> Option<ReplayOutcome> {
        let mut outcome = ReplayOutcome::default();
        for request in self.requests.iter().filter(|request| self.is_counted(request)) {
            let Some(Row { line, was_refused: Some(was_refused), .. }) = self.row_of(&self.actions[request.action])
            else {
                continue;
            };
            let Some((at, (_, verdict))) = request.made.zip(request.outcome) else { continue };
            let refused_by = if let RequestResult::Dropped { limit, .. } = verdict { Some(limit) } else { None };
            outcome.compared += 1;
            outcome.refusals_predicted += u64::from(*was_refused && refused_by.is_some());
            outcome.refusals_missed += u64::from(*was_refused && refused_by.is_none());
            outcome.false_refusals += u64::from(!was_refused && refused_by.is_some());
            if *was_refused != refused_by.is_some() && outcome.first_mismatch.is_none_or(|first| *line < first.line) {
                outcome.first_mismatch = Some(Mismatch { line: *line, at, refused_by });
            }
        }
        Some(outcome).filter(|outcome| outcome.compared > 0)
    }
}
