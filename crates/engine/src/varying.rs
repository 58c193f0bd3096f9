//! Durations and sizes that differ from one draw to the next.

use std::f64::consts::SQRT_2;

use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};
use statrs::function::erf::{erfc, erfc_inv};

use crate::units::Quantity;

/// The standard normal distribution's 95th percentile.
const Z95: f64 = 1.644_853_626_951_472_2;

/// A duration or a size, fixed or drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Varying<T> {
    /// Takes nothing from a random stream.
    Fixed(T),
    /// The lower end comes first.
    Uniform(T, T),
    /// Exponential with this mean.
    Exponential(T),
    /// Lognormal; see [`Varying::lognormal`].
    Lognormal {
        median: T,
        /// The standard deviation of the logarithm.
        sigma: f64,
    },
    /// See [`Varying::bounded`].
    Bounded { draws: Distribution<T>, min: T, max: Option<T> },
}

/// The kinds of [`Varying`] that can be bounded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution<T> {
    Uniform(T, T),
    Exponential(T),
    Lognormal { median: T, sigma: f64 },
}

impl<T> Distribution<T> {
    pub fn unbounded(self) -> Varying<T> {
        match self {
            Self::Uniform(low, high) => Varying::Uniform(low, high),
            Self::Exponential(mean) => Varying::Exponential(mean),
            Self::Lognormal { median, sigma } => Varying::Lognormal { median, sigma },
        }
    }
}

impl<T: Quantity> Varying<T> {
    /// The lognormal with this median, which must be above zero, and this 95th percentile.
    pub fn lognormal(median: T, p95: T) -> Self {
        Self::Lognormal { median, sigma: libm::log(p95.to_f64() / median.to_f64()) / Z95 }
    }

    /// The same draws, of which those outside the bounds are moved to the nearer bound.
    pub fn bounded(self, min: T, max: Option<T>) -> Self {
        let draws = match self {
            Self::Fixed(value) => return Self::Fixed(clamp(value, min, max)),
            Self::Uniform(low, high) => Distribution::Uniform(low, high),
            Self::Exponential(mean) => Distribution::Exponential(mean),
            Self::Lognormal { median, sigma } => Distribution::Lognormal { median, sigma },
            Self::Bounded { draws, .. } => draws,
        };
        Self::Bounded { draws, min, max }
    }

    /// The same distribution of another quantity, which is in proportion to this one.
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Varying<U> {
        match self {
            Self::Fixed(value) => Varying::Fixed(convert(value)),
            Self::Uniform(low, high) => Varying::Uniform(convert(low), convert(high)),
            Self::Exponential(mean) => Varying::Exponential(convert(mean)),
            Self::Lognormal { median, sigma } => Varying::Lognormal { median: convert(median), sigma },
            Self::Bounded { draws, min, max } => {
                let draws = match draws {
                    Distribution::Uniform(low, high) => Distribution::Uniform(convert(low), convert(high)),
                    Distribution::Exponential(mean) => Distribution::Exponential(convert(mean)),
                    Distribution::Lognormal { median, sigma } => {
                        Distribution::Lognormal { median: convert(median), sigma }
                    }
                };
                Varying::Bounded { draws, min: convert(min), max: max.map(convert) }
            }
        }
    }

    pub fn mean(&self) -> T {
        match *self {
            Self::Fixed(value) | Self::Exponential(value) => value,
            Self::Uniform(low, high) => T::from_f64((low.to_f64() + high.to_f64()) / 2.0),
            Self::Lognormal { median, sigma } => T::from_f64(median.to_f64() * libm::exp(sigma * sigma / 2.0)),
            Self::Bounded { .. } => T::from_f64(self.mean_up_to(f64::INFINITY)),
        }
    }

    /// The mean of the draws if each is cut down to `cap`, in the base unit.
    pub(crate) fn mean_up_to(&self, cap: f64) -> f64 {
        match *self {
            Self::Fixed(value) | Self::Lognormal { median: value, sigma: 0.0 } => value.to_f64().min(cap),
            Self::Bounded { draws, min, max } => {
                let (draws, min, max) =
                    (draws.unbounded(), min.to_f64().min(cap), max.map_or(cap, |max| max.to_f64().min(cap)));
                min + draws.mean_up_to(max) - draws.mean_up_to(min)
            }
            _ if cap == 0.0 || cap == f64::INFINITY => self.mean().to_f64().min(cap),
            Self::Uniform(low, high) => {
                let (low, high) = (low.to_f64(), high.to_f64());
                if cap <= low || cap >= high {
                    cap.min((low + high) / 2.0)
                } else {
                    cap - (cap - low).powi(2) / (2.0 * (high - low))
                }
            }
            Self::Exponential(mean) => -mean.to_f64() * libm::expm1(-cap / mean.to_f64()),
            Self::Lognormal { median, sigma } => {
                let (score, above) =
                    (libm::log(cap / median.to_f64()) / sigma, |score: f64| erfc(score / SQRT_2) / 2.0);
                median.to_f64() * libm::exp(sigma * sigma / 2.0) * above(sigma - score) + cap * above(score)
            }
        }
    }

