//! The names of stores and keys.

use super::{People, TeamId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Store {
    /// Stores of different families never share a key, whatever their names.
    pub family: String,
    pub name: Template,
}

/// Text with numbers filled in. Templates that give the same text name the same store or key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Template(pub Vec<Piece>);

impl Template {
    pub fn literal(text: &str) -> Self {
        Self(vec![Piece::Text(text.to_owned())])
    }

    /// False if the two surely give different texts, as their beginnings show.
    pub fn may_equal(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.beginning(), other.beginning());
        let goes_on_in = |(text, has_number): &(String, bool), (longer, has_more): &(String, bool)| {
            longer.strip_prefix(text).is_some_and(|rest| match rest.chars().next() {
                Some(next) => *has_number && next.is_ascii_digit(),
                None => has_number == has_more,
            })
        };
        goes_on_in(&ours, &theirs) || goes_on_in(&theirs, &ours)
    }

    /// The text before the first variable, and whether there is a variable.
    fn beginning(&self) -> (String, bool) {
        let texts = self.0.iter().map_while(|piece| if let Piece::Text(text) = piece { Some(&**text) } else { None });
        (texts.collect(), self.variables().next().is_some())
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> + '_ {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Variable(variable) => Some(*variable),
            Piece::Text(_) => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    Variable(Variable),
}

/// A number in a [`Template`], such as that of the action's user. Each counts from 1 and is never reused.
/// It is 0 where the action has no such thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    User,
    Server,
    /// The action's client, counted over all groups.
    Client,
    Home,
    /// The action's device, counted over all types, type by type.
    Device,
    /// The action's number in its workload.
    Action,
    /// The request's number among its step's parallel requests.
    Part,
    Team(TeamId),
    /// Drawn once an action from the workload's [`Spread`](super::Spread).
    Shard,
    /// Another user on the same server, drawn once an action. The user's own number if there is none.
    Peer,
    /// Another user anywhere, drawn once an action. The user's own number if there is none.
    Other,
}

impl Variable {
    /// How a template spells it between braces.
    pub fn name(self, people: &People) -> &str {
        match self {
            Self::User => "user",
            Self::Server => "server",
            Self::Client => "client",
            Self::Home => "home",
            Self::Device => "device",
            Self::Action => "n",
            Self::Part => "part",
            Self::Team(team) => people.users.as_ref().map_or("", |users| &users.teams[team.index()].name),
            Self::Shard => "shard",
            Self::Peer => "peer",
            Self::Other => "other",
        }
    }
}
