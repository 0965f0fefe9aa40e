//! Fetches the files of a model and checks them.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
    time::Duration,
};

use sha2::{Digest, Sha256};
use tracing::debug;
use ureq::{config::RedirectAuthHeaders, http::StatusCode};

use super::{Model, catalog::ModelFile, http};
use crate::{IndexError, error::io, lock};

const DEFAULT_HUB: &str = "https://huggingface.co";
/// Whoever downloads a model holds the lock on this file in its folder.
const LOCK_FILE: &str = "download.lock";
/// A download that receives nothing for this long has failed.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
/// How often one file is asked for, as long as each answer brings some of it.
const MAX_ATTEMPTS: usize = 4;
const BUFFER_BYTES: usize = 256 << 10;

/// Fetches models from a Hugging Face hub.
#[derive(Clone)]
pub struct Download {
    hub: String,
    token: Option<String>,
}

impl Download {
    /// Returns a downloader for the hub at this URL, or else for huggingface.co.
    pub fn new(hub: Option<&str>) -> Self {
        Self {
            hub: hub.unwrap_or(DEFAULT_HUB).trim_end_matches('/').to_owned(),
            token: None,
        }
    }

    /// Sends `token` to the hub's own host, and to none that it redirects to.
    #[must_use]
    pub fn with_token(self, token: Option<&str>) -> Self {
        let token = token.map(|token| token.trim().to_owned());
        Self { token, ..self }
    }

    /// Fetches those files of `model` that are missing or fail their checksum.
    ///
    /// A file gets its name only once it is whole and right. One that is cut off goes on from there
    /// the next time. `progress` is called with the number of bytes that have come and the number
    /// expected.
    pub fn fetch(
        &self,
        model: &Model,
        models: &Path,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<(), IndexError> {
        let dir = model.dir(models);
        if model.files.iter().all(|file| is_intact(file, &dir)) {
            return Ok(());
        }
        let _lock = lock::acquire(&dir, LOCK_FILE, Duration::MAX)?;
        // Another process may have fetched some files while this one waited for the lock.
        let wanted: Vec<_> = model
            .files
            .iter()
            .filter(|file| !is_intact(file, &dir))
            .collect();
        let total = wanted.iter().map(|file| file.size).sum();
        let mut done = 0;
        for file in wanted {
            debug!(
                model = model.name,
                file = file.name,
                bytes = file.size,
                "downloading"
            );
            self.fetch_file(model, file, &dir, &mut |bytes| {
                progress(done + bytes, total)
            })?;
            done += file.size;
        }
        Ok(())
    }

    /// Completes the partial copy of `file`, and gives it its name if its checksum is right.
    fn fetch_file(
        &self,
        model: &Model,
        file: &ModelFile,
        dir: &Path,
        progress: &mut dyn FnMut(u64),
    ) -> Result<(), IndexError> {
        let partial = dir.join(format!("{}.part", file.name));
        let length_of_partial = || fs::metadata(&partial).map_or(0, |partial| partial.len());
        let mut cause = String::new();
        for _ in 0..MAX_ATTEMPTS {
            let start = length_of_partial();
            let outcome = if start < file.size {
                self.append_rest(model, file, &partial, progress)
            } else {
                Ok(())
            };
            let is_worth_another_attempt;
            match outcome {
                Ok(()) if has_checksum(&partial, file) => {
                    return fs::rename(&partial, dir.join(file.name)).map_err(io(&partial));
                }
                Ok(()) => {
                    fs::remove_file(&partial).map_err(io(&partial))?;
                    cause = format!("{} does not match its checksum", file.name);
                    // The fault may lie in the part that was there before.
                    is_worth_another_attempt = start > 0;
                }
                Err(error) => {
                    cause = format!("{}: {error}", file.name);
                    is_worth_another_attempt = length_of_partial() > start;
                }
            }
            if !is_worth_another_attempt {
                break;
            }
        }
        Err(IndexError::Download {
            model: model.name.to_owned(),
            cause,
        })
    }

    /// Asks the hub for what `partial` lacks of `file`, and appends that. `progress` is called with
    /// the length of `partial`.
    fn append_rest(
        &self,
        model: &Model,
        file: &ModelFile,
        partial: &Path,
        progress: &mut dyn FnMut(u64),
    ) -> io::Result<()> {
        let mut output = File::options().create(true).append(true).open(partial)?;
        let mut length = output.metadata()?.len();
        let response = self.request(model, file, length)?;
        // A hub that knows no ranges sends the whole file.
        if response.status() != StatusCode::PARTIAL_CONTENT {
            output = File::create(partial)?;
            length = 0;
        }
        // One byte too many fails the checksum, so an endless answer can't fill the disk.
        let body = response
            .into_body()
            .into_reader()
            .take(file.size + 1 - length);
        for_each_chunk(body, |chunk| {
            length += chunk.len() as u64;
            progress(length);
            output.write_all(chunk)
        })?;
        output.sync_all()?;
        if length < file.size {
            return Err(io::Error::other("the answer ended early"));
        }
        Ok(())
    }

    /// Asks the hub for `file` from the byte `start` on.
    fn request(
        &self,
        model: &Model,
        file: &ModelFile,
        start: u64,
    ) -> io::Result<ureq::http::Response<ureq::Body>> {
        let client = http::client(&self.hub, READ_TIMEOUT)
            .redirect_auth_headers(RedirectAuthHeaders::SameHost);
        let mut request = client.build().new_agent().get(format!(
            "{}/{}/resolve/{}/{}",
            self.hub, model.name, model.commit, file.name
        ));
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        if start > 0 {
            request = request.header("Range", format!("bytes={start}-"));
        }
        let response = request.call().map_err(ureq::Error::into_io)?;
        match response.status() {
            status if status.is_success() => Ok(response),
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => Err(io::Error::other(
                format!("the hub answered {status}, so it may need a valid HF_TOKEN"),
            )),
            status => Err(io::Error::other(format!("the hub answered {status}"))),
        }
    }
}

impl std::fmt::Debug for Download {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Download").finish_non_exhaustive()
    }
}

/// Returns whether `dir` holds `file` with the right checksum.
pub(super) fn is_intact(file: &ModelFile, dir: &Path) -> bool {
    has_checksum(&dir.join(file.name), file)
}

fn has_checksum(path: &Path, file: &ModelFile) -> bool {
    let mut hasher = Sha256::new();
    let hash_chunk = |chunk: &[u8]| {
        hasher.update(chunk);
        Ok(())
    };
    if File::open(path)
        .and_then(|input| for_each_chunk(input, hash_chunk))
        .is_err()
    {
        return false;
    }
    let digest = hasher.finalize();
    let hex: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    hex == file.sha256
}

fn for_each_chunk(
    mut input: impl Read,
    mut visit: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        match input.read(&mut buffer)? {
            0 => return Ok(()),
            length => visit(&buffer[..length])?,
        }
    }
}
