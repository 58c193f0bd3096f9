//! What all the servers of a run share, apart from their VMs: the time, the agenda, and who is where.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use quotasim_engine::driver::{Port, ServerId, UserId};
use quotasim_engine::random::{Generator, happens};
use quotasim_engine::{Span, Time};
use rand::RngExt;

use crate::audit::{Audit, Happening};
use crate::findings::{Findings, tidy};
use crate::game::Game;
use crate::ids::{Player, Server, Tag, VisitId, guid};
use crate::learn::Observations;
use crate::service::Service;
use crate::value::{Value, View};
use crate::vm::PortLoan;

/// From a script's call until the player leaves its server.
const TELEPORT_TIME: Span = Span::from_secs(1);

/// The host, for the world and for the callbacks of the VMs. Nobody calls into a VM while holding the host.
pub(crate) struct Shared {
    pub(crate) host: RefCell<Host>,
    pub(crate) port: PortLoan,
}

impl Shared {
    /// There is no port before 0s and after the run's end.
    pub(crate) fn with<T>(&self, work: impl FnOnce(&mut Host, Option<&mut dyn Port>) -> T) -> T {
        self.port.with(|port| work(&mut self.host.borrow_mut(), port))
    }
}

#[derive(Debug)]
pub(crate) enum Event {
    Open(Server),
    Join(Server, Player),
    /// A script has kicked or teleported the player.
    Remove(Server, Player, VisitId),
    /// Looks at the audited values of a player who is loading.
    Look(Server, Player, VisitId),
    /// Answers a leg that the engine does not see.
    Serve(Tag),
    Deliver(Server, String, Value),
    End(Server),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Connected,
    /// The player has gone, and the server has not noticed.
    Disconnected,
    Left,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Visit {
    pub(crate) id: VisitId,
    pub(crate) joined: Time,
    pub(crate) presence: Presence,
    /// When the server noticed that the player had gone.
    pub(crate) left: Option<Time>,
    /// The player's visit to this server before this one, and the last request that was made before this one began.
    pub(crate) earlier: Option<(VisitId, Tag)>,
}

impl Visit {
    /// The visit that a request belongs to. The retries of a save go on after its player has joined the server again.
    pub(crate) fn of_request(self, first_attempt: Tag) -> VisitId {
        self.earlier.filter(|(_, last)| first_attempt <= *last).map_or(self.id, |(earlier, _)| earlier)
    }
}

pub(crate) struct ServerRecord {
    /// `None` if the engine does not have it.
    pub(crate) id: Option<ServerId>,
    pub(crate) place: u16,
    pub(crate) opened: Time,
    pub(crate) closed: Option<Time>,
    /// Each player's latest.
    pub(crate) visits: BTreeMap<Player, Visit>,
}

#[derive(Default)]
pub(crate) struct PlayerRecord {
    pub(crate) id: Option<UserId>,
    /// What `GetJoinData` gives on the next server.
    pub(crate) join_data: Value,
    /// The purchases that no script has granted yet, each with its product.
    receipts: Vec<(String, f64)>,
}

pub(crate) struct Host {
    pub(crate) game: Arc<Game>,
    pub(crate) now: Time,
    /// Events of one instant are in the order in which they were scheduled.
    agenda: BTreeMap<(Time, u64), Event>,
    scheduled: u64,
    pub(crate) rng: Generator,
    pub(crate) servers: BTreeMap<Server, ServerRecord>,
    pub(crate) players: BTreeMap<Player, PlayerRecord>,
    pub(crate) service: Service,
    pub(crate) audit: Audit,
    pub(crate) findings: Findings,
    pub(crate) observations: Option<Observations>,
    /// After the run's end, nothing goes wrong any more.
    pub(crate) is_after_end: bool,
}

impl Host {
    pub(crate) fn new(game: &Arc<Game>, service: Service, audit: Audit, rng: Generator) -> Self {
        Self {
            game: Arc::clone(game),
            now: Time::ZERO,
            agenda: BTreeMap::new(),
            scheduled: 0,
            rng,
            servers: BTreeMap::new(),
            players: BTreeMap::new(),
            service,
            audit,
            findings: Findings::default(),
            observations: None,
            is_after_end: false,
        }
    }

    pub(crate) fn schedule(&mut self, at: Time, event: Event) {
        self.scheduled += 1;
        self.agenda.insert((at, self.scheduled), event);
    }

    pub(crate) fn next_event_time(&self) -> Time {
        self.agenda.first_key_value().map_or(Time::NEVER, |((at, _), _)| *at)
    }

    pub(crate) fn take_event(&mut self) -> Option<Event> {
        self.agenda.pop_first().map(|(_, event)| event)
    }

    pub(crate) fn visit(&self, server: Server, player: Player) -> Option<Visit> {
        self.servers.get(&server)?.visits.get(&player).copied()
    }

    pub(crate) fn set_presence(&mut self, server: Server, player: Player, presence: Presence) {
        let visit = self.servers.get_mut(&server).and_then(|record| record.visits.get_mut(&player));
        let left = (presence == Presence::Left).then_some(self.now);
        visit.into_iter().for_each(|visit| (visit.presence, visit.left) = (presence, left));
    }

    pub(crate) fn guid(&mut self) -> String {
        guid(self.rng.random()).to_uppercase()
    }

    pub(crate) fn end_soon(&mut self, server: Server) {
        self.schedule(self.now, Event::End(server));
    }

    fn remove(&mut self, server: Server, player: Player, after: Span, happening: Happening) {
        if let Some(visit) = self.visit(server, player) {
            self.audit.note(player, server, self.now, happening);
            self.schedule(self.now + after, Event::Remove(server, player, visit.id));
        }
    }

    pub(crate) fn kick(&mut self, server: Server, player: Player, line: String, message: &str) {
        self.findings.outcome.kicks += u64::from(self.service.is_counting(self.now));
        self.remove(server, player, Span::FRAME, Happening::Kicked { line, message: tidy(message) });
    }

    pub(crate) fn teleport(&mut self, server: Server, player: Player, join_data: Value) {
        self.players.entry(player).or_default().join_data = join_data;
        self.remove(server, player, TELEPORT_TIME, Happening::Teleported);
    }

    /// Roblox offers the open receipts again at each purchase and each join.
    pub(crate) fn open_receipts(&self, player: Player) -> Value {
        let receipts = self.players.get(&player).into_iter().flat_map(|record| &record.receipts);
        Value::array(
            receipts.map(|(id, product)| Value::map([("id", id.as_str().into()), ("product", View::Number(*product))])),
        )
    }

    pub(crate) fn purchase(&mut self, server: Server, player: Player, product: f64) -> Value {
        let receipt = self.guid();
        self.audit.note(player, server, self.now, Happening::Purchased(receipt.clone()));
        self.players.entry(player).or_default().receipts.push((receipt, product));
        self.open_receipts(player)
    }

    /// A grant is recorded only while the player is on the server, and even then not always.
    pub(crate) fn decide_receipt(&mut self, server: Server, player: Player, receipt: &str, is_granted: bool) {
        let is_here = self.visit(server, player).is_some_and(|visit| visit.presence == Presence::Connected);
        let is_recorded = is_granted
            && is_here
            && (self.is_after_end || !happens(self.game.setup.rules.receipts_repeated, &mut self.rng));
        self.audit.note(
            player,
            server,
            self.now,
            Happening::Decided { receipt: receipt.to_owned(), is_granted, is_recorded },
        );
        if is_recorded {
            self.players.entry(player).or_default().receipts.retain(|(id, _)| id != receipt);
        }
    }
}
