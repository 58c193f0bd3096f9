//! A CSV row for each request, written as the run goes.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::ops::ControlFlow;

use quotasim_engine::model::{ErrorId, LimitId, Piece, Trigger, Workload, WorkloadId};
use quotasim_engine::{Model, Observer, Outcome, RequestResult, Time, TracedRequest};

use crate::data::{BYTE_ORDER_MARK, escape_formula};

const COLUMNS: [&str; 24] = [
    "made",
    "sent",
    "answered",
    "workload",
    "action",
    "step",
    "part",
    "attempt",
    "server",
    "user",
    "client",
    "home",
    "device",
    "project",
    "call",
    "store",
    "key",
    "size",
    "outcome",
    "error",
    "refused_by",
    "waited_for",
    "filled_by",
    "counted",
];

/// Which requests a [`Trace`] keeps: those that match everything that is given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TraceFilter {
    /// Servers and users count from 1.
    pub server: Option<u32>,
    pub user: Option<u32>,
    /// A key, with its variables filled in.
    pub key: Option<String>,
    pub workload: Option<WorkloadId>,
}

impl TraceFilter {
    fn keeps(&self, request: &TracedRequest<'_>) -> bool {
        self.server.is_none_or(|server| request.server == Some(server))
            && self.user.is_none_or(|user| request.user == Some(user))
            && self.key.as_ref().is_none_or(|key| request.key == key)
            && self.workload.is_none_or(|workload| request.workload == workload)
    }
}

/// An observer that writes requests as CSV, in constant memory. It ends the run if it cannot write.
#[derive(Debug)]
pub struct Trace<'m, W: Write> {
    model: &'m Model,
    filter: TraceFilter,
    writer: csv::Writer<W>,
    field: String,
    rows: u64,
    error: Option<io::Error>,
}

impl<'m, W: Write> Trace<'m, W> {
    /// Starts a trace of a run of `model`. It buffers `out` itself.
    pub fn new(mut out: W, model: &'m Model, filter: TraceFilter) -> io::Result<Self> {
        if may_go_beyond_ascii(model) {
            out.write_all(BYTE_ORDER_MARK.as_bytes())?;
        }
        let mut writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
        writer.write_record(COLUMNS)?;
        Ok(Self { model, filter, writer, field: String::new(), rows: 0, error: None })
    }

    /// Flushes the file, and returns how many requests it holds.
    pub fn finish(mut self) -> io::Result<u64> {
        self.error.map_or_else(|| self.writer.flush(), Err).map(|()| self.rows)
    }

    fn number(&mut self, number: Option<impl std::fmt::Display>) -> csv::Result<()> {
        self.field.clear();
        if let Some(number) = number {
            let _ = write!(self.field, "{number}");
        }
        self.writer.write_field(&self.field)
    }

    fn text(&mut self, text: &str) -> csv::Result<()> {
        self.writer.write_field(escape_formula(text).as_bytes())
    }

    fn limit(&mut self, limit: Option<LimitId>) -> csv::Result<()> {
        let limit = limit.map(|limit| &self.model.service.limits[limit.index()]);
        self.text(&limit.map_or_else(String::new, |l| if l.level.is_empty() { l.name.clone() } else { l.path() }))
    }

    fn row(&mut self, request: &TracedRequest<'_>) -> csv::Result<()> {
        let model = self.model;
        for time in [Some(request.made), request.sent, request.answered] {
            self.number(time.map(Time::as_secs_f64))?;
        }
        self.text(&model.workloads[request.workload.index()].name)?;
        self.number(Some(request.action))?;
        for number in [request.step, request.part, request.attempt] {
            self.number(Some(number))?;
        }
        for number in [request.server, request.user, request.client, request.home] {
            self.number(number)?;
        }
        let device = request.device.map(|(kind, n)| format!("{} {n}", model.people.device_types[kind.index()]));
        self.text(&device.unwrap_or_default())?;
        self.text(model.people.projects.get(request.project.index()).map_or("", String::as_str))?;
        for text in [&model.service.calls[request.call.index()].name, request.store, request.key] {
            self.text(text)?;
        }
        self.number(Some(request.size.0))?;
        let (outcome, error, refused_by) = describe(request.verdict);
        self.text(outcome)?;
        self.text(error.map_or("", |error| &model.service.errors[error.index()].key))?;
        self.limit(refused_by)?;
        self.limit(request.waited_for)?;
        let fillers = model.people.projects.iter().zip(request.filled_by).filter(|(_, charges)| **charges > 0);
        self.text(&fillers.map(|(project, charges)| format!("{project}: {charges}")).collect::<Vec<_>>().join(", "))?;
        self.number(Some(request.counted))?;
        self.writer.write_record(None::<&[u8]>)
    }
}

/// The byte order mark comes before any row is seen, so it depends on the text that rows can hold.
fn may_go_beyond_ascii(model: &Model) -> bool {
    let logs_such_keys = |workload: &Workload| match &workload.trigger {
        Trigger::Replay(replay) => replay.log.has_keys_beyond_ascii(),
        _ => false,
    };
    let Model { service, people, workloads, stores, .. } = model;
    let keys = workloads.iter().flat_map(|workload| &workload.steps).map(|step| &step.key);
    let mut pieces = keys.chain(stores.iter().map(|store| &store.name)).flat_map(|template| &template.0);
    let mut names = (workloads.iter().map(|workload| &workload.name))
        .chain(service.calls.iter().map(|call| &call.name))
        .chain(service.errors.iter().map(|error| &error.key))
        .chain(service.limits.iter().flat_map(|limit| [&limit.level, &limit.name]))
        .chain(people.device_types.iter().chain(&people.projects));
    workloads.iter().any(logs_such_keys)
        || names.any(|name| !name.is_ascii())
        || pieces.any(|piece| matches!(piece, Piece::Text(text) if !text.is_ascii()))
}

fn describe(result: RequestResult) -> (&'static str, Option<ErrorId>, Option<LimitId>) {
    match result {
        RequestResult::Ok => ("ok", None, None),
        RequestResult::Cached => ("cached", None, None),
        RequestResult::Locked => ("locked", None, None),
        RequestResult::Dropped { limit, error } => ("dropped", Some(error), Some(limit)),
        RequestResult::Failed(error) => ("failed", Some(error), None),
        RequestResult::Abandoned => ("abandoned", None, None),
        RequestResult::Pending => ("pending", None, None),
    }
}

impl<W: Write> Observer for Trace<'_, W> {
    fn progress(&mut self, _now: Time, _so_far: &Outcome) -> ControlFlow<()> {
        if self.error.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn request(&mut self, request: &TracedRequest<'_>) {
        if self.error.is_none() && self.filter.keeps(request) {
            self.rows += 1;
            self.error = self.row(request).err().map(io::Error::from);
        }
    }
}
