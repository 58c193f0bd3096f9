//! The settings of a sweep that are safe together: a block of points of which every one passes.

use quotasim_planner::sweep::Axis;
use quotasim_planner::{Summary, Sweep};

use crate::pages::parts::joined;

/// Blocks are grown from at most this many of the safe points.
const MOST_SEEDS: usize = 32;

/// For each axis, some positions of its values. On an axis of numbers they are neighbours, in rising order.
type Block = Vec<Vec<usize>>;

/// Whether the thresholds hold. Without thresholds, whether no request is dropped.
pub(super) fn is_safe(result: &Summary) -> bool {
    result.passed.unwrap_or(!result.total.dropped.any())
}

/// An axis's positions, in rising order if its values are numbers.
pub(super) fn in_order(axis: &Axis) -> Vec<usize> {
    let mut order: Vec<usize> = (0..axis.values.len()).collect();
    if let Some(numbers) = &axis.numbers {
        order.sort_by(|a, b| numbers[*a].total_cmp(&numbers[*b]));
    }
    order
}

/// Up to so many large safe blocks in words, each with a point that the earlier ones lack; and how many safe points
/// none of them has. The sweep must have all its points.
pub(super) fn ranges(sweep: &Sweep, most: usize) -> (Vec<String>, usize) {
    let safe = sweep.points.iter().filter(|point| is_safe(&point.result));
    let mut left: Vec<Vec<usize>> = safe.map(|point| sweep.position(point)).collect();
    let holds = |block: &Block, point: &[usize]| block.iter().zip(point).all(|(positions, at)| positions.contains(at));
    let mut ranges = Vec::new();
    while ranges.len() < most && !left.is_empty() {
        let seeds = left.iter().step_by(left.len().div_ceil(MOST_SEEDS));
        let mut blocks: Vec<Block> =
            seeds.flat_map(|seed| (0..sweep.axes.len()).map(|first| grow(sweep, seed, first))).collect();
        blocks.sort();
        blocks.dedup();
        let gain = |block: &Block| left.iter().filter(|point| holds(block, point)).count();
        let Some(block) = blocks.into_iter().max_by_key(gain) else { break };
        left.retain(|point| !holds(&block, point));
        ranges.push(words(sweep, &block));
    }
    (ranges, left.len())
}

/// Widens a point along each axis in turn, beginning with the `first`, as far as all stays safe.
fn grow(sweep: &Sweep, seed: &[usize], first: usize) -> Block {
    let mut block: Block = seed.iter().map(|position| vec![*position]).collect();
    for index in (first..seed.len()).chain(0..first) {
        let (axis, order) = (&sweep.axes[index], in_order(&sweep.axes[index]));
        let is_safe_at = |position: &usize| {
            let mut slice = block.clone();
            slice[index] = vec![*position];
            indices(sweep, &slice).into_iter().all(|point| is_safe(&sweep.points[point].result))
        };
        block[index] = match axis.numbers {
            Some(_) => {
                order.split(|at| !is_safe_at(at)).find(|run| run.contains(&seed[index])).unwrap_or_default().to_vec()
            }
            None => order.into_iter().filter(is_safe_at).collect(),
        };
    }
    block
}

fn indices(sweep: &Sweep, block: &Block) -> Vec<usize> {
    sweep.axes.iter().zip(block).fold(vec![0], |indices, (axis, positions)| {
        indices.iter().flat_map(|index| positions.iter().map(move |at| index * axis.values.len() + at)).collect()
    })
}

fn words(sweep: &Sweep, block: &Block) -> String {
    let part = |(axis, positions): (&Axis, &Vec<usize>)| {
        let (path, value) = (&axis.path, |position: &usize| super::value_name(axis, *position));
        match &positions[..] {
            [only] => format!("`{path}` at {}", value(only)),
            [low, .., high] if axis.numbers.is_some() => format!("`{path}` from {} to {}", value(low), value(high)),
            all if all.len() == axis.values.len() => format!("any `{path}`"),
            some => format!("`{path}` at {}", some.iter().map(value).collect::<Vec<_>>().join(" or ")),
        }
    };
    joined(sweep.axes.iter().zip(block).filter(|(axis, _)| axis.values.len() > 1).map(part).collect())
}
