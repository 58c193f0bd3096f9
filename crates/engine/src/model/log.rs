//! A log of real calls, which the engine reads a row at a time.

use std::fmt::Debug;
use std::sync::Arc;

use super::{AmountId, DeviceTypeId, ProjectId};
use crate::units::{Bytes, Time, Units};

/// A log and how many distinct callers it names.
///
/// Rows name callers by position, from 0. Positions take the model's own users, clients and devices (of the row's
/// type) as they are at 0s, and any beyond those are extra. A server's position is among the servers then open.
#[derive(Clone, Debug)]
pub struct Replay {
    pub log: Arc<dyn Log>,
    pub users: u32,
    pub clients: u32,
    /// Distinct devices, for each of the model's device types.
    pub devices: Vec<u32>,
    /// Rows' times are divided by this.
    pub speed: f64,
}

impl PartialEq for Replay {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.log, &other.log) && self.speed == other.speed
    }
}

/// A source of rows that each run reads from the start.
pub trait Log: Debug + Send + Sync {
    /// Starts at the first row. The error is a message for the user.
    fn open(&self) -> Result<Box<dyn Rows + '_>, String>;

    /// Whether a row's key may hold text beyond ASCII, for those who must know before the first row.
    fn has_keys_beyond_ascii(&self) -> bool {
        false
    }
}

/// One pass over a [`Log`], in order of time.
pub trait Rows {
    /// Overwrites `row` with the next one; false at the end.
    fn read(&mut self, row: &mut Row) -> Result<bool, String>;
}

/// One logged call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// Its line in the file.
    pub line: u64,
    pub at: Time,
    /// Which of the workload's steps makes its call.
    pub step: u16,
    pub server: Option<u32>,
    pub client: Option<u32>,
    pub user: Option<u32>,
    /// Its device's type, and its position within the type.
    pub device: Option<(DeviceTypeId, u32)>,
    pub project: ProjectId,
    /// Its key; if empty, the step's.
    pub key: String,
    /// Its size, instead of the step's.
    pub size: Option<Bytes>,
    /// Its amounts, each instead of the step's.
    pub amounts: Vec<(AmountId, Units)>,
    /// Whether a limit really refused it, if the log says.
    pub was_refused: Option<bool>,
}
