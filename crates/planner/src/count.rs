//! Counts that are means over replications.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

/// A count, or the mean of several. A whole one is written as an integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize)]
#[serde(transparent)]
pub struct Count(pub f64);

impl Count {
    pub fn any(self) -> bool {
        self.0 > 0.0
    }

    pub fn is_zero(&self) -> bool {
        !self.any()
    }
}

impl Serialize for Count {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let whole = self.0 as i64;
        if whole as f64 == self.0 { serializer.serialize_i64(whole) } else { serializer.serialize_f64(self.0) }
    }
}

impl fmt::Display for Count {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// `part / whole`, or nothing if there is no whole.
pub(crate) fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
