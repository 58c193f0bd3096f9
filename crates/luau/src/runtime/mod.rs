//! One server's VM, with the Roblox API that `runtime/*.luau` builds on the host's functions.

mod services;
mod tree;

use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use quotasim_engine::{RunError, Time};

use crate::clock::{EPOCH, FRAME_RATE, Frame};
use crate::game::Game;
use crate::host::Shared;
use crate::ids::{Player, Server, Tag};
use crate::script::Script;
use crate::value::{Value, View};
use crate::vm::{Excess, HostFunction, Leniency, RUNTIME_SOURCE, Reply, Resources, Stack, Vm};

const FIRST_PLACE_ID: u32 = 2000;

macro_rules! modules {
    ($($name:literal),*) => { vec![$((concat!("./", $name), include_str!(concat!("../../runtime/", $name, ".luau")))),*] };
}

static MODULES: LazyLock<Vec<(&str, Script)>> = LazyLock::new(|| {
    let sources = modules![
        "boot",
        "clock",
        "data_stores",
        "datatypes",
        "enums",
        "inert",
        "instance",
        "members",
        "memory_stores",
        "messaging",
        "object",
        "play",
        "players",
        "requests",
        "scheduler",
        "scripts",
        "server",
        "services",
        "signal"
    ];
    sources.into_iter().map(|(name, source)| (name, Script::new(RUNTIME_SOURCE.to_owned(), source.into()))).collect()
});

/// The functions of `server.luau`, in the order of [`ENTRIES`].
#[derive(Clone, Copy)]
pub(crate) enum Entry {
    Start,
    Frame,
    Join,
    Leave,
    Play,
    Stop,
    Close,
    Answer,
    Transform,
    Deliver,
    Read,
    Survey,
}

const ENTRIES: [&str; 12] =
    ["start", "frame", "join", "leave", "play", "stop", "close", "answer", "transform", "deliver", "read", "survey"];

type Functions = Vec<(&'static str, HostFunction)>;

pub(crate) struct Runtime(Vm);

impl<T: Into<Value>> From<Option<T>> for Reply {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Nothing, |value| Self::Value(value.into()))
    }
}

fn chunk(script: &Script) -> Reply {
    match script.bytecode() {
        Ok(bytecode) => Reply::Chunk { name: script.name.clone(), bytecode: Arc::clone(bytecode) },
        Err(error) => Reply::Failure(error.to_owned()),
    }
}

fn module(name: &str) -> Option<&'static Script> {
    MODULES.iter().find(|(known, _)| *known == name).map(|(_, script)| script)
}

fn facts(game: &Game, server: Server, place: u16) -> Value {
    let (rules, most) =
        (&game.setup.rules, |most: Option<u64>| View::Number(most.map_or(f64::INFINITY, |most| most as f64)));
    let limits = Value::map([
        ("store", most(rules.store)),
        ("scope", most(rules.scope)),
        ("key", most(rules.key)),
        ("metadata", most(rules.metadata)),
        ("defaultScope", rules.default_scope.as_str().into()),
    ]);
    Value::map([
        ("entries", Value::array(ENTRIES.map(|name| View::from(name).into())).view()),
        ("limits", limits.view()),
        ("frameRate", View::Number(FRAME_RATE as f64)),
        ("epoch", View::Number(EPOCH as f64)),
        ("runtimeSource", RUNTIME_SOURCE.into()),
        ("jobId", server.job_id().as_str().into()),
        ("placeId", View::Number((FIRST_PLACE_ID + u32::from(place)).into())),
    ])
}

