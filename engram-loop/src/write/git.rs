//! `autocommit` and `autopush`. A failure of git never fails the change, which has landed by then.

use std::path::Path;

use engram_model::text::excerpt;
use engram_store::Change;

use crate::{Memory, process};

/// Commits exactly the change's own paths in each domain that asks for it. Gives the folders to push.
pub(super) fn commit<'a>(memory: &'a Memory, change: &Change, warnings: &mut Vec<String>) -> Vec<&'a Path> {
    let settings = &memory.shared.config.settings;
    // A folder that its repository ignores is not git-backed.
    let is_served_from_git = |root| {
        memory.shared.options.commit_in_git
            && git(root, &["ls-tree", "--name-only", "HEAD"], "").is_ok_and(|files| !files.is_empty())
    };
    let mut pushes = Vec::new();
    for domain in memory.domains.iter().filter(|domain| {
        change.files.iter().any(|file| file.domain == domain.name)
            && domain
                .settings
                .autocommit
                .unwrap_or_else(|| settings.autocommit || is_served_from_git(domain.folder.root()))
    }) {
        let root = domain.folder.root();
        // git refuses a path that it has never seen and that is gone.
        let is_known = |path: &str| git(root, &["cat-file", "-e", &format!("HEAD:./{path}")], "").is_ok();
        let files = change
            .files
            .iter()
            .filter(|file| file.domain == domain.name && (file.after.is_some() || is_known(&file.path)));
        let paths: String = files.map(|file| format!("{}\0", file.path)).collect();
        let message = format!(
            "--message={}\n\nEngram-Change: {}\nEngram-Actor: {}",
            excerpt(&change.reason, 200),
            change.id,
            excerpt(&change.actor, 100)
        );
        let listed = |args: &[&str]| {
            signed(root, &[args, &["--pathspec-from-file=-", "--pathspec-file-nul"]].concat(), &paths)
                .map(drop)
        };
        match (!paths.is_empty()).then(|| {
            listed(&["add", "--all"]).and_then(|()| listed(&["commit", "--quiet", "--only", &message]))
        }) {
            Some(Ok(())) => {
                pushes.extend(domain.settings.autopush.unwrap_or(settings.autopush).then_some(root))
            }
            Some(Err(why)) => {
                warnings.push(format!("{}: the change is saved, and not committed: {why}", domain.name))
            }
            None => {}
        }
    }
    pushes
}

/// Gives a warning if the push fails.
pub(super) fn push(root: &Path) -> Option<String> {
    git(root, &["push", "--quiet"], "")
        .err()
        .map(|why| format!("the change is committed, and not pushed: {why}"))
}

/// As [`git`], under the name engram where git has no identity of its own.
pub(super) fn signed(root: &Path, args: &[&str], input: &str) -> Result<String, String> {
    let has_identity = args[0] == "add" || git(root, &["var", "GIT_COMMITTER_IDENT"], "").is_ok();
    git(root, &[if has_identity { &[][..] } else { &process::GIT_IDENTITY }, args].concat(), input)
}

pub(super) fn git(root: &Path, args: &[&str], input: &str) -> Result<String, String> {
    let mut command = process::git(root);
    command.args(args);
    process::succeed(command, input)
}
