//! When a model may be downloaded.

/// Whether a model that is not on this machine may be downloaded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fetch {
    Never,
    /// Download a missing model, unless a download has just failed.
    IfMissing,
    /// Download a missing model, and any file that fails its checksum.
    Always,
}
