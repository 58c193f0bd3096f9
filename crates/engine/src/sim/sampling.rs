//! A run that pauses each second to show its servers to the observer.

use super::Sim;
use crate::RunError;
use crate::model::WhenFull;
use crate::observer::{Sampling, ServerSample};
use crate::outcome::Outcome;
use crate::units::{Span, Time};

impl Sim<'_> {
    pub(super) fn sample_servers(&mut self, Sampling { limit, from, until }: Sampling) -> Result<Outcome, RunError> {
        let when_full = self.model.service.limits[limit.index()].when_full;
        let mut at = from;
        while at <= until.min(Time::at(self.model.duration)) && self.advance_to(at)?.is_continue() {
            for &slot in self.population.open_servers() {
                let (server, caller) = (self.population.server(slot), self.population.server_caller(slot));
                let waiting = match when_full {
                    WhenFull::Wait(queue) => self.service.queued_by(caller, queue).len() as u32,
                    _ => 0,
                };
                let (users, budget) = (server.members.len() as u32, self.service.server_budget(at, limit, slot));
                self.recorder.observer().server(&ServerSample { at, server: server.number, users, budget, waiting });
            }
            at = at + Span::from_secs(1);
        }
        Ok(self.end_count(false))
    }
}
