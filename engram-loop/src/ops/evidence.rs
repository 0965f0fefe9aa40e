//! Gathers what a person must see to settle a finding.

use engram_model::{Checksum, Conflict, text::excerpt};
use engram_sweep::Finding;

use crate::{Error, caller::Caller};

const MAX_LINE_LENGTH: usize = 400;

/// The file of a finding, as it is now.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// The engram's title.
    pub title: String,
    /// The version of the file, for the change that settles the finding to expect.
    pub checksum: Checksum,
    /// The line that the finding is on, unless it is about the whole file.
    pub line: Option<String>,
    /// The oldest conflict that a merge has left in the file.
    pub conflict: Option<Conflict>,
}

/// Returns `None` if the finding's file is no engram, or is gone.
pub(crate) fn evidence(caller: &Caller, finding: &Finding) -> Result<Option<Evidence>, Error> {
    if finding.is_acknowledged_in_manifest {
        return Ok(None);
    }
    let domain = caller.domain(finding.address.domain())?;
    let Some(engram) = domain.engram(&finding.path)? else {
        return Ok(None);
    };
    let lines = engram.lines();
    let line = (2..=lines.count())
        .contains(&finding.line)
        .then(|| engram.text()[lines.span(finding.line, finding.line)].trim());
    Ok(Some(Evidence {
        title: engram.summary().title.clone(),
        checksum: engram.summary().checksum,
        line: line.map(|line| excerpt(line, MAX_LINE_LENGTH)),
        conflict: engram.conflicts().into_iter().next(),
    }))
}
