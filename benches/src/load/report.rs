//! The figures of a load test, and their table.

use std::path::Path;

use super::clients::{Answer, Call};
use crate::{
    statistics::{median, percentile},
    table,
};

/// How one server, or one group of servers, did.
pub(super) struct Report {
    calls: Vec<Call>,
    seconds: f64,
    lost_writes: usize,
    doubled_writes: usize,
    /// The figures that only some kinds of test have.
    pub(super) further: Vec<Figure>,
}

/// One line of the table, for one report.
#[derive(Clone, Copy)]
pub(super) struct Figure {
    name: &'static str,
    value: f64,
    decimals: usize,
}

impl Report {
    /// Holds the calls that were made in `seconds` against the notes under `root`.
    pub(super) fn new(calls: Vec<Call>, seconds: f64, root: &Path) -> Self {
        let mut lost_writes = 0;
        let mut doubled_writes = 0;
        for call in calls.iter().filter(|call| call.is_write()) {
            match call.copies_in(root) {
                0 if call.answer == Answer::Acknowledged => lost_writes += 1,
                0 | 1 => {}
                _ => doubled_writes += 1,
            }
        }
        Self {
            calls,
            seconds,
            lost_writes,
            doubled_writes,
            further: Vec::new(),
        }
    }

    pub(super) fn count(&self, answer: Answer) -> usize {
        self.calls
            .iter()
            .filter(|call| call.answer == answer)
            .count()
    }

    /// Returns the calls a second. A refusal is quick, so only those that succeeded count.
    pub(super) fn rate(&self) -> f64 {
        self.count(Answer::Acknowledged) as f64 / self.seconds
    }

    pub(super) fn has_each_write_once(&self) -> bool {
        self.lost_writes == 0 && self.doubled_writes == 0
    }

    pub(super) fn is_clean(&self) -> bool {
        self.has_each_write_once() && self.count(Answer::Acknowledged) == self.calls.len()
    }

    fn figures(&self) -> Vec<Figure> {
        let mut searches = Vec::new();
        let mut writes = Vec::new();
        for call in self
            .calls
            .iter()
            .filter(|call| call.answer == Answer::Acknowledged)
        {
            if call.is_write() {
                writes.push(call.seconds);
            } else {
                searches.push(call.seconds);
            }
        }
        let mut figures = vec![
            Figure::new("calls a second", self.rate(), 1),
            Figure::count("searches", searches.len()),
            Figure::new("search, median seconds", median(&searches), 3),
            Figure::new("search, 99th percentile", percentile(&searches, 99), 3),
            Figure::count("writes", writes.len()),
            Figure::new("write, median seconds", median(&writes), 3),
            Figure::new("write, 99th percentile", percentile(&writes, 99), 3),
            Figure::count("acknowledged writes lost", self.lost_writes),
            Figure::count("writes doubled", self.doubled_writes),
            Figure::count("answers other than 200", self.count(Answer::HttpError)),
            Figure::count("tool errors", self.count(Answer::ToolError)),
        ];
        figures.extend(&self.further);
        figures
    }
}

impl Figure {
    pub(super) fn new(name: &'static str, value: f64, decimals: usize) -> Self {
        Self {
            name,
            value,
            decimals,
        }
    }

    pub(super) fn count(name: &'static str, count: usize) -> Self {
        Self::new(name, count as f64, 0)
    }

    fn cell(&self) -> String {
        format!("{:.*}", self.decimals, self.value)
    }
}

/// Prints a column for each named report. With two of them, the ratio is the first over the second.
pub(super) fn print_table(reports: &[(&str, Report)]) {
    let (name, measured) = &reports[0];
    let Some((other_name, other)) = reports.get(1) else {
        table::print_header(&["figure", name]);
        for figure in measured.figures() {
            table::print_row(&[figure.name.to_owned(), figure.cell()]);
        }
        return;
    };
    table::print_header(&["figure", name, other_name, "ratio"]);
    let mut others = other.figures().into_iter();
    for figure in measured.figures() {
        let other = others.next();
        let ratio = match other {
            Some(other) if other.value > 0.0 => format!("{:.2}", figure.value / other.value),
            _ => String::new(),
        };
        let other_cell = other.map(|other| other.cell()).unwrap_or_default();
        table::print_row(&[figure.name.to_owned(), figure.cell(), other_cell, ratio]);
    }
}
