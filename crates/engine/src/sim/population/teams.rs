//! Teams that keep their size as users come and go, with members on any servers.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rand::seq::SliceRandom;

use crate::model::Model;
use crate::random::Generator;
use crate::sim::ids::UserSlot;
use crate::slab::{Slot, grown};

/// While the game grows, up to one team in this many is still filling.
const FILLING_SHARE: u32 = 8;

#[derive(Clone, Copy, Default)]
struct Members {
    present: u32,
    vacated: u32,
}

#[derive(Default)]
pub(super) struct Seating {
    size: u32,
    /// The teams that the peak of users fills.
    teams_at_peak: u32,
    teams: u32,
    /// A team's number for each seat that nobody has had yet; the last is taken first.
    free: Vec<u32>,
    /// For each team, its members and the seats that leavers have left.
    members: Vec<Members>,
    /// The teams with such seats, the fullest first. After a fall in users, that gathers the rest into full teams again.
    vacancies: BTreeSet<(Reverse<u32>, u32)>,
    team_of: Vec<u32>,
}

impl Seating {
    pub(super) fn all(model: &Model) -> Vec<Self> {
        let Some(users) = &model.people.users else { return Vec::new() };
        let peak = users.peak() as u32;
        let seating = |size: u32| {
            let size = size.min(peak).max(1);
            Self { size, teams_at_peak: peak.div_ceil(size), ..Self::default() }
        };
        users.teams.iter().map(|team| seating(team.size)).collect()
    }

    /// Deals the users present at 0s into full teams, and one with the rest.
    pub(super) fn deal(&mut self, users: &[UserSlot], rng: &mut Generator) {
        self.teams = (users.len() as u32).div_ceil(self.size);
        let mut seats: Vec<_> = (0..self.teams * self.size).map(|seat| seat / self.size + 1).collect();
        self.free = seats.split_off(users.len());
        seats.shuffle(rng);
        for (user, team) in users.iter().zip(seats) {
            self.admit(*user, team);
        }
    }

    pub(super) fn seat(&mut self, user: UserSlot) {
        if let Some((_, team)) = self.vacancies.pop_first() {
            self.members[team as usize].vacated -= 1;
            return self.admit(user, team);
        }
        if self.free.is_empty() {
            // Users who arrive together share a server, so several teams fill side by side.
            let new =
                (self.teams / FILLING_SHARE).min(self.teams_at_peak.saturating_sub(self.teams + 1)).clamp(1, self.size);
            self.free.extend((0..new * self.size).rev().map(|seat| self.teams + 1 + seat % new));
            self.teams += new;
        }
        let team = self.free.pop().unwrap_or_default();
        self.admit(user, team);
    }

    /// The team must not be among the vacancies.
    fn admit(&mut self, user: UserSlot, team: u32) {
        *grown(&mut self.team_of, user.index()) = team;
        let count = grown(&mut self.members, team as usize);
        count.present += 1;
        self.vacancies.extend((count.vacated > 0).then_some((Reverse(count.present), team)));
    }

    /// The user's actions that run on still name its team.
    pub(super) fn unseat(&mut self, user: UserSlot) {
        let team = self.team_of[user.index()];
        let count = &mut self.members[team as usize];
        self.vacancies.remove(&(Reverse(count.present), team));
        (count.present, count.vacated) = (count.present - 1, count.vacated + 1);
        self.vacancies.insert((Reverse(count.present), team));
    }

    pub(super) fn team(&self, user: UserSlot) -> u32 {
        self.team_of.get(user.index()).copied().unwrap_or(0)
    }
}
