//! The world: it gives each of the engine's servers a VM, and turns the engine's notices into calls of those VMs.

mod driver;
mod uncounted;
mod visits;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

pub(crate) use driver::{ObservationSink, ScriptDriver};
use quotasim_engine::driver::{Notice, Port, ServerId, UserId};
use quotasim_engine::model::{Effect, Step};
use quotasim_engine::random::Generator;
use quotasim_engine::{Cause, RequestResult, RunError, Span, Time};
use rand::{RngExt, SeedableRng};

use crate::audit::Audit;
use crate::clock::{self, Frame};
use crate::game::Game;
use crate::host::{Event, Host, Presence, ServerRecord, Shared};
use crate::ids::{Player, Server, Tag, VisitId};
use crate::learn::Observations;
use crate::runtime::{Entry, Runtime};
use crate::service::{Resumption, Service};
use crate::value::{Value, View};
use crate::vm::{PortLoan, Resources};

/// A server's scripts have run for this long when its first player joins.
const HEAD_START: Span = Span::from_secs(2);

type Ran<T = ()> = Result<T, RunError>;

struct Running {
    runtime: Runtime,
    next_frame: Frame,
}

struct World {
    game: Arc<Game>,
    shared: Rc<Shared>,
    resources: Rc<Resources>,
    running: BTreeMap<Server, Running>,
    /// No server has work in an earlier frame.
    next_frame: Frame,
    /// When the engine will next wake the world.
    timers: BTreeSet<Time>,
    close_deadline: Span,
    last_server: Server,
    last_visit: VisitId,
    /// Visits that a return to the same server has ended, whose end the engine will still announce.
    ended_early: Vec<(Server, Player)>,
    /// Players who were removed in the lead-in, and whom the engine still has on their servers.
    to_remove: Vec<Player>,
    surveys: u32,
}

impl World {
    fn new(game: &Arc<Game>, steps: &[Step], learns: bool, port: &mut dyn Port) -> Ran<Self> {
        let rng = Generator::seed_from_u64(port.draw_seed());
        let model = port.model();
        let mut host = Host::new(game, Service::new(model, steps), Audit::new(&game.setup.audits, model), rng);
        host.observations = learns.then(Observations::default);
        Ok(Self {
            game: Arc::clone(game),
            shared: Rc::new(Shared { host: RefCell::new(host), port: PortLoan::default() }),
            resources: Resources::new().map_err(RunError::Driver)?,
            running: BTreeMap::new(),
            next_frame: Frame::NEVER,
            timers: BTreeSet::new(),
            close_deadline: model.people.close_deadline,
            last_server: Server(0),
            last_visit: VisitId(0),
            ended_early: Vec::new(),
            to_remove: Vec::new(),
            surveys: 0,
        })
    }

