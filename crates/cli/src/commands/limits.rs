//! `quotasim limits`.

use std::sync::Arc;

use quotasim_engine::Amount;
use quotasim_engine::model::{Dimension, Limit, Service, WhenFull};
use quotasim_report::{Cell, Status, Table, Unit};
use quotasim_scenario::{Assumption, Diagnostics, Document, Platform, PlatformFacts};

use crate::console;
use crate::ending::Ending;

const EXAMPLES: &str = "\
Examples:
  quotasim limits
  quotasim limits roblox --players 50000 --per-server 20
  quotasim limits my-api.yaml";

const USUAL_SERVER: u32 = 30;

/// List the platforms, or one platform's limits with their sources
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A built-in platform, a platform file or a scenario; without it, the built-in ones are listed
    platform: Option<String>,
    /// Calculate each allowance for this many concurrent players
    #[arg(long, visible_alias = "users", value_name = "N", default_value_t = 1000, requires = "platform")]
    players: u32,
    /// The number of players on one server [default: 30, or all of them if they are fewer]
    #[arg(long, value_name = "N", requires = "platform")]
    per_server: Option<u32>,
}

pub(crate) fn execute(args: &Args) -> Ending {
    let tables = match &args.platform {
        Some(name) => describe(name, &platform(name)?, args),
        None => vec![super::show::platforms().caption("`quotasim limits NAME` shows the limits of one platform.")],
    };
    let shown = tables.iter().filter(|table| !table.rows.is_empty()).map(|table| table.terminal(console::width()));
    console::print(&shown.collect::<Vec<_>>().join("\n\n"))?;
    Ok(Status::Neutral)
}

struct Described {
    service: Service,
    facts: Arc<PlatformFacts>,
    assumptions: Vec<Assumption>,
}

/// A platform, or the platform of a scenario. A file that is neither is reported as the kind with fewer errors.
fn platform(name: &str) -> Result<Described, Diagnostics> {
    let as_platform = match Platform::load(name, crate::disk::files()) {
        Ok(Platform { service, facts, assumptions, .. }) => return Ok(Described { service, facts, assumptions }),
        Err(errors) => errors,
    };
    match Document::read(name.as_ref(), crate::disk::files()).and_then(|document| document.compile(&[])) {
        Ok(own) => Ok(Described { service: own.model.service, facts: own.platform, assumptions: own.assumptions }),
        Err(errors) => Err(if errors.0.len() < as_platform.0.len() { errors } else { as_platform }),
    }
}

fn describe(name: &str, platform: &Described, args: &Args) -> Vec<Table> {
    let per_server = args.per_server.unwrap_or(args.players.min(USUAL_SERVER));
    let follows_players = platform.service.limits.iter().any(|limit| limit.quota.per_user > Amount::ZERO);
    let mut columns = vec!["Limit", "Counted per", "Allowance", "Formula", "When full", "Certainty", "Date", "Source"];
    columns.retain(|column| follows_players || *column != "Formula");
    let mut limits = Table::new(format!("Limits of {name}"), columns).caption(&platform.facts.description);
    if follows_players {
        let [all, on_server] = [args.players, per_server].map(|players| Unit::Count.format(players.into()));
        limits.title += &format!(", with {all} players and {on_server} on a server");
    }
    let mut sources = Table::new("Sources and notes", ["", "Text"]);
    for (limit, facts) in platform.service.limits.iter().zip(&platform.facts.limits) {
        let players = if limit.by.contains(&Dimension::Server) { per_server } else { args.players };
        let mut row: Vec<Cell> =
            vec![limit.path().into(), counters(limit).into(), Cell::Numeric(allowance(limit, players))];
        row.extend(follows_players.then(|| formula(limit)));
        let known = if facts.overridden { "set here" } else { facts.certainty.as_str() };
        row.extend([when_full(limit, platform).into(), known.into(), (&facts.date).into()]);
        let marks = [&facts.source, &facts.note].map(|text| footnote(text, &mut sources));
        row.push(marks.concat().into());
        limits.row(row);
    }
    vec![limits, sources, assumptions(platform)]
}

fn counters(limit: &Limit) -> String {
    let dimensions: Vec<&str> = limit.by.iter().map(|dimension| dimension.word()).collect();
    if dimensions.is_empty() { "(shared by all)".to_owned() } else { dimensions.join(", ") }
}

fn amount(limit: &Limit, amount: Amount) -> String {
    if limit.bytes_rounded_to.is_some() { Unit::Bytes } else { Unit::Count }.exact(amount.as_f64())
}

fn allowance(limit: &Limit, players: u32) -> String {
    let allowed = amount(limit, limit.quota.allowance(players));
    match limit.algorithm.has_period() {
        _ if limit.quota.base == Amount::UNLIMITED => "off".to_owned(),
        false => format!("{allowed} at once"),
        true => format!("{allowed} in {}", Unit::Seconds.format(limit.period.as_secs_f64())),
    }
}

fn formula(limit: &Limit) -> Cell {
    let [base, per_player] = [limit.quota.base, limit.quota.per_user].map(|part| amount(limit, part));
    if limit.quota.per_user == Amount::ZERO { Cell::Empty } else { format!("{base} + {per_player} per player").into() }
}

fn when_full(limit: &Limit, platform: &Described) -> String {
    match limit.when_full {
        WhenFull::Wait(queue) => {
            let queue = &platform.service.queues[queue.index()];
            format!("{} queue (holds {})", queue.name, queue.length)
        }
        WhenFull::SendBack | WhenFull::Pace => "waits".to_owned(),
        WhenFull::Refuse => "refuses".to_owned(),
    }
}

/// The mark of a text in the table of footnotes, to which it is added if it is new.
fn footnote(text: &str, footnotes: &mut Table) -> String {
    if text.is_empty() {
        return String::new();
    }
    let known = footnotes.rows.iter().position(|row| row[1] == text.into());
    let mark = format!("[{}]", known.unwrap_or(footnotes.rows.len()) + 1);
    if known.is_none() {
        footnotes.row([(&mark).into(), text.into()]);
    }
    mark
}

fn assumptions(platform: &Described) -> Table {
    let mut table = Table::new("Assumptions", ["Name", "Choice", "Alternatives", "What is not known"])
        .caption("A scenario picks an alternative with `assume`.");
    for assumption in &platform.assumptions {
        let others: Vec<&str> = assumption.alternatives().map(|choice| choice.name.as_str()).collect();
        let texts = [assumption.name(), &assumption.choice().name, &others.join(", "), &assumption.unknown.description];
        table.row(texts.map(Cell::from));
    }
    table
}
