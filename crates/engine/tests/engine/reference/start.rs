//! Setting up a run, and the counts of people.

use quotasim_engine::Time;
use quotasim_engine::model::IncidentKind;

use super::{Turn, World};

impl World<'_> {
    pub(super) fn start(&mut self) {
        self.add_players_at_start();
        self.add_clients();
        self.add_homes();
        self.read_log();
        self.headcount = vec![(Time::ZERO, self.present.len() as u32)];
        (0..self.readings.len()).for_each(|limit| self.take_reading(limit));
        self.schedule(Time::at(self.model.warmup), Turn::Readings, |world| {
            world.people_counts = Default::default();
            world.people_counts.users_seen = world.present.len() as u64 + world.log_only_users;
            world.note_peaks();
        });
        for incident in &self.model.incidents {
            if let IncidentKind::Restart(restart) = &incident.kind {
                self.schedule(incident.at, Turn::Incidents, move |world| world.restart(restart));
            }
        }
        if self.model.people.users.is_some() {
            self.follow_shape();
        }
        self.start_triggers();
    }

    fn take_reading(&mut self, limit: usize) {
        if let Some(lag) = self.model.service.limits[limit].users_lag {
            self.readings[limit].push((self.now, self.present.len() as u32));
            self.schedule(self.now + lag, Turn::Readings, move |world| world.take_reading(limit));
        }
    }

    pub(super) fn note_peaks(&mut self) {
        let (users, servers) = (self.present.len() as u32, self.open_servers().len() as u32);
        self.people_counts.peak_users = self.people_counts.peak_users.max(users);
        self.people_counts.peak_servers = self.people_counts.peak_servers.max(servers);
    }
}
