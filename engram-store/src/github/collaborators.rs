//! Lists who may do what in a repository.
//!
//! The list has everyone with a grant from any source, teams and the organisation included. It does
//! not have the world at large, so a public repository opens nothing to strangers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{GitHub, GitHubError, rest::Call};

const PER_PAGE: usize = 100;
/// A list that goes on past this many pages is taken for a loop.
const MAX_PAGES: usize = 500;

/// What a collaborator may do. Triage counts as reading, and maintaining as writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    /// Pull.
    Read,
    /// Push.
    Write,
    /// Administer.
    Admin,
}

/// A repository's collaborators, in the pages in which GitHub gave them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Collaborators {
    pages: Vec<Page>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Page {
    url: String,
    /// The tag with which GitHub is asked whether the page has changed, which costs no request of
    /// the hourly limit.
    etag: Option<String>,
    next: Option<String>,
    /// Each collaborator's numeric id and permission.
    users: Vec<(u64, Permission)>,
}

/// One item of GitHub's list.
#[derive(Deserialize)]
struct Listed {
    id: u64,
    /// The flags `pull`, `triage`, `push`, `maintain` and `admin`. A custom role has those of its base.
    permissions: BTreeMap<String, bool>,
}

impl GitHub {
    /// Returns all collaborators, or an error and none. It fetches only the pages that differ from
    /// those in `known`.
    pub fn collaborators(&self, known: &Collaborators) -> Result<Collaborators, GitHubError> {
        let api = self.api.trim_end_matches('/');
        let mut next = Some(format!(
            "{api}/repos/{}/collaborators?per_page={PER_PAGE}",
            self.repository
        ));
        let mut pages = Vec::new();
        while let Some(url) = next {
            if pages.len() >= MAX_PAGES {
                return Err(GitHubError::new(format!(
                    "{} has more than {} collaborators",
                    self.repository,
                    MAX_PAGES * PER_PAGE
                )));
            }
            let page = self.page(&url, known.pages.iter().find(|page| page.url == url))?;
            next = page.next.clone();
            pages.push(page);
        }
        Ok(Collaborators { pages })
    }

    fn page(&self, url: &str, known: Option<&Page>) -> Result<Page, GitHubError> {
        // A last page that is full stays the same when a further one begins, so it is read anew.
        let known = known.filter(|page| page.next.is_some() || page.users.len() < PER_PAGE);
        let call = Call {
            etag: known.and_then(|page| page.etag.as_deref()),
            ..Call::get(url, &self.token)
        };
        let advice = format!(
            "check that the server's token may list the collaborators of {}",
            self.repository
        );
        let reply = call.send().map_err(|failure| failure.explain(&advice))?;
        if let (None, Some(known)) = (&reply.json, known) {
            return Ok(known.clone());
        }
        let listed: Vec<Listed> =
            serde_json::from_value(reply.json.unwrap_or_default()).map_err(|_| {
                GitHubError::new(
                    "the answer is no list of collaborators; check the setting `github.url`",
                )
            })?;
        Ok(Page {
            url: url.to_owned(),
            etag: reply.etag,
            next: reply.next,
            users: listed
                .iter()
                .filter_map(|user| Some((user.id, user.permission()?)))
                .collect(),
        })
    }
}

impl Collaborators {
    /// Returns each collaborator's numeric id and permission.
    pub fn users(&self) -> impl Iterator<Item = (u64, Permission)> {
        self.pages
            .iter()
            .flat_map(|page| page.users.iter().copied())
    }
}

impl Listed {
    fn permission(&self) -> Option<Permission> {
        let flags = [
            ("admin", Permission::Admin),
            ("push", Permission::Write),
            ("pull", Permission::Read),
        ];
        let highest = flags
            .into_iter()
            .find(|(flag, _)| self.permissions.get(*flag) == Some(&true));
        highest.map(|(_, permission)| permission)
    }
}