impl Runtime {
    pub(crate) fn new(
        game: &Arc<Game>,
        shared: &Rc<Shared>,
        resources: &Rc<Resources>,
        server: Server,
        place: u16,
    ) -> Result<Self, RunError> {
        let mut functions: Functions =
            vec![("loadModule", Box::new(|call| module(&call.text(1)).map_or(Reply::Nothing, chunk)))];
        tree::add_functions(&mut functions, game);
        services::add_functions(&mut functions, shared, server);
        let mut runtime = Self(Vm::new(resources, functions).ok_or_else(|| excess_error(Excess::Memory, None))?);
        let boot = module("./boot").map_or(Err("there is no boot chunk"), Script::bytecode).map_err(str::to_owned);
        let booted = boot.and_then(|boot| runtime.0.boot(RUNTIME_SOURCE, boot, facts(game, server, place).view()));
        booted.map_err(|error| runtime.failure(&error)).map(|()| runtime)
    }

    #[inline]
    fn call<T>(
        &mut self,
        entry: Entry,
        arguments: &[View<'_>],
        read: impl FnOnce(&Stack<'_>) -> T,
    ) -> Result<T, RunError> {
        self.0.call(entry as usize, arguments, read).map_err(|error| self.failure(&error))
    }

    /// Lets the scripts run. Returns the next frame in which they have work.
    pub(crate) fn enter(&mut self, entry: Entry, now: Time, arguments: &[View<'_>]) -> Result<Frame, RunError> {
        let next =
            self.call(entry, &[&[View::Number(now.as_secs_f64())], arguments].concat(), |results| results.number(1))?;
        Ok(next.map_or(Frame::NEVER, |next| Frame(next as u64).max(Frame::after(now))))
    }

    /// `now` is the frame's time.
    #[inline]
    pub(crate) fn run_frame(&mut self, frame: Frame, now: Time) -> Result<Frame, RunError> {
        let next = self
            .call(Entry::Frame, &[now.as_secs_f64(), frame.0 as f64].map(View::Number), |results| results.number(1))?;
        Ok(next.map_or(Frame::NEVER, |next| Frame((next as u64).max(frame.0 + 1))))
    }

    /// A player's audited values, which are nil if they are not there, and the error of a function that read one.
    pub(crate) fn read(&mut self, player: Player, count: usize) -> Result<(Vec<Value>, Option<String>), RunError> {
        self.call(Entry::Read, &[player.into()], |results| {
            let values = (2..).take(count).map(|position| results.copy(position, Leniency::AsNull).unwrap_or_default());
            (values.collect(), Some(results.text(1)).filter(|problem| !problem.is_empty()))
        })
    }

    /// The paths of a player's values, and the remotes that have a handler.
    pub(crate) fn survey(&mut self, player: Player) -> Result<[Vec<String>; 2], RunError> {
        self.call(Entry::Survey, &[player.into()], |results| {
            [1, 2].map(|position| match results.copy(position, Leniency::AsNull).unwrap_or_default().view() {
                View::Array(names) => names.iter().filter_map(View::text).map(str::to_owned).collect(),
                _ => Vec::new(),
            })
        })
    }

    #[cold]
    fn failure(&self, error: &str) -> RunError {
        match self.0.excess() {
            Some((excess, location)) => excess_error(excess, location),
            None => RunError::Driver(format!("the scripts have broken their server: {error}")),
        }
    }
}

impl From<Tag> for View<'_> {
    fn from(tag: Tag) -> Self {
        Self::Number(tag.0 as f64)
    }
}

impl From<Player> for View<'_> {
    fn from(player: Player) -> Self {
        Self::Number(player.user_id() as f64)
    }
}

fn excess_error(excess: Excess, location: Option<String>) -> RunError {
    let (what, help) = match excess {
        Excess::TimeWithoutYielding => (
            "a script runs too long without yielding",
            "add a `task.wait()` to its loop, or leave it out by listing the scripts that you need in `run`",
        ),
        Excess::TotalWork => (
            "the scripts have done the most work that one run may take",
            "simulate fewer players or less time, or look for a retry without a wait; `quotasim learn` turns scripts \
             into workloads, which have no such limit",
        ),
        Excess::Memory => {
            ("the scripts use too much memory", "look for a table that only grows, or simulate fewer players")
        }
    };
    let message = location.map_or(what.to_owned(), |location| format!("{location}: {what}"));
    RunError::Script { message, help: help.to_owned() }
}
