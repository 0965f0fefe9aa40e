//! Fetches the files of a model and checks them.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
    time::Duration,
};

use sha2::{Digest, Sha256};
use tracing::debug;

use super::{Model, catalog::ModelFile, http};
use crate::{IndexError, error::io, lock};

const DEFAULT_HUB: &str = "https://huggingface.co";
/// A download that receives nothing for this long has failed.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const BUFFER_BYTES: usize = 256 << 10;

/// Fetches models from a Hugging Face hub.
#[derive(Clone, Debug)]
pub struct Download {
    hub: String,
}

impl Download {
    /// Returns a downloader for the hub at this URL, or else for huggingface.co.
    pub fn new(hub: Option<&str>) -> Self {
        Self {
            hub: hub.unwrap_or(DEFAULT_HUB).trim_end_matches('/').to_owned(),
        }
    }

    /// Fetches those files of `model` that are missing or fail their checksum.
    ///
    /// A file gets its name only once it is whole and right. `progress` is called with the number
    /// of bytes that have come and the number expected.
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
        let _lock = lock::acquire(&dir, "download.lock", Duration::MAX)?;
        // Another process may have fetched some files while this one waited for the lock.
        let wanted: Vec<_> = model
            .files
            .iter()
            .filter(|file| !is_intact(file, &dir))
            .collect();
        let total = wanted.iter().map(|file| file.size).sum();
        let mut done = 0;
        let client = http::client(READ_TIMEOUT).build().new_agent();
        for file in wanted {
            debug!(
                model = model.name,
                file = file.name,
                bytes = file.size,
                "downloading"
            );
            let body = self.request(&client, model, file)?;
            save(body, model, file, &dir, &mut |bytes| {
                done += bytes;
                progress(done, total);
            })?;
        }
        Ok(())
    }

    /// Asks the hub for `file`, and returns a reader of its bytes.
    fn request(
        &self,
        client: &ureq::Agent,
        model: &Model,
        file: &ModelFile,
    ) -> Result<impl Read, IndexError> {
        let url = format!(
            "{}/{}/resolve/{}/{}",
            self.hub, model.name, model.commit, file.name
        );
        let response = client
            .get(&url)
            .call()
            .map_err(|error| failed(model, error.to_string()))?;
        if !response.status().is_success() {
            let cause = format!("the hub answered {}", response.status());
            return Err(failed(model, cause));
        }
        // One byte too many fails the checksum, so an endless answer can't fill the disk.
        Ok(response.into_body().into_reader().take(file.size + 1))
    }
}

/// Writes `body` under a temporary name, and gives it the name of `file` if its checksum is right.
fn save(
    body: impl Read,
    model: &Model,
    file: &ModelFile,
    dir: &Path,
    progress: &mut dyn FnMut(u64),
) -> Result<(), IndexError> {
    let partial = dir.join(format!("{}.part", file.name));
    let mut output = File::create(&partial).map_err(io(&partial))?;
    let copied = copy_and_hash(body, &mut output, progress).and_then(|sha256| {
        output.sync_all()?;
        Ok(sha256)
    });
    drop(output);
    let cause = match copied {
        Ok(sha256) if sha256 == file.sha256 => {
            return fs::rename(&partial, dir.join(file.name)).map_err(io(&partial));
        }
        Ok(_) => format!("{} does not match its checksum", file.name),
        Err(error) => format!("{}: {error}", file.name),
    };
    if let Err(error) = fs::remove_file(&partial) {
        debug!(%error, file = file.name, "a broken download can't be removed");
    }
    Err(failed(model, cause))
}

/// Returns whether `dir` holds `file` with the right checksum.
fn is_intact(file: &ModelFile, dir: &Path) -> bool {
    let Ok(stored) = File::open(dir.join(file.name)) else {
        return false;
    };
    copy_and_hash(stored, &mut io::sink(), &mut |_| ()).is_ok_and(|sha256| sha256 == file.sha256)
}

/// Copies `input` to `output`, and returns its SHA-256 in hex. `progress` gets each chunk's size.
fn copy_and_hash(
    mut input: impl Read,
    output: &mut impl Write,
    progress: &mut dyn FnMut(u64),
) -> io::Result<String> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        let length = input.read(&mut buffer)?;
        if length == 0 {
            break;
        }
        hasher.update(&buffer[..length]);
        output.write_all(&buffer[..length])?;
        progress(length as u64);
    }
    let digest = hasher.finalize();
    Ok(digest.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn failed(model: &Model, cause: String) -> IndexError {
    IndexError::Download {
        model: model.name.to_owned(),
        cause,
    }
}
