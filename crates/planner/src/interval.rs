//! Confidence intervals across replications. Replications are independent; the requests of one run are not.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// A 95% confidence interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// Student's interval around `estimate`, from the spread of `samples`; `None` with fewer than two samples.
    pub fn around(estimate: f64, samples: &[f64]) -> Option<Self> {
        let margin = student(samples.len() as f64 - 1.0)? * variance_of_mean(samples).sqrt();
        Some(Self { low: estimate - margin, high: estimate + margin })
    }

    /// The interval of the difference between one further sample and the mean of `samples`.
    pub(crate) fn from_single(difference: f64, samples: &[f64]) -> Option<Self> {
        let margin = Self::around(0.0, samples)?.high * (samples.len() as f64 + 1.0).sqrt();
        Some(Self { low: difference - margin, high: difference + margin })
    }

    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }
}

/// The square of the standard error of the samples' mean.
fn variance_of_mean(samples: &[f64]) -> f64 {
    let count = samples.len() as f64;
    // Measured from the first sample, so that equal samples give exactly zero.
    let offsets = || samples.iter().map(|sample| sample - samples[0]);
    let mean = offsets().sum::<f64>() / count;
    offsets().map(|offset| (offset - mean).powi(2)).sum::<f64>() / (count - 1.0) / count
}

/// The 97.5th percentile of Student's distribution.
fn student(degrees_of_freedom: f64) -> Option<f64> {
    let exact = StudentsT::new(0.0, 1.0, degrees_of_freedom).ok()?.inverse_cdf(0.975);
    // Rounded, because its last digits depend on the system's mathematics library.
    Some((exact * 1e4).round() / 1e4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_printed_table() {
        // Standard deviation sqrt(2.5) over five samples, and t = 2.776 for four degrees of freedom.
        let interval = Interval::around(3.0, &[1.0, 2.0, 3.0, 4.0, 5.0]).unwrap();
        assert!((interval.high - 3.0 - 2.776 * 0.5_f64.sqrt()).abs() < 1e-3);
        assert!((interval.low + interval.high - 6.0).abs() < 1e-12);
    }

    #[test]
    fn one_sample_gives_none_and_equal_samples_a_point() {
        assert_eq!(Interval::around(1.0, &[1.0]), None);
        assert_eq!(Interval::around(0.1, &[0.1; 3]), Some(Interval { low: 0.1, high: 0.1 }));
    }
}
