//! What an action's stores and keys spell.

use quotasim_engine::model::{Piece, Step, Store, Template, Variable};
use quotasim_engine::random::pick;
use rand::{Rng, RngExt};
use rand_distr::Zipf;

use super::{Who, World};

/// The variables that are drawn once an action.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Draws {
    shard: Option<u32>,
    peer: Option<u32>,
    other: Option<u32>,
}

/// All that a template can name.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Values {
    pub(super) who: Who,
    pub(super) draws: Draws,
    pub(super) action: u64,
    pub(super) part: u32,
}

impl World<'_> {
    /// Draws what `draws` lacks, if the workload names any of it.
    pub(super) fn draw_variables(&mut self, workload: usize, who: Who, mut draws: Draws) -> Draws {
        let (spec, stores) = (&self.model.workloads[workload], &self.model.stores);
        let templates = || spec.steps.iter().flat_map(|step| [&step.key, &stores[step.store.index()].name]);
        let names = |variable| templates().flat_map(Template::variables).any(|named| named == variable);
        if ![Variable::Shard, Variable::Peer, Variable::Other].into_iter().any(names) {
            return draws;
        }
        if let Some(spread) = spec.spread.filter(|_| draws.shard.is_none()) {
            let rngs = &mut self.workload_rngs[workload].other;
            draws.shard = Some(match spread.skew {
                0.0 => 1 + pick(rngs.next_u64(), spread.keys as usize) as u32,
                skew => rngs.sample(Zipf::new(spread.keys.into(), skew).unwrap()) as u32,
            });
        }
        if names(Variable::Peer) && draws.peer.is_none() {
            let users = who.server.map_or(Vec::new(), |server| self.server(server).users.clone());
            draws.peer = self.draw_another(workload, users, who.user);
        }
        if names(Variable::Other) && draws.other.is_none() {
            draws.other = self.draw_another(workload, self.present.clone(), who.user);
        }
        draws
    }

    fn draw_another(&mut self, workload: usize, mut users: Vec<u32>, own: Option<u32>) -> Option<u32> {
        if let Some(position) = users.iter().position(|user| Some(*user) == own) {
            users.swap_remove(position);
        }
        if users.is_empty() {
            own
        } else {
            Some(users[pick(self.workload_rngs[workload].other.next_u64(), users.len())])
        }
    }

    pub(super) fn spell(&self, template: &Template, Values { who, draws, action, part }: Values) -> String {
        let number = |variable| match variable {
            Variable::User => who.user,
            Variable::Server => who.server,
            Variable::Client => who.client,
            Variable::Home => who.home,
            Variable::Device => who.device.map(|(_, number)| number),
            Variable::Action => Some(action as u32),
            Variable::Part => Some(part),
            Variable::Team(seating) => who.user.and_then(|user| self.user(user).teams.get(seating.index()).copied()),
            Variable::Shard => draws.shard,
            Variable::Peer => draws.peer,
            Variable::Other => draws.other,
        };
        let pieces = template.0.iter().map(|piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Variable(variable) => number(*variable).unwrap_or(0).to_string(),
        });
        pieces.collect()
    }

    /// The step's store with its name spelled out, and that as `family/name`.
    pub(super) fn spell_store(&self, step: &Step, values: Values) -> (Store, String) {
        let Store { family, name } = &self.model.stores[step.store.index()];
        let name = self.spell(name, values);
        (Store { family: family.clone(), name: Template::literal(&name) }, format!("{family}/{name}"))
    }
}
