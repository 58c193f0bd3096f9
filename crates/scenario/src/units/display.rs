//! Numbers rounded for a report: `12,345`, `1m 30s`, `3/min`.

use super::Unit;

const SIZES: [&str; 6] = ["B", "KB", "MB", "GB", "TB", "PB"];
const TIMES: [(u64, &str); 4] = [(86_400, "d"), (3600, "h"), (60, "m"), (1, "s")];

impl Unit {
    /// The value to three figures; the whole part of a count is never rounded.
    pub fn format(self, value: f64) -> String {
        self.with_figures(value, 3)
    }

    /// The value to six figures.
    pub fn exact(self, value: f64) -> String {
        self.with_figures(value, 6)
    }

    pub fn range(self, low: f64, high: f64) -> String {
        format!("{} to {}", self.format(low), self.format(high))
    }

    pub fn with_figures(self, value: f64, figures: i32) -> String {
        if value.is_nan() {
            return "-".to_owned();
        }
        if value < 0.0 {
            return format!("-{}", self.with_figures(-value, figures));
        }
        if value.is_infinite() {
            return "unlimited".to_owned();
        }
        let number = |value| decimal(value, figures);
        match self {
            Self::Count | Self::Number => number(value),
            Self::Share => {
                // A share just below 1 must not be rounded to 100%.
                let nines = if value < 1.0 { (-(1.0 - value).log10()).ceil().min(9.0) as i32 } else { 0 };
                format!("{}%", decimal(value * 100.0, figures.max(nines)))
            }
            Self::Seconds if value > 0.0 && value < 1.0 => format!("{}ms", number(value * 1000.0)),
            Self::Seconds | Self::Clock if value < 60.0 => format!("{}s", number(value)),
            Self::Seconds if figures > 3 && value < 3600.0 && value.fract() != 0.0 => format!("{}s", number(value)),
            Self::Seconds if figures <= 3 => {
                let grain = TIMES.windows(2).find(|pair| value >= pair[0].0 as f64).map_or(1, |pair| pair[1].0);
                days_to_seconds(((value / grain as f64).round() as u64).saturating_mul(grain))
            }
            Self::Seconds | Self::Clock => days_to_seconds(value.round() as u64),
            Self::Bytes => {
                let power = ((value.max(1.0).log2() / 10.0) as usize).min(SIZES.len() - 1);
                format!("{}{}", number(value / 1024f64.powi(power as i32)), SIZES[power])
            }
            Self::PerSecond if value >= 5.0 || value.fract() == 0.0 => format!("{}/s", number(value)),
            Self::PerSecond if value * 60.0 >= 1.0 => format!("{}/min", number(value * 60.0)),
            Self::PerSecond => format!("{}/h", number(value * 3600.0)),
        }
    }
}

/// `1h 5m`, without the parts that are zero.
fn days_to_seconds(mut seconds: u64) -> String {
    let mut parts = Vec::new();
    for (length, letter) in TIMES {
        if seconds >= length {
            parts.push(format!("{}{letter}", decimal((seconds / length) as f64, 1)));
            seconds %= length;
        }
    }
    parts.join(" ")
}

/// A number that is not negative, with digit groups and no trailing zeros.
fn decimal(value: f64, figures: i32) -> String {
    if value == 0.0 {
        return "0".to_owned();
    }
    if !(1e-9..1e18).contains(&value) {
        return format!("{value:.2e}");
    }
    let places = (figures - 1 - value.log10().floor() as i32).max(0) as usize;
    let digits = format!("{value:.places$}");
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let mut text = String::new();
    for (index, digit) in whole.chars().enumerate() {
        if index > 0 && (whole.len() - index) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    match fraction.trim_end_matches('0') {
        "" => text,
        fraction => format!("{text}.{fraction}"),
    }
}
