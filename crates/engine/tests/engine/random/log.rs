//! A log of calls, held in memory.

use std::sync::Arc;

use quotasim_engine::Bytes;
use quotasim_engine::model::*;

use super::{Dice, workloads};

/// Rows name this many of each kind of caller, which may be more than the model has.
const CALLERS: u32 = 3;

#[derive(Debug)]
pub(crate) struct Listed(pub(crate) Vec<Row>);

struct Reader<'a>(std::slice::Iter<'a, Row>);

impl Log for Listed {
    fn open(&self) -> Result<Box<dyn Rows + '_>, String> {
        Ok(Box::new(Reader(self.0.iter())))
    }
}

impl Rows for Reader<'_> {
    fn read(&mut self, row: &mut Row) -> Result<bool, String> {
        Ok(self.0.next().map(|next| row.clone_from(next)).is_some())
    }
}

pub(super) fn workload(dice: &mut Dice, model: &Model) -> Workload {
    let people = &model.people;
    let steps = dice.several(1..=3, |dice, _| {
        let Step { call, store, key, size, .. } = workloads::step(dice, model);
        Step { size, ..Step::new(call, store, key) }
    });
    let caller = |dice: &mut Dice| dice.within(0..=CALLERS - 1);
    // Only so many servers are sure to be open throughout.
    let fleet: u32 =
        people.places.iter().map(|place| if let Hosting::Fleet(count) = place.hosting { count } else { 0 }).sum();
    let mut rows = dice.several(0..=60, |dice, index| Row {
        line: index as u64 + 2,
        at: dice.time(model),
        step: dice.index(steps.len()) as u16,
        server: dice.maybe(2, caller).filter(|server| *server < fleet),
        client: dice.maybe(2, caller),
        user: dice.maybe(2, caller),
        device: dice
            .maybe(2, |dice| (DeviceTypeId(dice.any(&[0, 1])), caller(dice)))
            .filter(|_| !people.homes.is_empty()),
        project: ProjectId::from_index(dice.index(people.projects.len().max(1))),
        key: dice.any(&["", "k1", "k2"]).into(),
        size: dice.maybe(2, |dice| Bytes(dice.within(0..=3000).into())),
        amounts: Vec::new(),
        was_refused: dice.maybe(2, |dice| dice.one_in(2)),
    });
    rows.sort_by_key(|row| row.at);
    let (log, devices) = (Arc::new(Listed(rows)), vec![CALLERS; people.device_types.len()]);
    let replay = Replay { log, users: CALLERS, clients: CALLERS, devices, speed: dice.any(&[1.0, 2.0]) };
    Workload::new("replay", Owners::Rows, Trigger::Replay(replay), steps)
}
