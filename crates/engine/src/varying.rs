//! Durations and sizes that differ from one draw to the next.

use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};
use statrs::function::erf::erfc_inv;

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
}

impl<T: Quantity> Varying<T> {
    /// The lognormal with this median, which must be above zero, and this 95th percentile.
    pub fn lognormal(median: T, p95: T) -> Self {
        Self::Lognormal { median, sigma: libm::log(p95.to_f64() / median.to_f64()) / Z95 }
    }

    /// The same distribution of another quantity, which is in proportion to this one.
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Varying<U> {
        match self {
            Self::Fixed(value) => Varying::Fixed(convert(value)),
            Self::Uniform(low, high) => Varying::Uniform(convert(low), convert(high)),
            Self::Exponential(mean) => Varying::Exponential(convert(mean)),
            Self::Lognormal { median, sigma } => Varying::Lognormal { median: convert(median), sigma },
        }
    }

    pub fn mean(&self) -> T {
        match *self {
            Self::Fixed(value) | Self::Exponential(value) => value,
            Self::Uniform(low, high) => T::from_f64((low.to_f64() + high.to_f64()) / 2.0),
            Self::Lognormal { median, sigma } => T::from_f64(median.to_f64() * libm::exp(sigma * sigma / 2.0)),
        }
    }

    /// The value that a `share` of all draws fall below, for a share strictly between 0 and 1.
    pub fn quantile(&self, share: f64) -> T {
        match *self {
            Self::Fixed(value) => value,
            Self::Uniform(low, high) => T::from_f64(low.to_f64() + share * (high.to_f64() - low.to_f64())),
            Self::Exponential(mean) => T::from_f64(-mean.to_f64() * libm::log1p(-share)),
            Self::Lognormal { median, sigma } => {
                lognormal(median, sigma, -std::f64::consts::SQRT_2 * erfc_inv(2.0 * share))
            }
        }
    }

    #[inline(always)]
    pub fn draw(&self, rng: &mut impl Rng) -> T {
        match *self {
            Self::Fixed(value) => value,
            Self::Uniform(..) => self.quantile(rng.random()),
            Self::Exponential(mean) => T::from_f64(mean.to_f64() * rng.sample::<f64, _>(Exp1)),
            Self::Lognormal { median, sigma } => lognormal(median, sigma, rng.sample(StandardNormal)),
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
        }
    }
}

#[inline(always)]
fn lognormal<T: Quantity>(median: T, sigma: f64, normal: f64) -> T {
    // libm's exp2 needs no division, and unlike the system's it is the same everywhere.
    T::from_f64(median.to_f64() * libm::exp2(sigma * std::f64::consts::LOG2_E * normal))
}
