//! Handing numbered jobs to rayon's threads, strictly in order.
//!
//! A parallel iterator gives each thread a range of the jobs. A queue instead lets the most expensive job start first,
//! and keeps few results waiting for their turn.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// Does jobs `0..count` in parallel, and hands their results to `take` in order. The error is that of the first job
/// that has one, so neither depends on the number of threads.
pub(crate) fn in_order<T: Send, E: Send>(
    count: usize,
    work: impl Fn(usize) -> Result<T, E> + Sync,
    take: impl FnMut(T) + Send,
) -> Result<(), E> {
    let next = AtomicUsize::new(0);
    let results = Mutex::new(Results { due: 0, early: BTreeMap::new(), take, error: None });
    let serve = |_| loop {
        let job = next.fetch_add(1, Ordering::Relaxed);
        if job >= count {
            break;
        }
        let result = work(job);
        if result.is_err() {
            next.fetch_max(count, Ordering::Relaxed);
        }
        results.lock().unwrap_or_else(PoisonError::into_inner).accept(job, result);
    };
    (0..count.min(rayon::current_num_threads())).into_par_iter().with_max_len(1).for_each(serve);
    results.into_inner().unwrap_or_else(PoisonError::into_inner).error.map_or(Ok(()), Err)
}

/// Does `work` for each item in parallel, and collects the results as [`in_order`] gives them.
pub(crate) fn try_map<I: Sync, T: Send, E: Send>(
    items: &[I],
    work: impl Fn(&I) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let mut results = Vec::new();
    in_order(items.len(), |job| work(&items[job]), |result| results.push(result))?;
    Ok(results)
}

struct Results<T, E, F> {
    due: usize,
    early: BTreeMap<usize, Result<T, E>>,
    take: F,
    error: Option<E>,
}

impl<T, E, F: FnMut(T)> Results<T, E, F> {
    fn accept(&mut self, job: usize, result: Result<T, E>) {
        self.early.insert(job, result);
        while let Some(result) = self.early.remove(&self.due) {
            match result {
                Ok(value) => {
                    (self.take)(value);
                    self.due += 1;
                }
                Err(error) => self.error = Some(error),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    /// Runs six jobs on two threads, the first of which waits until the third has ended.
    fn with_a_late_first(fails: &[usize]) -> (Vec<usize>, Result<(), usize>) {
        let (ended, wait) = mpsc::channel();
        let wait = Mutex::new(wait);
        let work = |job| {
            match job {
                0 => wait.lock().unwrap().recv().unwrap(),
                2 => ended.send(()).unwrap(),
                _ => {}
            }
            if fails.contains(&job) { Err(job) } else { Ok(job) }
        };
        let mut taken = Vec::new();
        let threads = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let result = threads.install(|| in_order(6, work, |job| taken.push(job)));
        (taken, result)
    }

    #[test]
    fn results_come_in_order() {
        assert_eq!(with_a_late_first(&[]), (vec![0, 1, 2, 3, 4, 5], Ok(())));
    }

    #[test]
    fn the_error_is_the_first_in_order_and_not_in_time() {
        assert_eq!(with_a_late_first(&[0, 2]), (vec![], Err(0)));
        assert_eq!(with_a_late_first(&[2]), (vec![0, 1], Err(2)));
    }
}
