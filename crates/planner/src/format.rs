//! The version of the files that users keep.

use serde::{Deserialize, Serialize};

/// The layout of a stored result or shard. Every release opens its own and all earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub struct Format(u32);

impl Format {
    pub const CURRENT: Self = Self(1);

    pub(crate) fn number(self) -> u32 {
        self.0
    }
}

impl Default for Format {
    fn default() -> Self {
        Self::CURRENT
    }
}

impl TryFrom<u32> for Format {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        let newest = Self::CURRENT.0;
        if (1..=newest).contains(&number) {
            Ok(Self(number))
        } else {
            Err(format!("it has format {number}, and this quotasim reads formats up to {newest}; use a newer quotasim"))
        }
    }
}
