//! The engine's driver, which begins and ends the world.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use quotasim_engine::driver::{Driver, Notice, Port};
use quotasim_engine::game::GameOutcome;
use quotasim_engine::model::{Step, Workload};
use quotasim_engine::{Bytes, Time};

use super::{Ran, World};
use crate::clock;
use crate::game::Game;
use crate::ids::Tag;
use crate::learn::Observations;

/// Where a run that learns leaves what it saw.
pub(crate) type ObservationSink = Arc<Mutex<Observations>>;

pub(crate) struct ScriptDriver {
    game: Arc<Game>,
    steps: Vec<Step>,
    sink: Option<ObservationSink>,
    phase: Phase,
}

enum Phase {
    /// With the notices of 0s, until all have come.
    Starting(Vec<Notice>),
    Running(Box<World>),
    /// With the sizes of the requests that the engine may still follow to their ends.
    Over(BTreeMap<Tag, Bytes>),
}

impl ScriptDriver {
    pub(crate) fn new(game: &Arc<Game>, workload: &Workload, sink: Option<ObservationSink>) -> Self {
        Self { game: Arc::clone(game), steps: workload.steps.clone(), sink, phase: Phase::Starting(Vec::new()) }
    }
}

impl Driver for ScriptDriver {
    fn handle(&mut self, notice: Notice, port: &mut dyn Port) -> Ran {
        match (&mut self.phase, notice) {
            (Phase::Running(world), notice) => return world.follow([notice], port),
            (Phase::Starting(_), Notice::Start) => port.set_timer(Time::ZERO, 0),
            (Phase::Starting(notices), Notice::Timer { .. }) => {
                let mut world = Box::new(World::new(&self.game, &self.steps, self.sink.is_some(), port)?);
                let others = world.lead_in(std::mem::take(notices), port)?;
                world.follow(others, port)?;
                self.phase = Phase::Running(world);
            }
            (Phase::Starting(notices), notice) => notices.push(notice),
            (Phase::Over(sizes), Notice::Read { tag, update }) => {
                port.finish_update(update, sizes.get(&Tag(tag)).copied())
            }
            (Phase::Over(_), _) => {}
        }
        Ok(())
    }

    fn finish(&mut self, end: Time) -> Ran<Option<GameOutcome>> {
        let Phase::Running(mut world) = std::mem::replace(&mut self.phase, Phase::Over(BTreeMap::new())) else {
            return Ok(None);
        };
        self.phase = Phase::Over(world.host().service.sizes_in_engine());
        world.conclude(clock::of_run(end))?;
        let mut host = world.shared.host.borrow_mut();
        if let Some((sink, observations)) = self.sink.as_ref().zip(host.observations.take()) {
            *sink.lock().unwrap_or_else(PoisonError::into_inner) = observations;
        }
        Ok(Some(GameOutcome { audits: host.audit.outcomes(), ..std::mem::take(&mut host.findings.outcome) }))
    }
}
