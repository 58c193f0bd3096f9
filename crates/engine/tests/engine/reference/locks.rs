//! Session locks: the read leg sees one, and the write leg takes, keeps or frees it.

use quotasim_engine::Time;
use quotasim_engine::model::{Lock, Steal};

use super::keys::Values;
use super::{Caller, Who, World};

/// A key's holder and when that last wrote it; `None` once it has been released.
pub(super) type Holder = Option<(Caller, Time)>;

impl World<'_> {
    /// Owners present at 0s hold the locks that their arrival took.
    pub(super) fn take_locks_at_start(&mut self, workload: usize, who: Who) {
        let steps = &self.model.workloads[workload].steps;
        for step in steps.iter().filter(|step| matches!(step.lock, Some(Lock::Take { .. }))) {
            let values = Values { who, part: 1, ..Values::default() };
            let key = format!("{}/{}", self.spell_store(step, values).1, self.spell(&step.key, values));
            self.locks.entry(key).or_insert(Some((who.caller(), Time::ZERO)));
        }
    }

    /// If a key's lock has no known holder, a caller that keeps or releases it has held it since before the run.
    pub(super) fn assume_lock(&mut self, request: usize) {
        if let Some(Lock::Keep | Lock::Release) = self.step_of(&self.requests[request]).lock {
            let holder = Some((self.caller_of(request), self.now));
            self.locks.entry(self.requests[request].full_key()).or_insert(holder);
        }
    }

    fn holder(&self, request: usize) -> Holder {
        *self.locks.get(&self.requests[request].full_key())?
    }

    /// The release of a locking request's key that has not taken effect when the request's leg does.
    pub(super) fn release_ahead(&self, request: usize) -> Holder {
        let state = &self.requests[request];
        let release = self.releases.get(&state.full_key()).copied();
        release.filter(|(_, at)| state.takes_effect < *at && self.step_of(state).lock.is_some())
    }

    pub(super) fn finds_lock_held(&self, request: usize) -> bool {
        let (state, holder) = (&self.requests[request], self.release_ahead(request).or(self.holder(request)));
        let Some((lock, (holder, written))) = self.step_of(state).lock.as_ref().zip(holder) else {
            return false;
        };
        let takes_it_anyway = match lock {
            Lock::Take { steal, expires_after, .. } => {
                let made = state.made.unwrap();
                steal.is_some_and(|steal| match steal {
                    Steal::After(after) => made >= state.first_found_held.unwrap_or(made) + after,
                    Steal::OutOfAttempts => state.is_stealing,
                }) || expires_after.is_some_and(|after| state.takes_effect >= written + after)
            }
            Lock::Keep | Lock::Release => false,
        };
        holder != self.caller_of(request) && !takes_it_anyway
    }

    pub(super) fn ask_holder(&mut self, request: usize) {
        let state = &self.requests[request];
        if self.holder(request).is_some()
            && matches!(self.step_of(state).lock, Some(Lock::Take { asks_holder: true, .. }))
        {
            self.asked_for.insert(state.full_key());
        }
    }

    /// Whether the request would keep a lock of its caller's that another has asked for.
    pub(super) fn meets_note(&self, request: usize) -> bool {
        let state = &self.requests[request];
        self.step_of(state).lock == Some(Lock::Keep)
            && self.asked_for.contains(&state.full_key())
            && self.holder(request).is_some_and(|(holder, _)| holder == self.caller_of(request))
    }

    pub(super) fn write_lock(&mut self, request: usize) {
        let (caller, holder) = (self.caller_of(request), self.holder(request).map(|(holder, _)| holder));
        let next = match self.step_of(&self.requests[request]).lock {
            _ if self.requests[request].found_held => return,
            Some(Lock::Take { .. }) => {
                self.requests[request].has_stolen_lock = holder.is_some_and(|holder| holder != caller);
                Some((caller, self.now))
            }
            Some(Lock::Keep) if holder == Some(caller) => Some((caller, self.now)),
            Some(Lock::Release) if holder == Some(caller) => None,
            _ => return,
        };
        let key = self.requests[request].full_key();
        if next.map(|(next, _)| next) != holder {
            self.asked_for.remove(&key);
        }
        match next {
            Some(_) => self.releases.remove(&key),
            None => self.releases.insert(key.clone(), (caller, self.requests[request].takes_effect)),
        };
        self.locks.insert(key, next);
    }
}
