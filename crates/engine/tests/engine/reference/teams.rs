//! Teams, whose seats pass from leavers to newcomers.

use rand::seq::SliceRandom;

use super::World;

/// One way of dividing the users into teams.
#[derive(Clone, Debug)]
pub(super) struct Seating {
    size: u32,
    teams: u32,
    /// A team's number for each seat that nobody has had yet, the next to be taken first.
    free_seats: Vec<u32>,
    /// A team's number for each seat that a user has left.
    left_seats: Vec<u32>,
}

impl World<'_> {
    /// The users present at 0s fill teams at random, and the last has the rest.
    pub(super) fn deal_teams(&mut self) {
        let users = self.users.len() as u32;
        for size in self.model.people.users.iter().flat_map(|users| &users.teams).map(|team| team.size) {
            let mut seats: Vec<u32> = (0..users).map(|seat| 1 + seat / size).collect();
            seats.shuffle(&mut self.people_rngs.team);
            self.users.iter_mut().zip(seats).for_each(|(user, team)| user.teams.push(team));
            let teams = users.div_ceil(size);
            let free_seats = vec![teams; (teams * size - users) as usize];
            self.seatings.push(Seating { size, teams, free_seats, left_seats: Vec::new() });
        }
    }

    pub(super) fn join_teams(&mut self, user: u32) {
        let peak = self.shape().iter().map(|(at, _)| self.users_wanted(*at) as u32).max().unwrap_or(0);
        for Seating { size, teams, free_seats, left_seats } in &mut self.seatings {
            let empty_seats = |team: u32| left_seats.iter().chain(&*free_seats).filter(|seat| **seat == team).count();
            let fullest = (0..left_seats.len()).min_by_key(|&seat| (empty_seats(left_seats[seat]), left_seats[seat]));
            if let Some(seat) = fullest {
                self.users[user as usize - 1].teams.push(left_seats.remove(seat));
                continue;
            }
            if free_seats.is_empty() {
                // An eighth of the teams fill side by side; but the last, which the peak may not fill, does so alone.
                let before_the_last = (peak.div_ceil(*size) - 1).saturating_sub(*teams);
                let new = (*teams / 8).min(before_the_last).min(*size).max(1);
                *free_seats = (0..*size).flat_map(|_| *teams + 1..=*teams + new).collect();
                *teams += new;
            }
            self.users[user as usize - 1].teams.push(free_seats.remove(0));
        }
    }

    pub(super) fn leave_teams(&mut self, user: u32) {
        for (seating, team) in self.seatings.iter_mut().zip(&self.users[user as usize - 1].teams) {
            seating.left_seats.push(*team);
        }
    }
}
