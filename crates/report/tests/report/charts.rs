//! Charts show their data truly, whatever it is.

use quotasim_report::chart::{Axis, Bar, Bars, Colour, Heat, Plot, Rule, Series, Style, Xy};
use quotasim_report::{Chart, Status, Unit};
use resvg::usvg::roxmltree::{Document, Node};

use crate::samples::{line, page_of, text, written};

/// The wide SVG of a plot.
fn svg(plot: impl Into<Plot>) -> String {
    let files = written(&page_of(vec![Chart::new("chart", "Chart", plot)]));
    let html = text(&files, "report.html");
    html[html.find("<svg").expect("a chart")..html.find("</svg>").expect("its end") + 6].to_owned()
}

fn number(node: Node<'_, '_>, attribute: &str) -> f64 {
    node.attribute(attribute).and_then(|text| text.parse().ok()).expect("a number")
}

fn labelled<'a>(svg: &'a Document<'_>, label: &str) -> Node<'a, 'a> {
    let is_it = |node: &Node<'_, '_>| node.has_tag_name("text") && node.text().map(str::trim) == Some(label);
    svg.descendants().find(is_it).unwrap_or_else(|| panic!("no label {label}"))
}

/// A pixel, in the SVG's units.
const PIXEL: f64 = 8.0;

#[test]
fn a_point_lies_at_the_ticks_of_its_values() {
    let svg = svg(Xy { x: Axis::log("x", Unit::Count), ..line([(1.0, 0.0), (100.0, 40.0), (10_000.0, 60.0)]) });
    let svg = Document::parse(&svg).unwrap();
    let dots: Vec<_> = svg.descendants().filter(|node| node.has_tag_name("circle")).collect();
    assert!((number(dots[1], "cx") - number(dots[0], "cx").midpoint(number(dots[2], "cx"))).abs() < PIXEL);
    assert!((number(dots[1], "cx") - number(labelled(&svg, "100"), "x")).abs() < PIXEL);
    assert!((number(dots[1], "cy") - number(labelled(&svg, "40"), "y")).abs() < 2.0 * PIXEL);
}

#[test]
fn a_stack_is_as_high_as_its_sum() {
    let series = [10.0, 30.0].map(|y| Series::new("", Style::StackedBars, Colour::Nth(y as usize / 10), [(1.0, y)]));
    let svg = svg(Xy { series: series.into(), ..line([]) });
    let svg = Document::parse(&svg).unwrap();
    let tops: Vec<f64> =
        svg.descendants().filter(|node| node.has_tag_name("rect")).map(|bar| number(bar, "y")).collect();
    for (top, tick) in tops.iter().zip(["40", "10"]) {
        assert!((top - number(labelled(&svg, tick), "y")).abs() < 2.0 * PIXEL);
    }
    assert_eq!(tops.len(), 2);
}

#[test]
fn time_is_ticked_on_the_clock() {
    let svg = svg(Xy { x: Axis::linear("x", Unit::Clock), ..line([(0.0, 1.0), (7200.0, 1.0)]) });
    let svg = Document::parse(&svg).unwrap();
    assert!(number(labelled(&svg, "30m"), "x") < number(labelled(&svg, "1h 30m"), "x"));
}

#[test]
fn the_edge_runs_between_the_cells_that_pass_and_fail() {
    let names = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
    let cells = vec![(0.0, Status::Pass), (0.01, Status::Pass), (0.5, Status::Fail)];
    let svg = svg(Plot::Heat(Heat { columns: names(&["a", "b", "c"]), rows: names(&["r"]), cells, ..Heat::default() }));
    let svg = Document::parse(&svg).unwrap();
    let edge = svg.descendants().rfind(|node| node.has_tag_name("polyline")).unwrap();
    let x: f64 = edge.attribute("points").unwrap().split(',').next().unwrap().parse().unwrap();
    assert!((x - number(labelled(&svg, "b"), "x").midpoint(number(labelled(&svg, "c"), "x"))).abs() < PIXEL);
}

#[test]
fn a_chart_with_nothing_to_show_says_so() {
    for plot in [
        line([]).into(),
        line([(1.0, f64::NAN)]).into(),
        Bars::default().into(),
        Plot::Heat(Heat::default()),
        Plot::Multiples(Vec::new()),
    ] {
        assert!(svg(plot).contains("Nothing to show."));
    }
}

#[test]
fn any_numbers_are_drawn_within_the_picture() {
    let extremes = [0.0, -3.0, 1e-300, 1e-12, 1.0 + 1e-12, 1.0, 1e25, f64::MAX, f64::INFINITY, f64::NAN];
    let units = [Unit::Count, Unit::Share, Unit::Seconds, Unit::Clock, Unit::Bytes, Unit::PerSecond];
    let mut panels: Vec<(String, Plot)> = Vec::new();
    for (index, (a, b)) in extremes.iter().flat_map(|a| extremes.map(|b| (*a, b))).enumerate() {
        let unit = units[index % units.len()];
        let axis = if index % 7 < 3 { Axis::log("", unit) } else { Axis::linear("", unit) };
        let rules = vec![Rule { label: String::new(), at: b }];
        let plot = match index % 4 {
            0 => Bars {
                axis,
                bars: vec![Bar { label: String::new(), value: a, range: None, colour: Colour::Ink }],
                rules,
            }
            .into(),
            1 => {
                let cells = vec![(a, Status::Pass), (b, Status::Fail)];
                Plot::Heat(Heat {
                    columns: vec![String::new(); 2],
                    rows: vec![String::new()],
                    unit,
                    cells,
                    ..Heat::default()
                })
            }
            _ => Xy { x: axis.clone(), y: axis, rules, ..line([(a, b), (b, a)]) }.into(),
        };
        panels.push((String::new(), plot));
    }
    let svg = svg(Plot::Separate(panels));
    let svg = Document::parse(&svg).unwrap();
    let width: f64 = svg.root_element().attribute("viewBox").unwrap().split(' ').nth(2).unwrap().parse().unwrap();
    for dot in svg.descendants().filter(|node| node.has_tag_name("circle")) {
        assert!(number(dot, "cx") > 0.0 && number(dot, "cx") < width * PIXEL && number(dot, "cy") > 0.0);
    }
}

#[test]
fn no_category_loses_its_label_on_a_phone() {
    let names: Vec<String> = ('a'..='t').map(|letter| format!("Library{letter}")).collect();
    let xy = Xy { x: Axis::categories("x", names.clone()), ..line((0..20).map(|x| (f64::from(x), 1.0))) };
    let cells = vec![(0.0, Status::Pass); 400];
    let heat = Heat { columns: names.clone(), rows: names.clone(), cells, ..Heat::default() };
    for (plot, times) in [(xy.into(), 1), (Plot::Heat(heat), 2)] {
        let html = page_of(vec![Chart::new("chart", "Chart", plot)]).html(&[]);
        let narrow = html.split_once("<svg class=\"narrow\"").unwrap().1.split_once("</svg>").unwrap().0;
        assert!(names.iter().all(|name| narrow.matches(name).count() == times), "{narrow}");
    }
}
