//! Whether there is room for a run's users and servers, asked first because a failed allocation ends the process.

use crate::RunError;
use crate::model::{Hosting, People};
use crate::units::{Span, Time};

/// A little under what the plainest scenarios were measured to take, so that no run that would fit is turned away.
const BYTES_PER_USER: f64 = 150.0;
const BYTES_PER_SERVER: f64 = 200.0;
/// Below this it is not worth asking.
const SMALL: f64 = 1e8;

/// The least that these people take within a run of this length.
fn least_bytes(people: &People, duration: Span) -> f64 {
    let shape = people.users.iter().flat_map(|users| &users.shape).filter(|(at, _)| *at < Time::at(duration));
    let users = shape.map(|(_, users)| users.as_f64()).fold(0.0, f64::max);
    let servers = people.places.iter().map(|place| match place.hosting {
        Hosting::Fleet(count) => f64::from(count),
        // Users who move on are not all in their first place at once.
        Hosting::OnDemand { .. } if !place.next.is_empty() => 0.0,
        Hosting::OnDemand { capacity, .. } => users * place.share.0 / f64::from(capacity),
    });
    users * BYTES_PER_USER + servers.sum::<f64>() * BYTES_PER_SERVER
}

pub(crate) fn check(people: &People, duration: Span) -> Result<(), RunError> {
    let bytes = least_bytes(people, duration);
    let mut probe = Vec::<u8>::new();
    if bytes > SMALL && probe.try_reserve_exact(bytes as usize).is_err() {
        return Err(RunError::Memory { gigabytes: bytes / 1e9 });
    }
    // Or the optimiser takes the reservation away, and with it the answer.
    std::hint::black_box(probe);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Users;
    use crate::units::Amount;

    #[test]
    fn users_that_no_machine_holds_are_an_error_unless_they_come_after_the_end() {
        let shape = vec![(Time::ZERO, Amount::whole(10)), (Time::at(Span::MINUTE), Amount::from_f64(1e13))];
        let people = People { users: Some(Users { shape, ..Users::default() }), ..People::default() };
        assert!(matches!(check(&people, Span::from_secs(61)), Err(RunError::Memory { .. })));
        assert_eq!(check(&people, Span::from_secs(1)), Ok(()));
    }
}
