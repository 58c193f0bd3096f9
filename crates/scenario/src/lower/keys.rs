//! Templates of stores and keys.

use quotasim_engine::model::{Owners, Piece, Store, StoreId, TeamId, Template, Variable};

use super::Lowering;
use crate::bounds;
use crate::names::{self, keys};
use crate::syntax::{At, Location, Name, items};

const VARIABLES: [(&str, Variable); 10] = [
    ("user", Variable::User),
    ("server", Variable::Server),
    ("n", Variable::Action),
    ("client", Variable::Client),
    ("home", Variable::Home),
    ("device", Variable::Device),
    ("part", Variable::Part),
    ("shard", Variable::Shard),
    ("peer", Variable::Peer),
    ("other", Variable::Other),
];

/// The store of a step without `store`.
pub(super) const DEFAULT_STORE: &str = "default";

pub(super) fn is_builtin_variable(name: &str) -> bool {
    names::position(name, VARIABLES.map(|(word, _)| word)).is_some()
}

pub(super) fn own_key(owners: Owners) -> Template {
    let (prefix, variable) = match owners {
        Owners::Users => ("user_", Variable::User),
        Owners::Servers => ("server_", Variable::Server),
        Owners::Clients(_) | Owners::Rows => ("client_", Variable::Client),
        Owners::Homes => ("home_", Variable::Home),
        Owners::Devices(_) => ("device_", Variable::Device),
    };
    Template(vec![Piece::Text(prefix.to_owned()), Piece::Variable(variable)])
}

/// Adds a piece, so that text never follows text.
pub(super) fn push(template: &mut Template, piece: Piece) {
    match (template.0.last_mut(), piece) {
        (_, Piece::Text(more)) if more.is_empty() => {}
        (Some(Piece::Text(text)), Piece::Text(more)) => text.push_str(&more),
        (_, piece) => template.0.push(piece),
    }
}

impl Lowering<'_> {
    /// Text with `{variables}`, each of which the actors must have.
    pub(super) fn template(&mut self, text: &At<Name>, actors: Owners, has_spread: bool) -> Option<Template> {
        if let Some((word, _)) = VARIABLES.iter().find(|(word, _)| text.split('$').skip(1).any(|after| after == *word))
        {
            let warning = text.at.error(format!("`${word}` is plain text here, so all owners use the same name"));
            self.sink.warn(warning.help(format!("write `{{{word}}}`")));
        }
        let mut template = Template::default();
        let mut rest: &str = text;
        while let Some((before, after)) = rest.split_once(['{', '}']) {
            let Some((name, after)) = after.split_once('}').filter(|_| rest[before.len()..].starts_with('{')) else {
                let error = text.at.error("this text has an unmatched brace");
                return self.sink.fail(error.help("write variables as in `player_{user}`"));
            };
            push(&mut template, Piece::Text(before.to_owned()));
            push(&mut template, Piece::Variable(self.variable(name.trim(), &text.at, actors, has_spread)?));
            rest = after;
        }
        push(&mut template, Piece::Text(rest.to_owned()));
        Some(template)
    }

    fn variable(&mut self, name: &str, at: &Location, actors: Owners, has_spread: bool) -> Option<Variable> {
        let teams = self.spec.users.iter().flat_map(|users| keys(items(&users.teams)));
        let known = VARIABLES.map(|(word, _)| word).into_iter().chain(teams);
        let index = names::find(&At { value: name.into(), at: at.clone() }, "key variable or team", known, self.sink)?;
        let team = || Variable::Team(TeamId::from_index(index - VARIABLES.len()));
        let variable = VARIABLES.get(index).map_or_else(team, |&(_, variable)| variable);
        let (has_homes, has_servers) = (self.spec.homes.is_some(), !self.model.people.places.is_empty());
        let in_a_home = has_homes && matches!(actors, Owners::Users | Owners::Homes | Owners::Devices(_));
        let (has_it, needs) = match variable {
            Variable::Action | Variable::Part => return Some(variable),
            Variable::User => (actors == Owners::Users || in_a_home, "`per: user` or `each: user`"),
            Variable::Team(_) => (actors == Owners::Users, "`per: user` or `each: user`"),
            Variable::Other => (!has_homes && self.spec.users.is_some(), "`users`"),
            Variable::Server | Variable::Peer => (
                has_servers && matches!(actors, Owners::Users | Owners::Servers),
                "`servers`, and `per: user` or `per: server`",
            ),
            Variable::Client => (matches!(actors, Owners::Clients(_)), "a `per` that is a group of clients"),
            Variable::Home => (in_a_home, "`homes`"),
            Variable::Device => (matches!(actors, Owners::Devices(_)), "a `per`, `each` or `any` that is a device"),
            Variable::Shard => (has_spread, "`spread`, as in `spread: 8`"),
        };
        if has_it {
            return Some(variable);
        }
        let error = at.error(format!("this workload's actions have no `{{{name}}}`"));
        self.sink.fail(error.help(format!("it needs {needs}; `{{n}}` gives each action its own key")))
    }

    pub(super) fn store(&mut self, family: String, name: Template, at: &Location) -> Option<StoreId> {
        match names::intern(&mut self.model.stores, Store { family, name }) {
            index if index < bounds::ENTRIES => Some(StoreId::from_index(index)),
            _ => {
                self.model.stores.pop();
                self.sink.fail(at.error(format!("there can be at most {} names of stores", bounds::ENTRIES)))
            }
        }
    }
}
