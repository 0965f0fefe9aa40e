//! Every link between the pages leads to a file, and to a heading that the file has.

use std::{fs, path::Path};

use super::read_page;
use crate::repository;

const FOLDERS: [&str; 4] = [".", "docs", "docs/how-to", "docs/reference"];

#[test]
fn every_link_leads_somewhere() {
    let mut checked = 0;
    let mut broken = Vec::new();
    for folder in FOLDERS {
        for entry in fs::read_dir(repository().join(folder)).unwrap() {
            let page = format!("{folder}/{}", entry.unwrap().file_name().display());
            if !page.ends_with(".md") {
                continue;
            }
            for target in targets_in(&read_page(&page)) {
                checked += 1;
                if !leads_somewhere(&page, &target) {
                    broken.push(format!("{page}: {target}"));
                }
            }
        }
    }
    assert!(checked > 100, "only {checked} links were found");
    assert_eq!(broken, Vec::<String>::new());
}

/// Returns the targets of the links outside code, other than those to other sites.
fn targets_in(page: &str) -> Vec<String> {
    let prose: String = page
        .split("```")
        .step_by(2)
        .flat_map(|part| part.split('`').step_by(2))
        .collect();
    let targets = prose
        .split("](")
        .skip(1)
        .filter_map(|rest| rest.split(')').next());
    targets
        .filter(|target| !target.contains("://"))
        .map(str::to_owned)
        .collect()
}

fn leads_somewhere(page: &str, target: &str) -> bool {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let path = match file {
        "" => page.into(),
        _ => Path::new(page).with_file_name(file),
    };
    let Ok(text) = fs::read_to_string(repository().join(path)) else {
        return false;
    };
    anchor.is_empty()
        || text
            .lines()
            .filter(|line| line.starts_with('#'))
            .any(|heading| anchor_of(heading) == anchor)
}

fn anchor_of(heading: &str) -> String {
    let mut anchor = heading
        .trim_start_matches('#')
        .trim()
        .to_lowercase()
        .replace(' ', "-");
    anchor.retain(|character| character.is_alphanumeric() || character == '-' || character == '_');
    anchor
}
