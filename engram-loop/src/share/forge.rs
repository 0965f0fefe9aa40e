//! Finds the GitHub repository behind a remote, and names branches for it.

use engram_model::{Checksum, text::slug};
use engram_store::plumbing::GitHub;

use crate::{caller::Caller, domain::Domain};

const GITHUB_HOSTS: [&str; 3] = ["github.com", "www.github.com", "ssh.github.com"];

/// Returns the repository on GitHub that the remote at `url` is, or why it can't be used. The token
/// goes to github.com only for a remote that is there.
pub(crate) fn github_for(caller: &Caller, domain: &Domain, url: &str) -> Result<GitHub, String> {
    let settings = &caller.shared.config.settings.github;
    let named_repository = domain.settings.repository.clone();
    let is_on_github = match host_in(url) {
        Some(host) if host.contains('.') => GITHUB_HOSTS.contains(&host.to_lowercase().as_str()),
        // An alias from the user's SSH or git settings does not tell, so they have to.
        _ => named_repository.is_some(),
    };
    if !is_on_github && settings.has_default_api() {
        return Err("the remote is not on GitHub (for GitHub Enterprise, set `github.url`)".into());
    }
    Ok(GitHub {
        api: settings.api(),
        repository: named_repository.unwrap_or_else(|| repository_in(url)),
        token: settings.token()?,
    })
}

/// Returns what stands for the domain `name` in the name of a branch.
pub(crate) fn branch_label(name: &str) -> String {
    let label = slug(name);
    if label.is_ascii() && !label.is_empty() {
        label
    } else {
        Checksum::of(name).to_string()
    }
}

/// Returns the host in `scheme://user@host:port/path` or `user@host:path`.
fn host_in(url: &str) -> Option<&str> {
    let authority = match url.split_once("://") {
        Some((_, rest)) => rest.split('/').next()?,
        None => url.split_once(':')?.0,
    };
    authority.rsplit('@').next()?.split(':').next()
}

/// Returns the `owner/name` at the end of a remote's URL.
fn repository_in(url: &str) -> String {
    let path = url.trim_end_matches('/').trim_end_matches(".git");
    let mut parts = path.rsplit(['/', ':']);
    let name = parts.next().unwrap_or_default();
    match parts.next() {
        Some(owner) => format!("{owner}/{name}"),
        None => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_and_the_repository_are_read_from_ssh_and_https_remotes() {
        for url in [
            "git@github.com:acme/notes.git",
            "https://github.com/acme/notes/",
            "https://user:secret@github.com/acme/notes.git",
            "ssh://git@github.com:22/acme/notes",
        ] {
            assert_eq!(host_in(url), Some("github.com"), "{url}");
            assert_eq!(repository_in(url), "acme/notes", "{url}");
        }
    }
}
