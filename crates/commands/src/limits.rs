//! A platform's limits as tables, with their sources.

use std::sync::Arc;

use quotasim_engine::Amount;
use quotasim_engine::model::{Dimension, Limit, Service, WhenFull};
use quotasim_report::{Cell, Table, Unit};
use quotasim_scenario::{Assumption, Platform, PlatformFacts, Scenario};

pub const USUAL_PLAYERS: u32 = 1000;
const USUAL_SERVER: u32 = 30;

/// A platform, alone or as a scenario changes it.
#[derive(Debug)]
pub struct Described {
    service: Service,
    facts: Arc<PlatformFacts>,
    assumptions: Vec<Assumption>,
}

impl From<Platform> for Described {
    fn from(Platform { service, facts, assumptions, .. }: Platform) -> Self {
        Self { service, facts, assumptions }
    }
}

impl From<Scenario> for Described {
    fn from(own: Scenario) -> Self {
        Self { service: own.model.service, facts: own.platform, assumptions: own.assumptions }
    }
}

impl Described {
    /// The limits with so many concurrent `players`, their sources, and the assumptions.
    pub fn tables(&self, name: &str, players: u32, per_server: Option<u32>) -> Vec<Table> {
        let per_server = per_server.unwrap_or(players.min(USUAL_SERVER));
        let follows_players = self.service.limits.iter().any(|limit| limit.quota.per_user > Amount::ZERO);
        let mut columns =
            vec!["Limit", "Counted per", "Allowance", "Formula", "When full", "Certainty", "Date", "Source"];
        columns.retain(|column| follows_players || *column != "Formula");
        let mut limits = Table::new(format!("Limits of {name}"), columns).caption(&self.facts.description);
        if follows_players {
            let [all, on_server] = [players, per_server].map(|players| Unit::Count.format(players.into()));
            limits.title += &format!(", with {all} players and {on_server} on a server");
        }
        let mut sources = Table::new("Sources and notes", ["", "Text"]);
        for (limit, facts) in self.service.limits.iter().zip(&self.facts.limits) {
            let servers = players.div_ceil(per_server.max(1));
            let players = if limit.by.contains(&Dimension::Server) { per_server } else { players };
            let mut row: Vec<Cell> = vec![
                limit.path().into(),
                counters(limit).into(),
                Cell::Numeric(allowance(limit, players, servers, self.service.unit_of(limit))),
            ];
            row.extend(follows_players.then(|| formula(limit)));
            let known = if facts.overridden { "set here" } else { facts.certainty.as_str() };
            row.extend([when_full(limit, self).into(), known.into(), (&facts.date).into()]);
            let marks = [&facts.source, &facts.note].map(|text| footnote(text, &mut sources));
            row.push(marks.concat().into());
            limits.row(row);
        }
        vec![limits, sources, assumptions(self)]
    }
}

fn counters(limit: &Limit) -> String {
    let dimensions: Vec<&str> = limit.by.iter().map(|dimension| dimension.word()).collect();
    if dimensions.is_empty() { "(shared by all)".to_owned() } else { dimensions.join(", ") }
}

fn amount(limit: &Limit, amount: Amount) -> String {
    if limit.counts.is_bytes() {
        Unit::Bytes.with_figures(amount.as_f64(), 4)
    } else {
        Unit::Count.exact(amount.as_f64())
    }
}

fn allowance(limit: &Limit, players: u32, servers: u32, unit: Option<&str>) -> String {
    let allowed = amount(limit, limit.quota.with_servers(servers).allowance(players))
        + &unit.map(|unit| format!(" {unit}")).unwrap_or_default();
    match limit.algorithm.has_period() {
        _ if limit.quota.base == Amount::UNLIMITED => "off".to_owned(),
        false => format!("{allowed} at once"),
        true => format!("{allowed} in {}", Unit::Seconds.format(limit.period.as_secs_f64())),
    }
}

fn formula(limit: &Limit) -> Cell {
    let parts = [(limit.quota.per_user, "player"), (limit.quota.per_server, "server")]
        .into_iter()
        .filter(|part| part.0 > Amount::ZERO);
    let parts: String = parts.map(|(each, of)| format!(" + {} per {of}", amount(limit, each))).collect();
    if parts.is_empty() { Cell::Empty } else { (amount(limit, limit.quota.base) + &parts).into() }
}

fn when_full(limit: &Limit, platform: &Described) -> String {
    match limit.when_full {
        WhenFull::Wait(queue) => {
            let queue = &platform.service.queues[queue.index()];
            format!("{} queue (holds {})", queue.name, queue.length)
        }
        WhenFull::SendBack | WhenFull::Pace | WhenFull::Pool { .. } => "waits".to_owned(),
        WhenFull::Refuse => limit
            .ban
            .map_or("refuses".to_owned(), |ban| format!("bans for {}", Unit::Seconds.format(ban.as_secs_f64()))),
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
