//! Days and periods, and the ways in which people write them.

mod calendar;
mod parse;

pub use calendar::{Date, Period};
pub use parse::DateError;
