//! Where a limit keeps its counters: in rows found by arithmetic wherever `by` allows, else in a hash table.

use std::ops::Range;

use crate::model::{Dimension, Limit, Model, Step};

/// A row wider than this would be mostly counters that no request uses.
const WIDEST_ROW: usize = 8;
/// With more limits than this by user or by key, each user or key is taken to reach few of them.
const MOST_ROWS: usize = 32;

/// What a limit has a row of counters for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RowOf {
    All,
    Server,
    Client,
    User,
    Device,
    Key,
}

/// Counter = `(slot − first_slot) × width` + a step for each small dimension.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowLayout {
    pub(crate) of: RowOf,
    pub(super) first_slot: u32,
    pub(super) width: u32,
    pub(super) project_step: u32,
    pub(super) call_step: u32,
    pub(super) store_step: u32,
}

impl RowLayout {
    /// `first_device` is the first slot of the limit's device type, if it has one.
    pub(crate) fn plan(limit: &Limit, model: &Model, first_device: u32) -> Option<Self> {
        let mut rows = Self { of: RowOf::All, first_slot: 0, width: 1, project_step: 0, call_step: 0, store_step: 0 };
        let mut width = 1_usize;
        for dimension in &limit.by {
            let mut widen = |values: usize| {
                let step = width as u32;
                width = width.saturating_mul(values.max(1));
                step
            };
            let of = match dimension {
                Dimension::Project => {
                    rows.project_step = widen(model.people.projects.len());
                    continue;
                }
                Dimension::Call => {
                    rows.call_step = widen(model.service.calls.len());
                    continue;
                }
                Dimension::Store if limit.by.contains(&Dimension::Key) => continue,
                Dimension::Store if has_variable_store_names(model) => return None,
                Dimension::Store => {
                    rows.store_step = widen(model.stores.len());
                    continue;
                }
                Dimension::Server => RowOf::Server,
                Dimension::Client => RowOf::Client,
                Dimension::User => RowOf::User,
                Dimension::Device => RowOf::Device,
                Dimension::Key => RowOf::Key,
            };
            if std::mem::replace(&mut rows.of, of) != RowOf::All {
                return None;
            }
        }
        let alike = || model.service.limits.iter().filter(|other| other.by == limit.by);
        if matches!(rows.of, RowOf::User | RowOf::Key) && alike().nth(MOST_ROWS).is_some() {
            return None;
        }
        if rows.of == RowOf::Device {
            rows.first_slot = first_device;
        }
        rows.width = width as u32;
        (width <= if rows.of == RowOf::All { usize::from(u16::MAX) } else { WIDEST_ROW }).then_some(rows)
    }

    /// What is added to a slot to find a step's counter, if that is all it takes.
    pub(crate) fn offset(&self, step: &Step) -> Option<u32> {
        let is_direct = self.first_slot == 0 && self.project_step == 0 && (self.width == 1 || self.of == RowOf::All);
        is_direct.then(|| u32::from(step.call.0) * self.call_step + u32::from(step.store.0) * self.store_step)
    }

    pub(super) fn slot_of(&self, counter: usize) -> u32 {
        counter as u32 / self.width + self.first_slot
    }

    pub(super) fn counters(&self, slot: u32) -> Range<usize> {
        let first = (slot - self.first_slot) as usize * self.width as usize;
        first..first + self.width as usize
    }
}

/// If so, one store id may stand for several stores, and two ids for the same store.
fn has_variable_store_names(model: &Model) -> bool {
    model.stores.iter().any(|store| store.name.variables().next().is_some())
}
