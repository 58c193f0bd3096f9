//! Users by the day on which they first came, and the days that they have played since.

use quotasim_engine::Share;
use quotasim_scenario::Storage;

use super::HORIZON;

/// Retention falls fastest in the first days, which are integrated in this many steps each.
const FIRST_DAYS: usize = 64;
const STEPS_AT_FIRST: u32 = 64;

/// A figure of one user, by the user's age in days.
struct ByAge {
    /// The mean over each day of age.
    daily: Vec<f64>,
    /// The sum of those before each day.
    sums: Vec<f64>,
}

impl ByAge {
    fn new(daily: Vec<f64>) -> Self {
        let sums = daily.iter().scan(0.0, |sum, day| {
            *sum += day;
            Some(*sum)
        });
        Self { sums: [0.0].into_iter().chain(sums).collect(), daily }
    }

    /// The mean over the ages `[from, from + days]`.
    fn mean(&self, from: usize, days: usize) -> f64 {
        (self.sums[from + days] - self.sums[from]) / days as f64
    }
}

pub(super) struct Cohorts<'a> {
    storage: &'a Storage,
    /// The new users a day once their curve has ended, and how many more come on each day until then.
    last_rate: f64,
    surplus: Vec<f64>,
    /// The share who play.
    playing: ByAge,
    /// The days of play on which the data has grown: at the start of each day of age, and over the day.
    grown_by: Vec<f64>,
    grown: ByAge,
}

impl<'a> Cohorts<'a> {
    pub(super) fn new(storage: &'a Storage) -> Self {
        let (last_day, last_rate) = storage.new_users_per_day.last().copied().unwrap_or_default();
        let surplus =
            (0..last_day.ceil() as u32).map(|day| new_users(&storage.new_users_per_day, day.into()) - last_rate);
        let days = HORIZON.max(storage.days) as usize + storage.age_days.round() as usize + 1;
        let (mut playing, mut grown, mut grown_by) = (Vec::new(), Vec::new(), vec![0.0]);
        for day in 0..days {
            let steps = if day < FIRST_DAYS { STEPS_AT_FIRST } else { 1 };
            let (step, mut total, mut means) = (1.0 / f64::from(steps), grown_by[day], [0.0; 2]);
            for age in (0..steps).map(|nth| day as f64 + f64::from(nth) * step) {
                let share = retention(&storage.retention, age + step / 2.0);
                let gained = share * storage.growth_days.map_or(step, |days| (days - age).clamp(0.0, step));
                means = [means[0] + share * step, means[1] + (total + gained / 2.0) * step];
                total += gained;
            }
            playing.push(means[0]);
            grown.push(means[1]);
            grown_by.push(total);
        }
        Self {
            storage,
            last_rate,
            surplus: surplus.collect(),
            playing: ByAge::new(playing),
            grown_by,
            grown: ByAge::new(grown),
        }
    }

    /// All who have come by the start of a day.
    pub(super) fn users(&self, day: u32) -> f64 {
        self.storage.lifetime_users
            + self.last_rate * f64::from(day)
            + self.surplus.iter().take(day as usize).sum::<f64>()
    }

    /// The days of growth of all users together, from day 0 to the start of this day.
    pub(super) fn days_grown(&self, day: u32) -> f64 {
        let each_earlier = match self.age() {
            0 => self.grown_by[day as usize],
            age => self.grown.mean(day as usize, age) - self.grown.mean(0, age),
        };
        self.storage.lifetime_users * each_earlier + self.of_new_users(&self.grown, day)
    }

    /// `None` without a retention curve.
    pub(super) fn active(&self, day: u32) -> Option<f64> {
        let earlier = self.storage.lifetime_users * self.playing.mean(day as usize, self.age().max(1));
        (!self.storage.retention.is_empty()).then(|| (earlier + self.of_new_users(&self.playing, day)).round())
    }

    fn age(&self) -> usize {
        self.storage.age_days.round() as usize
    }

    /// A figure's sum over the users who have come since day 0.
    fn of_new_users(&self, figure: &ByAge, day: u32) -> f64 {
        let oldest_first = figure.daily[..day as usize].iter().rev();
        self.last_rate * figure.sums[day as usize]
            + self.surplus.iter().zip(oldest_first).map(|(users, each)| users * each).sum::<f64>()
    }
}

/// The users who come within one day: the area under the curve.
fn new_users(curve: &[(f64, f64)], day: f64) -> f64 {
    let rate = |at: f64| {
        let next = curve.partition_point(|point| point.0 <= at);
        match (curve[next.saturating_sub(1)], curve.get(next)) {
            ((from, first), Some(&(until, last))) if from < until => {
                first + (last - first) * (at - from) / (until - from)
            }
            ((_, level), _) => level,
        }
    };
    let corners = curve.iter().map(|point| point.0).filter(|&at| day < at && at < day + 1.0);
    let times: Vec<f64> = [day].into_iter().chain(corners).chain([day + 1.0]).collect();
    times.windows(2).map(|pair| (pair[1] - pair[0]) * rate(pair[0].midpoint(pair[1]))).sum()
}

/// The share who play at an age. It follows a power of `1 + age` between two points, and after the last two. That is the
/// usual fit for retention.
fn retention(curve: &[(f64, Share)], age: f64) -> f64 {
    let next = curve.partition_point(|point| point.0 <= age).min(curve.len().saturating_sub(1));
    let Some(&[(from, Share(first)), (until, Share(last))]) = curve.get(next.saturating_sub(1)..=next) else {
        return 1.0;
    };
    if age >= until && (last >= first || last == 0.0) {
        last
    } else if first == 0.0 || last == 0.0 {
        first + (last - first) * (age - from) / (until - from)
    } else {
        first * libm::pow(last / first, libm::log((1.0 + age) / (1.0 + from)) / libm::log((1.0 + until) / (1.0 + from)))
    }
}
