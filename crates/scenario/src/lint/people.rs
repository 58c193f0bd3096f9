//! Crashes and moves that have no effect, or distort the load.

use quotasim_engine::model::{Effect, Owners, Place, Role, Trigger, Workload};

use super::Linter;
use crate::syntax::{FieldExt, items};
use crate::units::{self, Unit};

/// Users who will come back count as concurrent. Above this share of all users, that hides a part of the load.
const MOST_AWAY: f64 = 0.05;

impl Linter<'_> {
    pub(super) fn check_crashes(&mut self) {
        let counts_loss = |workload: &Workload| {
            matches!(
                (&workload.trigger, workload.role),
                (Trigger::Departure, Some((Role::FinalSave, _))) | (Trigger::Driver(_), _)
            )
        };
        if !self.model.workloads.iter().any(counts_loss) {
            let writes = |step| self.model.service.legs(step).iter().any(|leg| leg.effect == Effect::Write);
            let mut on_leaving = self.model.workloads.iter().filter(|workload| workload.trigger == Trigger::Departure);
            let save =
                on_leaving.find(|workload| workload.owners == Owners::Users && workload.steps.iter().any(writes));
            for at in items(&self.spec.events).iter().filter_map(|(_, event)| event.crash.at()) {
                match save {
                    // Its thresholds would hold however many saves the crash prevents.
                    Some(Workload { name, .. }) => {
                        let error =
                            at.error(format!("a crash prevents `{name}`, but only a final save counts as lost"));
                        self.sink.report(error.help(
                            "give the workload that saves on leaving `role: final_save`, and the autosave `role: save`",
                        ));
                    }
                    None => {
                        let warning =
                            at.error("the play that this crash loses is not counted, because there is no final save");
                        self.sink.warn(warning.help("add a workload with `when: leave` and `role: final_save`"));
                    }
                }
            }
        }
    }

    pub(super) fn warn_of_moves(&mut self) {
        let (Some(users), Some(spec)) = (&self.model.people.users, &self.spec.users) else { return };
        let places = &self.model.people.places;
        let ends_visits = |place: &&Place| place.stay.is_some() || place.lifetime.is_some();
        let leaves = users.session.is_some() || places.iter().filter(ends_visits).any(|place| place.next.is_empty());
        if let Some(at) = spec.come_back.at().filter(|_| !leaves) {
            let warning = at.error("`come_back` has no effect, because no user leaves the game");
            self.sink.warn(warning.help("give the users a `session`"));
        }
        let moves =
            users.come_back.is_some() || places.iter().any(|place| place.stay.is_some() && !place.next.is_empty());
        if let Some(at) = spec.late_leave.at().filter(|_| !moves || places.is_empty()) {
            let warning = at.error("`late_leave` has no effect, because no user goes from one server to another");
            self.sink.warn(warning.help("add `come_back`, or give a place a `stay` and a `next`"));
        }
        if let (Some(come_back), Some(session), Some(at)) = (users.come_back, users.session, spec.come_back.at()) {
            let away = come_back.share.0 * come_back.after.mean().as_secs_f64();
            let share = away / (away + session.mean().as_secs_f64());
            if share > MOST_AWAY {
                let share = units::format((share * 100.0).round() / 100.0, Unit::Share);
                let warning =
                    at.error(format!("{share} of the concurrent users are waiting to come back, and make no requests"));
                self.sink.warn(warning.help("shorten `after`, or raise `concurrent` by as much"));
            }
        }
    }
}
