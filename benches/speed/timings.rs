//! How long each kind of thing took.

use indexmap::IndexMap;
use std::time::Duration;

/// In the order in which the kinds first came.
#[derive(Default)]
pub struct Timings(IndexMap<&'static str, Vec<Duration>>);

/// In milliseconds, the shortest first.
pub struct Spread(Vec<f64>);

impl Timings {
    pub fn add(&mut self, kind: &'static str, time: Duration) {
        self.0.entry(kind).or_default().push(time);
    }

    pub fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(kind, times)| self.0.entry(kind).or_default().extend(times));
    }

    pub fn kinds(&self) -> impl Iterator<Item = &'static str> {
        self.0.keys().copied()
    }

    pub fn of(&self, kind: &str) -> Spread {
        self.of_all(|it| it == kind)
    }

    pub fn of_all(&self, is_wanted: impl Fn(&str) -> bool) -> Spread {
        let times = self.0.iter().filter(|(kind, _)| is_wanted(kind)).flat_map(|(_, times)| times);
        let mut millis: Vec<_> = times.map(|time| time.as_secs_f64() * 1e3).collect();
        millis.sort_by(f64::total_cmp);
        Spread(millis)
    }
}

impl Spread {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// By nearest rank.
    pub fn percentile(&self, percent: usize) -> f64 {
        self.0[(self.0.len() * percent).div_ceil(100) - 1]
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }
}

pub fn print_heading(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}
