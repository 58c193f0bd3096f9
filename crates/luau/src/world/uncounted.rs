//! The two times when the world runs without the engine. In the lead-in, the servers and players present at 0s arrive.
//! After the run's end, everybody leaves, and with an audit comes back once more.

use std::collections::BTreeMap;

use quotasim_engine::driver::{Notice, Port, ServerId, UserId};
use quotasim_engine::{Span, Time};
use rand::RngExt;

use super::{Ran, World};
use crate::audit::{LOCKED_OUT_AFTER, PATIENCE};
use crate::clock::RUN_START;
use crate::host::Event;
use crate::ids::{Player, Server};

/// Servers open in the first half of the lead-in, and their players join until shortly before its end.
const LEAD_IN: Span = Span::from_secs(300);
const QUIET_BEFORE_START: Span = Span::from_secs(15);
const PLAYERS_PER_FINAL_SERVER: usize = 50;
pub(super) const FINAL_REJOIN: Span = Span::from_secs(5);

impl World {
    /// Runs the servers that have players at 0s until then. Returns the other notices.
    pub(super) fn lead_in(&mut self, notices: Vec<Notice>, port: &mut dyn Port) -> Ran<Vec<Notice>> {
        let mut members: BTreeMap<u32, (ServerId, Vec<UserId>)> = BTreeMap::new();
        let mut others = Vec::new();
        for notice in notices {
            match notice {
                Notice::UserJoined(user, Some(id)) => members.entry(id.number).or_insert((id, Vec::new())).1.push(user),
                other => others.push(other),
            }
        }
        others.retain(|notice| !matches!(notice, Notice::ServerOpened(id) if members.contains_key(&id.number)));
        for (id, users) in members.into_values() {
            let server = self.add_server(Some(id));
            let mut host = self.host();
            let opens = Time(RUN_START.0 - host.rng.random_range(LEAD_IN.0 / 2..LEAD_IN.0));
            host.schedule(opens, Event::Open(server));
            for user in users {
                let joins = Time(host.rng.random_range(opens.0..RUN_START.0 - QUIET_BEFORE_START.0));
                host.players.entry(Player(user.number)).or_default().id = Some(user);
                host.schedule(joins, Event::Join(server, Player(user.number)));
            }
        }
        self.advance(Time(RUN_START.0 - 1))?;
        self.host().send_quotas(port);
        for player in std::mem::take(&mut self.to_remove) {
            self.host().players.get(&player).and_then(|record| record.id).into_iter().for_each(|id| port.kick(id));
        }
        Ok(others)
    }

    /// Everybody leaves, and the servers have time to save before they close. Then the audit's players come back.
    pub(super) fn conclude(&mut self, end: Time) -> Ran {
        self.advance(end)?;
        self.host().is_after_end = true;
        self.host().take_over_requests();
        let servers: Vec<Server> = self.running.keys().copied().collect();
        // A run that learns must see what a server does when it closes on its players.
        if let Some(&server) = servers.first().filter(|_| self.host().observations.is_some()) {
            self.close(server)?;
        }
        for &server in &servers {
            self.present(server).into_iter().try_for_each(|player| self.leave(server, player).map(drop))?;
        }
        self.advance(self.now() + self.close_deadline)?;
        servers.iter().try_for_each(|&server| self.close(server))?;
        self.advance(self.now() + self.close_deadline)?;
        servers.into_iter().for_each(|server| self.end(server));
        if self.host().observations.is_some() {
            return Ok(());
        }

        let returning = self.host().audit.begin_final_checks();
        for players in returning.chunks(PLAYERS_PER_FINAL_SERVER) {
            let server = self.add_server(None);
            self.open(server)?;
            players.iter().try_for_each(|&player| self.join(server, player))?;
        }
        let deadline = self.now() + LOCKED_OUT_AFTER + PATIENCE + FINAL_REJOIN;
        while self.now() < deadline && returning.iter().any(|&player| self.host().audit.awaits_final_check(player)) {
            self.advance(self.now() + Span::from_secs(1))?;
        }
        let now = self.now();
        self.host().audit.conclude(now);
        Ok(())
    }
}