    /// The value that a `share` of all draws fall below, for a share strictly between 0 and 1.
    pub fn quantile(&self, share: f64) -> T {
        match *self {
            Self::Fixed(value) => value,
            Self::Uniform(low, high) => T::from_f64(low.to_f64() + share * (high.to_f64() - low.to_f64())),
            Self::Exponential(mean) => T::from_f64(-mean.to_f64() * libm::log1p(-share)),
            Self::Lognormal { median, sigma } => lognormal(median, sigma, -SQRT_2 * erfc_inv(2.0 * share)),
            Self::Bounded { draws, min, max } => clamp(draws.unbounded().quantile(share), min, max),
        }
    }

    #[inline(always)]
    pub fn draw(&self, rng: &mut impl Rng) -> T {
        match *self {
            Self::Fixed(value) => value,
            Self::Uniform(..) => self.quantile(rng.random()),
            Self::Exponential(mean) => T::from_f64(mean.to_f64() * rng.sample::<f64, _>(Exp1)),
            Self::Lognormal { median, sigma } => lognormal(median, sigma, rng.sample(StandardNormal)),
            Self::Bounded { draws, min, max } => draw_bounded(draws, min, max, rng),
        }
    }

    /// Fills an array with the values that `draw` would give in turn.
    pub(crate) fn fill<const N: usize>(&self, values: &mut [T; N], rng: &mut impl Rng) {
        match *self {
            Self::Lognormal { median, sigma } => {
                let normals: [f64; N] = std::array::from_fn(|_| rng.sample(StandardNormal));
                *values = normals.map(|normal| lognormal(median, sigma, normal));
            }
            _ => values.fill_with(|| self.draw(rng)),
        }
    }

    /// The whole length of a session that is under way at a given instant: a longer session is more likely to be.
    pub(crate) fn draw_length_biased(&self, rng: &mut impl Rng) -> T {
        match *self {
            Self::Fixed(value) => value,
            Self::Uniform(low, high) => {
                let (low, high) = (low.to_f64().powi(2), high.to_f64().powi(2));
                T::from_f64((low + rng.random::<f64>() * (high - low)).sqrt())
            }
            Self::Exponential(_) => T::from_f64(self.draw(rng).to_f64() + self.draw(rng).to_f64()),
            Self::Lognormal { sigma, .. } => T::from_f64(self.draw(rng).to_f64() * libm::exp(sigma * sigma)),
            Self::Bounded { draws, min, max } => {
                // By rejection, under whichever of `max` and `min + draw` has the smaller mean. Neither is ever exceeded.
                let (draws, least) = (draws.unbounded(), min.to_f64());
                let mean_sum = least + draws.mean().to_f64();
                let ceiling = max.map(T::to_f64).filter(|&max| max < mean_sum);
                loop {
                    let is_biased = ceiling.is_none() && rng.random::<f64>() * mean_sum >= least;
                    let drawn = if is_biased { draws.draw_length_biased(rng) } else { draws.draw(rng) };
                    let length = clamp(drawn, min, max);
                    if rng.random::<f64>() * ceiling.unwrap_or(least + drawn.to_f64()) <= length.to_f64() {
                        return length;
                    }
                }
            }
        }
    }
}

#[inline(never)]
fn draw_bounded<T: Quantity>(draws: Distribution<T>, min: T, max: Option<T>, rng: &mut impl Rng) -> T {
    clamp(draws.unbounded().draw(rng), min, max)
}

fn clamp<T: Quantity>(value: T, min: T, max: Option<T>) -> T {
    let value = if value.to_f64() < min.to_f64() { min } else { value };
    max.filter(|max| max.to_f64() < value.to_f64()).unwrap_or(value)
}

#[inline(always)]
fn lognormal<T: Quantity>(median: T, sigma: f64, normal: f64) -> T {
    // libm's exp2 needs no division, and unlike the system's it is the same everywhere.
    T::from_f64(median.to_f64() * libm::exp2(sigma * std::f64::consts::LOG2_E * normal))
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::random::Generator;
    use crate::units::Span;

    #[test]
    fn bounded_draws_have_the_stated_mean_and_their_length_biased_draws_the_mean_that_follows() {
        const DRAWS: u32 = 100_000;
        let (seconds, mut rng) = (Span::from_secs, Generator::seed_from_u64(1));
        let kinds = [
            Varying::Uniform(seconds(2), seconds(30)),
            Varying::Exponential(seconds(10)),
            Varying::lognormal(seconds(8), seconds(30)),
        ];
        for kind in kinds {
            for (min, max) in [(0, Some(5)), (6, None), (4, Some(25)), (40, Some(41))] {
                let bounded = kind.bounded(seconds(min), max.map(seconds));
                let range = seconds(min)..=max.map_or(Span(u64::MAX), seconds);
                let (mut sum, mut squares, mut biased) = (0.0, 0.0, 0.0);
                for _ in 0..DRAWS {
                    let (drawn, under_way) = (bounded.draw(&mut rng), bounded.draw_length_biased(&mut rng));
                    assert!(range.contains(&drawn) && range.contains(&under_way));
                    (sum, squares, biased) =
                        (sum + drawn.to_f64(), squares + drawn.to_f64().powi(2), biased + under_way.to_f64());
                }
                assert!((sum / f64::from(DRAWS) / bounded.mean().to_f64() - 1.0).abs() < 0.01, "{bounded:?}");
                assert!((biased / f64::from(DRAWS) / (squares / sum) - 1.0).abs() < 0.02, "{bounded:?}");
            }
        }
    }
}
