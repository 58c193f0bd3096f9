//! Pages to test with.

use std::collections::BTreeMap;

use quotasim_report::chart::{Axis, Bar, Bars, Colour, Heat, Mark, Plot, Rule, Series, Style, Xy};
use quotasim_report::{
    Answer, Assumption, Cell, Chart, Check, Csv, Figure, Fonts, Listing, Page, Source, Status, Step, Table, Term, Unit,
    junit, markdown,
};

/// A report's files by name.
pub(crate) type Files = BTreeMap<String, Vec<u8>>;

/// The page in every format.
pub(crate) fn written(page: &Page) -> Files {
    let charts = page.pngs(&Fonts::default());
    let data = page.files.iter().chain(&charts);
    let mut files: Files = data.map(|file| (file.name.clone(), file.bytes.clone())).collect();
    let texts = [("report.html", page.html(&[])), ("summary.md", markdown(page)), ("junit.xml", junit(page))];
    files.extend(texts.map(|(name, text)| (name.to_owned(), text.into_bytes())));
    files
}

pub(crate) fn text<'a>(files: &'a Files, name: &str) -> &'a str {
    str::from_utf8(&files[name]).expect("the file is text")
}

pub(crate) fn page_of(charts: Vec<Chart>) -> Page {
    Page { kind: "run", title: "Sample".into(), verdict: "It is so.".into(), charts, ..Page::default() }
}

pub(crate) fn line(points: impl IntoIterator<Item = (f64, f64)>) -> Xy {
    let series = Series::new("line", Style::Line, Colour::Nth(0), points);
    Xy::new(Axis::linear("x", Unit::Count), Axis::linear("y", Unit::Count), vec![series])
}

/// A page with `name` wherever users' text can go.
pub(crate) fn page_named(name: &str) -> Page {
    let name = || name.to_owned();
    let rules = vec![Rule { label: name(), at: 1.0 }];
    let xy = Xy {
        x: Axis::categories(name(), vec![name(), name()]),
        y: Axis::linear(name(), Unit::Count),
        series: vec![Series::new(name(), Style::StackedBars, Colour::Nth(0), [(0.0, 1.0), (1.0, 2.0)])],
        rules: rules.clone(),
        marks: vec![Mark { label: name(), at: 0.0, until: None }],
    };
    let bar = Bar { label: name(), value: 2.0, range: None, colour: Colour::Fail };
    let bars = Bars { axis: Axis::linear(name(), Unit::Share), bars: vec![bar], rules };
    let heat = Heat {
        x_label: name(),
        columns: vec![name(), name()],
        y_label: name(),
        rows: vec![name()],
        unit: Unit::Share,
        cells: vec![(0.0, Status::Pass), (0.5, Status::Fail)],
    };
    let panels = [xy.into(), bars.into(), Plot::Heat(heat), Plot::Empty(name())].map(|plot| (name(), plot));
    let mut table = Table::new(name(), [name(), name()]).caption(name());
    table.row([name().into(), Cell::Number(1.0, Unit::Count)]);
    let mut csv = Csv::new([name()]);
    csv.row([name().into()]);
    Page {
        kind: "run",
        title: name(),
        about: vec![name()],
        status: Status::Fail,
        verdict: name(),
        findings: vec![format!("In `{}`.", name())],
        figures: vec![Figure::new(name(), name(), name())],
        notes: vec![name()],
        thresholds: vec![Check { threshold: name(), measured: name(), passed: false }],
        charts: vec![Chart::new(name(), name(), Plot::Multiples(panels.into())).caption(name())],
        tables: vec![table],
        listings: vec![Listing::new(name(), name())],
        assumptions: vec![Assumption { name: name(), choice: name(), meaning: name() }],
        has_warning: false,
        answers: vec![Answer { question: "Why", text: format!("In `{}`.", name()) }],
        steps: vec![Step { code: vec![name()], ..Step::new(name(), "run", [&name()]) }],
        terms: vec![Term { name: name(), meaning: name(), is_error: true }],
        source: Source {
            command: name(),
            subject: name(),
            scenarios: vec![Listing::new(name(), name())],
            not_included: vec![name()],
        },
        files: vec![csv.finish("names.csv")],
    }
}
