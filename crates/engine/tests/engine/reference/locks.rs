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

    pub(super) fn finds_lock_held(&self, request: usize) -> bool {
        let state = &self.requests[request];
        let Some((lock, (holder, written))) = self.step_of(state).lock.as_ref().zip(self.holder(request)) else {
            return false;
        };
        let takes_it_anyway = match lock {
            Lock::Take { steal, expires_after, .. } => {
                let made = state.made.unwrap();
                steal.is_some_and(|steal| match steal {
                    Steal::After(after) => made >= state.first_found_held.unwrap_or(made) + after,
                    Steal::OutOfAttempts => state.is_stealing,
                }) || expires_after.is_some_and(|after| self.now >= written + after)
            }
            Lock::Keep | Lock::Release => false,
        };
        holder != self.caller_of(request) && !takes_it_anyway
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
        self.locks.insert(self.requests[request].full_key(), next);
    }
}
