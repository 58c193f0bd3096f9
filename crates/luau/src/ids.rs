//! The numbers of players, servers, visits and requests, and how scripts see them.

/// User ids have ten digits, as real ones do, and so stand out in a key.
const FIRST_USER_ID: u64 = 1_000_000_000;
const USER_ID_DIGITS: usize = 10;

/// By the engine's number of the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Player(pub(crate) u32);

/// By the engine's number. The servers of the final return are numbered after the engine's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Server(pub(crate) u32);

/// One player's stay on one server. Later visits have greater numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct VisitId(pub(crate) u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tag(pub(crate) u64);

impl Player {
    pub(crate) fn user_id(self) -> u64 {
        FIRST_USER_ID + u64::from(self.0)
    }

    pub(crate) fn of_user_id(id: f64) -> Option<Self> {
        (id as u64).checked_sub(FIRST_USER_ID)?.try_into().ok().map(Self)
    }

    /// The players whose ids may be in a name.
    pub(crate) fn named_in(name: &str) -> impl Iterator<Item = Self> {
        let numbers = name.as_bytes().windows(USER_ID_DIGITS).filter(|digits| digits.iter().all(u8::is_ascii_digit));
        numbers.filter_map(|digits| Self::of_user_id(str::from_utf8(digits).ok()?.parse().ok()?))
    }
}

impl Server {
    /// It looks random, since scripts may hash it.
    pub(crate) fn job_id(self) -> String {
        guid(u128::from(self.0).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835))
    }
}

pub(crate) fn guid(bits: u128) -> String {
    let hex = format!("{bits:032x}");
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}
