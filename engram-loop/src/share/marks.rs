//! What a clone remembers of its earlier shares, as references under `refs/engram/`.
//!
//! The histories say how to merge. These only catch what git has done to them since: a pull, a
//! rebase, or a forced push. Without them a share still loses nothing.

use engram_store::plumbing::GitError;

use super::{branch_label, site::Site};

/// A commit that is remembered for one domain and one branch of the remote.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    /// The team's commit that was last taken in.
    Taken,
    /// Our last commit of which the team had every note.
    Sent,
    /// The team's commit that had them.
    SentTo,
}

impl Mark {
    pub(super) fn get(self, site: &Site<'_>) -> Option<String> {
        site.repository.resolve(&self.reference(site))
    }

    pub(super) fn set(self, site: &Site<'_>, commit: &str) -> Result<(), GitError> {
        site.repository.set_reference(&self.reference(site), commit)
    }

    fn reference(self, site: &Site<'_>) -> String {
        let kind = match self {
            Self::Taken => "taken",
            Self::Sent => "sent",
            Self::SentTo => "sent-to",
        };
        let domain = branch_label(&site.domain().name);
        format!("refs/engram/{kind}/{domain}/{}", site.upstream)
    }
}
