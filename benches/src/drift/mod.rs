//! Measures the rule `code-drift`: how often it is right, and how long it takes.

mod accuracy;
mod speed;

use std::{path::Path, process::Command};

use clap::Subcommand;

use crate::Outcome;

/// The folder of a benchmark's repository that holds the notes.
const NOTES_FOLDER: &str = "engrams";

#[derive(Subcommand)]
pub(crate) enum Drift {
    /// Score it on notes that are labelled against two versions of a project
    Score(accuracy::Score),
    /// Time it on a seeded project, beside ripgrep reading the code
    Time(speed::Time),
}

impl Drift {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Self::Score(command) => command.run(),
            Self::Time(command) => command.run(),
        }
    }
}

/// Commits all files to the repository at `top`, which is made if it is not there.
fn commit_all(top: &Path) -> Outcome {
    git(top, &["init", "--quiet"])?;
    git(top, &["add", "--all", "--force"])?;
    git(top, &["commit", "--quiet", "--message=A version"])
}

fn git(top: &Path, arguments: &[&str]) -> Outcome {
    let settings = [
        "user.name=bench",
        "user.email=bench@localhost",
        "commit.gpgsign=false",
        "gc.auto=0",
    ];
    let mut command = Command::new("git");
    for setting in settings {
        command.args(["-c", setting]);
    }
    if !command.current_dir(top).args(arguments).status()?.success() {
        return Err(format!("git {} failed", arguments.join(" ")).into());
    }
    Ok(())
}
