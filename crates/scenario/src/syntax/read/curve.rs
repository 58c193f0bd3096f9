//! Values over time, as in `{0d: 100%, 7d: 10%}`.

use quotasim_engine::Span;

use super::{At, Named, NumberType, Read, Schema, Sink};
use crate::bounds;
use crate::syntax::yaml::Node;

/// At least one point, at strictly rising times.
#[derive(Clone, Debug)]
pub(crate) struct Curve<T, const MOST: usize = { bounds::ENTRIES }>(pub(crate) Vec<(Span, At<T>)>);

impl<T: Read + Clone, const MOST: usize> Read for Curve<T, MOST> {
    fn read(node: &Node, sink: &mut Sink) -> Option<Self> {
        if node.entries().is_empty() {
            return sink.mismatch(node, "a map from times to values, as in `{1d: ..., 7d: ...}`");
        }
        let (errors_before, mut points) = (sink.error_count, Vec::<(Span, At<T>)>::new());
        for (time, value) in Named::<At<T>, MOST>::read(node, sink)?.iter() {
            match Span::read(&Node::text(time, &time.at), sink) {
                Some(when) if points.last().is_some_and(|(last, _)| when <= *last) => {
                    let error = time.at.error(format!("`{}` is not later than the point before it", time.value));
                    sink.report(error.help("list the points in order of time"));
                }
                when => points.extend(when.map(|when| (when, value.clone()))),
            }
        }
        if points.is_empty() && sink.error_count == errors_before {
            return sink.fail(node.at.error("this curve has no points"));
        }
        (sink.error_count == errors_before).then_some(Self(points))
    }

    fn schema() -> Schema {
        Named::<At<T>, MOST>::schema()
    }

    fn number_at(path: &[&str]) -> Option<NumberType> {
        Named::<At<T>, MOST>::number_at(path)
    }
}
