//! The docs fail the build when they drift from the program.

mod links;
mod reference;
#[cfg(unix)]
mod walkthroughs;

use std::fs;

use crate::repository;

fn read_page(path: &str) -> String {
    let page = fs::read_to_string(repository().join(path)).unwrap();
    page.replace("\r\n", "\n")
}
