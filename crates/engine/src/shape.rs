//! The number of users that a shape asks for, and when it next changes.

use crate::units::{Amount, Time};

pub(crate) type Shape = [(Time, Amount)];

/// The users at an instant, rounded down.
pub(crate) fn users_at(shape: &Shape, at: Time) -> u64 {
    let next = shape.partition_point(|&(time, _)| time <= at);
    match (next.checked_sub(1).map(|last| shape[last]), shape.get(next)) {
        (Some((from, low)), Some(&(until, high))) => {
            let weighted =
                u128::from(low.0) * u128::from((until - at).0) + u128::from(high.0) * u128::from((at - from).0);
            Amount((weighted / u128::from((until - from).0)) as u64).floor()
        }
        (Some((_, users)), None) | (None, Some(&(_, users))) => users.floor(),
        (None, None) => 0,
    }
}

/// The first instant after `now` with another number of users.
pub(crate) fn next_change(shape: &Shape, now: Time) -> Time {
    let users = users_at(shape, now);
    let current = shape.partition_point(|&(time, _)| time <= now).saturating_sub(1);
    for pair in shape[current..].windows(2) {
        let ((from, first), (until, last)) = (pair[0], pair[1]);
        let length = u128::from((until - from).0);
        let elapsed = if last.floor() > users {
            (u128::from(Amount::whole(users + 1).0 - first.0) * length).div_ceil((last.0 - first.0).into())
        } else if last.floor() < users {
            u128::from(first.0 - Amount::whole(users).0) * length / u128::from(first.0 - last.0) + 1
        } else {
            continue;
        };
        return Time(from.0 + elapsed as u64);
    }
    Time::NEVER
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_change_is_the_first_instant_with_another_count() {
        let shape = [(5, 2.5), (20, 7.0), (30, 7.9), (33, 0.0), (60, 3.0)];
        let shape = shape.map(|(at, users)| (Time(at), Amount::from_f64(users)));
        for now in (0..70).map(Time) {
            let first_other = (now.0..70).map(Time).find(|&at| users_at(&shape, at) != users_at(&shape, now));
            assert_eq!(next_change(&shape, now), first_other.unwrap_or(Time::NEVER), "after {now:?}");
        }
    }
}
