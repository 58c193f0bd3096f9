//! Which owners a workload applies to, and which owners a firing is handed to.

use quotasim_engine::model::{FanOut, Owners, Workload};
use quotasim_engine::random::pick;
use rand::Rng;

use super::{Who, World};

/// A client, a server, a home, a device, or a user for as long as it is on one server.
#[derive(Clone, Debug)]
pub(super) struct Owner {
    pub(super) kind: Owners,
    pub(super) who: Who,
    pub(super) is_present: bool,
}

impl Owner {
    pub(super) fn is_one_of(&self, wanted: Owners) -> bool {
        self.kind == wanted || (wanted == Owners::Devices(None) && matches!(self.kind, Owners::Devices(_)))
    }
}

/// The owner whose action it is, and on whose behalf: a device's may be made as any user of its home.
#[derive(Clone, Copy, Debug)]
pub(super) struct Actor {
    pub(super) owner: usize,
    pub(super) who: Who,
}

impl World<'_> {
    pub(super) fn actor(&self, owner: usize) -> Actor {
        Actor { owner, who: self.owners[owner].who }
    }

    /// Whether `in` and `only` include the owner. A server has no group: `only` picks among its users.
    pub(super) fn is_meant(&self, workload: &Workload, who: Who) -> bool {
        let group = who.user.map(|user| self.user(user).group);
        (workload.places.is_empty() || self.place_of(who).is_some_and(|place| workload.places.contains(&place)))
            && (workload.groups.is_empty() || group.is_none_or(|group| workload.groups.contains(&group)))
    }

    pub(super) fn workloads_of(&self, owner: usize) -> Vec<usize> {
        let (owner, all) = (&self.owners[owner], &self.model.workloads);
        let is_its = |workload: &Workload| owner.is_one_of(workload.owners) && self.is_meant(workload, owner.who);
        (0..all.len()).filter(|workload| is_its(&all[*workload])).collect()
    }

    /// The owners to which the sender's firing can be handed.
    pub(super) fn reach(&self, workload: usize, sender: Actor) -> Vec<Actor> {
        let spec = &self.model.workloads[workload];
        let Some(FanOut::Each(wanted) | FanOut::Any(wanted)) = spec.fan_out else { return vec![sender] };
        if let Some(server) = sender.who.server {
            let users = self.server(server).users.iter().map(|user| self.actor(self.server(server).visits[user]));
            return users.filter(|user| self.is_meant(spec, user.who)).collect();
        }
        let wanted = (0..self.owners.len()).filter(|owner| self.owners[*owner].is_one_of(wanted));
        let at_home = wanted.map(|owner| self.actor(owner)).filter(|actor| actor.who.home == sender.who.home);
        let as_sender = |actor: Actor| Actor { who: Who { user: sender.who.user, ..actor.who }, ..actor };
        at_home.map(|actor| if actor.who.device.is_some() { as_sender(actor) } else { actor }).collect()
    }

    pub(super) fn fan_out(&mut self, workload: usize, sender: Actor) -> Vec<Actor> {
        let all = self.reach(workload, sender);
        match self.model.workloads[workload].fan_out {
            Some(FanOut::Any(_)) if !all.is_empty() => {
                vec![all[pick(self.workload_rngs[workload].other.next_u64(), all.len())]]
            }
            _ => all,
        }
    }
}