    fn host(&self) -> std::cell::RefMut<'_, Host> {
        self.shared.host.borrow_mut()
    }

    fn now(&self) -> Time {
        self.host().now
    }

    fn follow(&mut self, notices: impl IntoIterator<Item = Notice>, port: &mut dyn Port) -> Ran {
        let (now, shared) = (clock::of_run(port.now()), Rc::clone(&self.shared));
        shared.port.lend(port, || {
            self.advance(now)?;
            notices.into_iter().try_for_each(|notice| self.take_notice(notice))
        })?;
        let due = self.host().next_event_time().min(self.next_frame.time());
        if self.timers.first().is_none_or(|first| due < *first) && due != Time::NEVER {
            self.timers.insert(due);
            port.set_timer(clock::in_run(due), due.0);
        }
        Ok(())
    }

    fn take_notice(&mut self, notice: Notice) -> Ran {
        let ids = |user: UserId, server: ServerId| (Server(server.number), Player(user.number));
        match notice {
            Notice::Timer { tag } => drop(self.timers.remove(&Time(tag))),
            Notice::ServerOpened(id) => {
                let server = self.add_server(Some(id));
                self.open(server)?;
            }
            Notice::ServerClosing(id) => self.close(Server(id.number))?,
            Notice::ServerCrashed(id) => self.crash(Server(id.number))?,
            Notice::ServerShutDown(id) => self.end(Server(id.number)),
            Notice::UserJoined(user, Some(id)) => {
                let (server, player) = ids(user, id);
                self.host().players.entry(player).or_default().id = Some(user);
                if self.leave(server, player)? {
                    self.ended_early.push((server, player));
                }
                self.join(server, player)?;
            }
            Notice::UserDisconnected(user, id) => self.disconnect(Server(id.number), Player(user.number), false)?,
            Notice::UserLeft(user, Some(id)) => match self.ended_early.iter().position(|ended| *ended == ids(user, id))
            {
                Some(position) => drop(self.ended_early.remove(position)),
                None => drop(self.leave(Server(id.number), Player(user.number))?),
            },
            Notice::Applied { tag, effect } => self.shared.with(|host, port| {
                if effect == Effect::Read {
                    host.begin_read(Tag(tag));
                }
                if let (false, Some(port)) = (host.apply(Tag(tag)), port) {
                    port.report_conflict(tag);
                }
            }),
            Notice::Waiting { tag, limit } => self.host().note_trouble(Tag(tag), Cause::Limit(limit)),
            Notice::Failing { tag, cause, effect } => self.host().fail(Tag(tag), cause, effect),
            Notice::Read { tag, update } => {
                let read = self.host().read_for_update(Tag(tag), Some(update));
                match read {
                    Ok(resumption) => self.resume(Some(resumption))?,
                    Err(update) => self.shared.with(|_, port| {
                        port.zip(update).into_iter().for_each(|(port, update)| port.finish_update(update, None));
                    }),
                }
            }
            Notice::Answered { result: RequestResult::Abandoned, .. } => {}
            Notice::Answered { tag, result } => {
                let resumption = self.host().answer(Tag(tag), result);
                self.resume(resumption)?;
            }
            Notice::Start | Notice::GaveUp { .. } | Notice::UserJoined(_, None) | Notice::UserLeft(_, None) => {}
        }
        Ok(())
    }

    /// Runs the frames and the events up to and including `until`.
    fn advance(&mut self, until: Time) -> Ran {
        loop {
            let (event_time, frame) = (self.host().next_event_time(), self.next_frame);
            let now = event_time.min(frame.time());
            self.host().now = now.min(until);
            if now > until {
                return Ok(());
            } else if now < event_time {
                self.next_frame = Frame::NEVER;
                for running in self.running.values_mut() {
                    if running.next_frame <= frame {
                        running.next_frame = running.runtime.run_frame(frame, now)?;
                    }
                    self.next_frame = self.next_frame.min(running.next_frame);
                }
            } else {
                let event = self.host().take_event();
                event.into_iter().try_for_each(|event| self.take_event(event))?;
            }
        }
    }

    fn take_event(&mut self, event: Event) -> Ran {
        let is_current = |world: &Self, server, player, id| {
            world
                .host()
                .visit(server, player)
                .is_some_and(|visit| visit.id == id && visit.presence == Presence::Connected)
        };
        match event {
            Event::Open(server) => self.open(server),
            Event::Join(server, player) => self.join(server, player),
            Event::Remove(server, player, id) if is_current(self, server, player, id) => self.remove(server, player),
            Event::Look(server, player, id) if is_current(self, server, player, id) => self.look(server, player, id),
            Event::Remove(..) | Event::Look(..) => Ok(()),
            Event::Serve(tag) => {
                let resumption = self.host().serve(tag);
                self.resume(resumption)
            }
            Event::Deliver(server, topic, message) => {
                self.enter(server, Entry::Deliver, &[topic.as_str().into(), message.view()])
            }
            Event::End(server) => {
                self.end(server);
                Ok(())
            }
        }
    }

    fn enter(&mut self, server: Server, entry: Entry, arguments: &[View<'_>]) -> Ran {
        let now = self.now();
        if let Some(running) = self.running.get_mut(&server) {
            let next = running.runtime.enter(entry, now, arguments)?;
            // The frame of this very instant may be still to come.
            running.next_frame = if running.next_frame.time() == now { running.next_frame } else { next };
            self.next_frame = self.next_frame.min(running.next_frame);
        }
        Ok(())
    }

    fn resume(&mut self, resumption: Option<Resumption>) -> Ran {
        match resumption {
            Some(Resumption::Transform(server, tag, read)) => {
                self.enter(server, Entry::Transform, &[tag.into(), read.view()])
            }
            Some(Resumption::Answer(server, tag, Ok(reply))) => {
                self.enter(server, Entry::Answer, &[tag.into(), View::Boolean(true), reply.view()])
            }
            Some(Resumption::Answer(server, tag, Err(error))) => {
                self.enter(server, Entry::Answer, &[tag.into(), View::Boolean(false), error.as_str().into()])
            }
            None => Ok(()),
        }
    }

    fn add_server(&mut self, id: Option<ServerId>) -> Server {
        let server = Server(id.map_or(self.last_server.0 + 1, |id| id.number));
        self.last_server = self.last_server.max(server);
        let (place, opened) = (id.map_or(0, |id| id.place.0), self.now());
        self.host().servers.insert(server, ServerRecord { id, place, opened, closed: None, visits: BTreeMap::new() });
        server
    }

    fn open(&mut self, server: Server) -> Ran {
        let (now, mut host) = (self.now(), self.host());
        let place = host.servers.get_mut(&server).map_or(0, |record| {
            record.opened = now;
            record.place
        });
        let seed: i32 = host.rng.random();
        host.findings.is_first_start = self.running.is_empty() && self.last_visit == VisitId(0);
        drop(host);
        let mut runtime = Runtime::new(&self.game, &self.shared, &self.resources, server, place)?;
        let (play, values) = self.game.play_and_values();
        let scripts = Value::array(self.game.scripts_to_run.iter().map(|&id| View::Number(id as f64).into()));
        let arguments = &[View::Number(seed.into()), scripts.view(), play.view(), values.view()];
        let mut next_frame = runtime.enter(Entry::Start, Time(now.0 - HEAD_START.0), arguments)?;
        self.host().findings.fatal.take().map_or(Ok(()), Err)?;
        while next_frame.time() <= now {
            next_frame = runtime.run_frame(next_frame, next_frame.time())?;
        }
        self.next_frame = self.next_frame.min(next_frame);
        self.running.insert(server, Running { runtime, next_frame });
        Ok(())
    }

    fn close(&mut self, server: Server) -> Ran {
        let now = self.now();
        if self.host().servers.get_mut(&server).is_none_or(|record| *record.closed.get_or_insert(now) < now) {
            return Ok(());
        }
        self.host().audit.close_server(server, now);
        // Their values are taken first, since a script may forget them as the server closes.
        self.present(server).into_iter().try_for_each(|player| self.disconnect(server, player, true))?;
        self.enter(server, Entry::Close, &[])
    }

    fn present(&self, server: Server) -> Vec<Player> {
        let host = self.host();
        let visits = host.servers.get(&server).into_iter().flat_map(|record| &record.visits);
        visits.filter(|(_, visit)| visit.presence != Presence::Left).map(|(player, _)| *player).collect()
    }

    fn crash(&mut self, server: Server) -> Ran {
        self.host().audit.crash_server(server);
        self.present(server).into_iter().try_for_each(|player| self.disconnect(server, player, false))?;
        self.end(server);
        Ok(())
    }

    fn end(&mut self, server: Server) {
        if self.running.remove(&server).is_none() {
            return;
        }
        self.shared.with(|host, port| {
            host.cut_off_requests(server);
            let Some(record) = host.servers.remove(&server) else { return };
            host.audit.end_server(server, host.now, record.visits.keys().copied());
            host.observations.iter_mut().for_each(|seen| seen.add_server(&record, host.now));
            port.zip(record.id).into_iter().for_each(|(port, id)| port.stop_sending(id));
        });
    }
}
