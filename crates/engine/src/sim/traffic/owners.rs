//! Following the population: owners get their triggers as they come, and are forgotten when nothing refers to them.

use super::{Context, Traffic};
use crate::compiled::OwnerKind;
use crate::model::QueueId;
use crate::sim::ids::{OwnerSlot, ServerSlot};
use crate::sim::population::Change;

impl<'m> Traffic<'m> {
    #[inline(always)]
    pub(in crate::sim) fn follow(&mut self, cx: &mut Context<'_, 'm>, change: Change) {
        if self.is_observed || self.is_metering {
            self.observe_change(cx, change);
        }
        match change {
            Change::OwnerAdded(owner, since) => {
                self.saves.begin_play(owner, since, cx.now());
                self.look_up_own_key(cx, owner);
            }
            Change::UserAdded(user, _) => self.user_keys.add_user(cx, user),
            Change::OwnerReady(owner, since) => self.arm_triggers(cx, owner, since),
            Change::UserDisconnected(owner) => self.races.note_leave(cx.population[owner].user, owner),
            Change::OwnerLeaving(owner) => {
                self.races.note_leave(cx.population[owner].user, owner);
                self.disarm_triggers(cx, owner);
            }
            Change::OwnerLeft(owner) => {
                self.skip_hopeless_firings(cx, owner);
                self.release(cx, owner);
            }
            Change::ServerClosing(server) => self.prefetch_members(cx, server),
            Change::ServerCrashed(server) => self.abandon_server(cx, server),
            Change::ServerShutDown(server) => {
                self.abandon_server(cx, server);
                self.release(cx, cx.population.server(server).owner);
            }
            Change::UserCount { .. }
            | Change::ServerOpened(..)
            | Change::ServerUsersChanged(_)
            | Change::ServerClosed(_) => {}
        }
    }

    /// Gives up all that a server still has waiting. Its own pacers and guards may never have room again.
    fn abandon_server(&mut self, cx: &mut Context<'_, 'm>, server: ServerSlot) {
        for queue in (0..self.model.service.queues.len()).map(QueueId::from_index) {
            for ticket in cx.service.queued_by(cx.population.server_caller(server), queue) {
                self.with_attempt(cx, ticket, Self::abandon);
            }
        }
        for ticket in cx.service.blocked_at(server) {
            self.with_attempt(cx, ticket, Self::resume_attempt);
        }
    }

    #[inline]
    pub(super) fn release(&mut self, cx: &mut Context<'_, 'm>, owner: OwnerSlot) {
        if cx.population.release(owner) {
            self.forget_owner(cx, owner);
        }
    }

    #[inline(never)]
    fn forget_owner(&mut self, cx: &mut Context<'_, 'm>, slot: OwnerSlot) {
        self.skip_hopeless_firings(cx, slot);
        let owner = cx.population[slot];
        cx.service.release_key(owner.own_key);
        self.merges.forget(slot, self.compiled);
        self.saves.forget(slot);
        self.races.forget(owner.user, slot);
        if owner.kind == OwnerKind::Server {
            cx.service.forget_server(owner.server);
        }
        if let Some(server) = cx.population.free(slot) {
            self.release(cx, server);
        }
    }
}
