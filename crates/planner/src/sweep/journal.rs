//! The finished points of a sweep in progress, kept so that the sweep can resume.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::{Mutex, PoisonError};

use super::Point;

/// A line of JSON for each finished point. The caller keeps one journal for each part of each
/// [fingerprint](super::Grid::fingerprint).
pub struct Journal {
    writer: Mutex<Box<dyn Write + Send>>,
    pub(super) points: BTreeMap<usize, Point>,
}

impl Journal {
    /// Reads the points that `stream` holds. New points are appended to it.
    pub fn resume(mut stream: impl Read + Write + Send + 'static) -> io::Result<Self> {
        let mut points = BTreeMap::new();
        for line in BufReader::new(&mut stream).split(b'\n') {
            // The point of an incomplete line is simply run again.
            points.extend(serde_json::from_slice::<Point>(&line?).ok().map(|point| (point.index, point)));
        }
        Ok(Self { writer: Mutex::new(Box::new(stream)), points })
    }

    /// How many points it held when it was read.
    pub fn finished(&self) -> usize {
        self.points.len()
    }

    pub(super) fn record(&self, point: &Point) -> io::Result<()> {
        // The line break comes first, to end a line that a killed process left incomplete.
        let mut line = vec![b'\n'];
        serde_json::to_writer(&mut line, point)?;
        self.writer.lock().unwrap_or_else(PoisonError::into_inner).write_all(&line)
    }
}
