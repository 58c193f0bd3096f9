//! A burst on the worst server, second by second.

use quotasim_planner::timeline::{ServerSecond, ServerTimeline};

use super::charts::time_axis;
use crate::chart::{Axis, Colour, Plot, Rule, Series, Style, Xy};
use crate::pages::parts::counted;
use crate::{Chart, Unit};

pub(super) fn chart(server: &ServerTimeline) -> Chart {
    let end = server.seconds.last().map(|last| (last.at + 1.0, f64::NAN));
    let series = |name: &str, style, colour, value: fn(&ServerSecond) -> Option<f64>| {
        let points = server.seconds.iter().map(|second| (second.at, value(second).unwrap_or(f64::NAN)));
        Series::new(name, style, colour, points.chain(end))
    };
    let plot = |label: &str, series| Xy::new(time_axis(), Axis::linear(label, Unit::Count), series);
    let area = |label, value| plot(label, vec![series("", Style::Area, Colour::Plain, value)]);
    let requests = vec![
        series("sent at once", Style::StackedArea, Colour::Plain, |second| Some(second.at_once.into())),
        series("made to wait", Style::StackedArea, Colour::Muted, |second| Some(second.delayed.into())),
        series("dropped", Style::StackedArea, Colour::Fail, |second| Some(second.dropped.into())),
    ];
    let queue = server.queue_length.map(|length| Xy {
        rules: vec![Rule::new(format!("full at {length}"), length.into())],
        ..area("Requests waiting", |second| Some(second.state?.waiting.into()))
    });
    let panels = [
        ("Users", Some(area("Users on the server", |second| Some(second.state?.users.into())))),
        ("Requests", Some(plot("Requests a second", requests))),
        ("Budget", Some(area("Requests left in the budget", |second| Some(second.state?.budget as f64)))),
        ("Queue", queue),
    ];
    let panels = panels.into_iter().filter_map(|(title, plot)| Some((title.to_owned(), plot?.into())));
    let sum = |count: fn(&ServerSecond) -> u32| server.seconds.iter().map(|second| f64::from(count(second))).sum();
    let (dropped, delayed) = (counted(sum(|it| it.dropped), "request"), Unit::Count.format(sum(|it| it.delayed)));
    let [from, until] = server.among.map(|at| Unit::Clock.format(at));
    let title = format!("The worst server, second by second: {}", server.limit);
    Chart::new("worst-server", title, Plot::Separate(panels.collect())).caption(format!(
        "Server {} fares worst between {from} and {until}: it drops {dropped} and makes {delayed} wait. \
         The users, the budget and the queue are read as each second begins, in the first replication.",
        server.server
    ))
}
