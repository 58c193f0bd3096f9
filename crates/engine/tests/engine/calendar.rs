//! The calendar gives what a binary heap gives.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use quotasim_engine::Time;
use quotasim_engine::calendar::{Calendar, Entry};

use crate::random::{Dice, seeds};

#[test]
fn entries_leave_as_from_a_binary_heap() {
    for seed in seeds(300) {
        let dice = &mut Dice::new(seed);
        let (mut calendar, mut heap) = (Calendar::default(), BinaryHeap::new());
        let (mut now, most_bits) = (0_u64, dice.any(&[2, 22, 28, 36, 45, 64]));
        // Distances of every magnitude, so that every wheel is used, and the end of time is reached.
        let ahead = |dice: &mut Dice| dice.word().unbounded_shr(64 - dice.within(0..=most_bits));
        for id in 0..2000 {
            let (at, order) = (now.saturating_add(ahead(dice)), u64::from(dice.within(0..=3)) << 60 | id);
            if dice.within(1..=5) > 2 {
                calendar.push(Entry { at: Time(at), order, what: id });
                heap.push(Reverse((at, order, id)));
                continue;
            }
            let is_due = heap.peek().is_some_and(|Reverse(first)| (first.0, first.1) <= (at, order));
            let expected = is_due.then(|| heap.pop().unwrap().0);
            let popped = calendar.pop_until(Time(at), order).map(|entry| (entry.at.0, entry.order, entry.what));
            assert_eq!(popped, expected, "seed {seed}");
            now = popped.map_or(at, |(at, ..)| at);
        }
        let rest = std::iter::from_fn(|| calendar.pop_until(Time::NEVER, u64::MAX)).map(|entry| entry.what);
        assert!(rest.eq(std::iter::from_fn(|| heap.pop()).map(|Reverse((.., id))| id)), "seed {seed}");
    }
}
