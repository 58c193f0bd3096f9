//! A player's visit to a server, from the join to the leave.

use quotasim_engine::Span;

use super::uncounted::FINAL_REJOIN;
use super::{Ran, World};
use crate::audit::{Look, PATIENCE};
use crate::host::{Event, Presence, Visit};
use crate::ids::{Player, Server, VisitId};
use crate::runtime::Entry;
use crate::value::Value;

const LOOK_INTERVAL: Span = Span::from_millis(100);
/// The values and remotes of a game are looked for as the first few players leave.
const SURVEYS: u32 = 8;

impl World {
    pub(super) fn join(&mut self, server: Server, player: Player) -> Ran {
        self.last_visit.0 += 1;
        let (id, now, mut host) = (self.last_visit, self.now(), self.host());
        let last_tag = host.service.last_tag;
        let Some(record) = host.servers.get_mut(&server) else { return Ok(()) };
        let earlier = record.visits.get(&player).map(|earlier| (earlier.id, last_tag));
        record.visits.insert(player, Visit { id, joined: now, presence: Presence::Connected, left: None, earlier });
        let join_data = std::mem::take(&mut host.players.entry(player).or_default().join_data);
        let receipts = host.open_receipts(player);
        host.audit.arrive(player, server, id, now);
        host.schedule(now + LOOK_INTERVAL, Event::Look(server, player, id));
        drop(host);
        self.enter(server, Entry::Join, &[player.into(), join_data.view(), receipts.view()])
    }

    fn values(&mut self, server: Server, player: Player) -> Ran<Vec<Value>> {
        let count = self.game.setup.audits.len();
        let Some(running) = self.running.get_mut(&server).filter(|_| count > 0) else { return Ok(Vec::new()) };
        let (values, problem) = running.runtime.read(player, count)?;
        problem.into_iter().for_each(|problem| self.host().audit.note_problem(&problem));
        Ok(values)
    }

    pub(super) fn look(&mut self, server: Server, player: Player, id: VisitId) -> Ran {
        let (values, now) = (self.values(server, player)?, self.now());
        let (look, is_after_end) =
            self.shared.with(|host, _| (host.audit.look(player, &values, now), host.is_after_end));
        match look {
            Look::Again => self.host().schedule(now + LOOK_INTERVAL, Event::Look(server, player, id)),
            Look::Loaded if !is_after_end => self.enter(server, Entry::Play, &[player.into()])?,
            Look::Loaded => {}
        }
        Ok(())
    }

    /// The player stops playing, with the values that it must come back to.
    pub(super) fn disconnect(&mut self, server: Server, player: Player, is_noticed: bool) -> Ran {
        let Some(visit) = self.host().visit(server, player).filter(|visit| visit.presence == Presence::Connected)
        else {
            return Ok(());
        };
        self.enter(server, Entry::Stop, &[player.into()])?;
        if let Some(running) = self.running.get_mut(&server).filter(|_| self.surveys < SURVEYS) {
            let [values, remotes] = running.runtime.survey(player)?;
            self.surveys +=
                u32::from(!values.is_empty() || !remotes.is_empty() || self.now() - visit.joined > PATIENCE);
            self.host().findings.outcome.player_values.extend(values);
            self.host().findings.outcome.remotes.extend(remotes);
        }
        let (values, now) = (self.values(server, player)?, self.now());
        let mut host = self.host();
        host.audit.depart(player, server, values, is_noticed, now);
        let is_closing = host.servers.get(&server).is_some_and(|record| record.closed.is_some());
        host.observations.iter_mut().for_each(|seen| seen.add_visit(now - visit.joined, is_closing));
        host.set_presence(server, player, Presence::Disconnected);
        Ok(())
    }

    /// Returns whether the player was there.
    pub(super) fn leave(&mut self, server: Server, player: Player) -> Ran<bool> {
        let Some(visit) = self.host().visit(server, player).filter(|visit| visit.presence != Presence::Left) else {
            return Ok(false);
        };
        let now = self.now();
        if visit.presence == Presence::Disconnected {
            let values = self.values(server, player)?;
            self.host().audit.notice_departure(player, server, visit.id, values, now);
        }
        self.disconnect(server, player, true)?;
        self.host().set_presence(server, player, Presence::Left);
        self.enter(server, Entry::Leave, &[player.into()]).map(|()| true)
    }

    /// A player whom a script has removed joins a server again.
    pub(super) fn remove(&mut self, server: Server, player: Player) -> Ran {
        let id = self.host().players.get(&player).and_then(|record| record.id);
        if self.shared.with(|_, port| port.zip(id).map(|(port, id)| port.kick(id))).is_some() {
            return Ok(());
        }
        self.leave(server, player)?;
        let (now, mut host) = (self.now(), self.shared.host.borrow_mut());
        if !host.is_after_end {
            self.to_remove.push(player);
        } else if host.audit.awaits_final_check(player) {
            host.schedule(now + FINAL_REJOIN, Event::Join(server, player));
        }
        Ok(())
    }
}
