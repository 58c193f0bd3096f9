//! Parsing the results and shards that users keep.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Format;

/// Parses a stored [`Summary`](crate::Summary) or [`Shard`](crate::sweep::Shard).
pub fn parse_stored<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    #[derive(Deserialize)]
    struct Header {
        #[serde(rename = "format")]
        _format: Format,
    }
    let json = json.trim_start_matches('\u{feff}');
    // The format is checked first, because a later format would fail with a misleading error.
    serde_json::from_str::<Header>(json).and_then(|_| serde_json::from_str(json))
}
