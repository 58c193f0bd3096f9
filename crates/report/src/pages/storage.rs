//! The page of `storage`.

use quotasim_planner::storage::{Day, Projection, StorageFigures};

use super::parts::{self, counted};
use crate::chart::{Axis, Colour, Mark, Series, Style, Xy};
use crate::{Cell, Chart, Csv, DataFile, Figure, Page, Step, Table, Unit};

pub fn storage(projection: &Projection) -> Page {
    let figures = &projection.storage;
    let day = |day: u32| format!("day {}", Unit::Count.format(day.into()));
    let runs_out_in_view = figures.runs_out && figures.days_left <= figures.days;
    let verdict = match (figures.runs_out, runs_out_in_view) {
        (_, true) if figures.days_left == 0 => "Storage is already over its allowance on day 0.".to_owned(),
        (_, true) => format!("Storage runs out on {}.", day(figures.days_left)),
        (true, _) => format!(
            "Storage is enough for the {} projected. At the same rates it runs out on {}.",
            counted(figures.days.into(), "day"),
            day(figures.days_left)
        ),
        _ => "At these rates, storage does not run out in a hundred years.".to_owned(),
    };
    let (stored, allowed) = (Unit::Bytes.format(figures.stored_bytes), Unit::Bytes.format(figures.allowed_bytes));
    let mut csv = Csv::new(["day", "lifetime_users", "stored_bytes", "allowed_bytes", "use", "active_users"]);
    let active = |day: &Day| day.active_users.map(|users| Cell::Number(users, Unit::Count));
    projection.days.iter().for_each(|day| csv.row(cells(day).into_iter().chain([active(day).unwrap_or(Cell::Empty)])));
    let has_retention = projection.days.iter().any(|day| day.active_users.is_some());
    let mut table = Table::new(
        "Over time",
        ["Day", "Lifetime users", "Stored", "Allowed", "Use"]
            .into_iter()
            .chain(has_retention.then_some("Daily active users")),
    );
    let every = (figures.days / 10).max(1);
    let is_shown = |day: &&Day| day.day.is_multiple_of(every) || [figures.days, figures.days_left].contains(&day.day);
    projection.days.iter().filter(is_shown).for_each(|day| table.row(cells(day).into_iter().chain(active(day))));
    Page {
        kind: "storage",
        title: projection.name.clone(),
        about: vec![format!("{} projected", counted(figures.days.into(), "day"))],
        status: projection.passed.into(),
        verdict,
 has_warning: runs_out_in_view,
 steps: Vec::from_iter(runs_out_in_view.then(|| Step { text: shortfall(figures), ..Step::default() })),
 figures: vec![
            Figure::new(format!("Stored on {}", day(figures.days)), stored, format!("of {allowed} allowed")),
            Figure::new("Peak use", Unit::Share.format(figures.peak_use), "of the allowance"),
        ],
        notes: Vec::from_iter((projection.grows_for_all && figures.runs_out).then(|| {
"This assumes that every user who ever came plays every day. Add `retention: {1d: 30%, 7d: 10%, 30d: 4%}` with your own figures, so that only active users' data grows.".to_owned() })),
thresholds: projection.thresholds.iter().map(parts::check).collect(),
        charts: vec![chart(projection, runs_out_in_view)],
        tables: vec![table],
        files: vec![DataFile::json("storage.json", projection), csv.finish("storage.csv")],
        ..Page::default()
    }
}

fn shortfall(figures: &StorageFigures) -> String {
    format!(
        "To last the {}, store {} less, or delete old data. `storage.size` and `storage.daily_growth` are the settings to try.",
        counted(figures.days.into(), "day"),
        Unit::Share.format(1.0 - 1.0 / figures.peak_use)
    )
}

fn cells(day: &Day) -> [Cell; 5] {
    [
        Cell::Number(day.day.into(), Unit::Count),
        Cell::Number(day.lifetime_users, Unit::Count),
        Cell::Number(day.stored_bytes, Unit::Bytes),
        Cell::Number(day.allowed_bytes, Unit::Bytes),
        Cell::Number(day.stored_bytes / day.allowed_bytes, Unit::Share),
    ]
}

fn chart(projection: &Projection, runs_out: bool) -> Chart {
    const POINTS: usize = 400;
    let days = projection.days.iter().step_by(projection.days.len().div_ceil(POINTS).max(1));
    let line = |name, style, colour, bytes: fn(&Day) -> f64| {
        Series::new(name, style, colour, days.clone().map(|day| (f64::from(day.day), bytes(day))))
    };
    let series = vec![
        line("Stored", Style::Line, Colour::Plain, |day| day.stored_bytes),
        line("Allowed", Style::Dashed, Colour::Ink, |day| day.allowed_bytes),
    ];
    let mut plot = Xy::new(Axis::linear("Day", Unit::Count), Axis::linear("Compressed size", Unit::Bytes), series);
    let at = projection.storage.days_left;
    plot.marks.extend(runs_out.then(|| Mark { label: format!("runs out on day {at}"), at: at.into(), until: None }));
    Chart::new("storage", "Stored data against the allowance", plot)
}
