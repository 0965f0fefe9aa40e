use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
    time::Duration,
};

use sha2::{Digest, Sha256};

use super::Model;
use crate::{IndexError, error::io, lock};

/// Fetches models from a Hugging Face hub.
#[derive(Clone, Debug)]
pub struct Download {
    hub: String,
}

impl Download {
    /// From the hub at this URL, or else from huggingface.co.
    pub fn new(hub: Option<&str>) -> Self {
        Self {
            hub: hub
                .unwrap_or("https://huggingface.co")
                .trim_end_matches('/')
                .to_owned(),
        }
    }

    /// Fetches those files of `model` that are missing or fail their checksum. A file gets its name
    /// only once it is whole and right. `progress` hears how many bytes of how many have come.
    pub fn fetch(
        &self,
        model: &Model,
        models: &Path,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<(), IndexError> {
        let dir = model.dir(models);
        let is_wanted = |(name, _, sum): &&(&str, u64, &str)| {
            File::open(dir.join(name))
                .and_then(|file| copy(file, &mut io::sink(), &mut |_| ()))
                .map_or(true, |own| own != *sum)
        };
        if !model.files.iter().any(|file| is_wanted(&file)) {
            return Ok(());
        }
        let _lock = lock::acquire(&dir, "download.lock", Duration::MAX)?;
        let wanted: Vec<_> = model.files.iter().filter(is_wanted).collect();
        let (mut done, total) = (0, wanted.iter().map(|(_, size, _)| size).sum());
        let client = super::client(Duration::from_secs(60)).build().new_agent();
        let failed = |cause: String| IndexError::Download {
            model: model.name.to_owned(),
            cause,
        };
        for &(name, size, sum) in wanted {
            let url = format!(
                "{}/{}/resolve/{}/{name}",
                self.hub, model.name, model.commit
            );
            let response = client
                .get(&url)
                .call()
                .map_err(|error| failed(error.to_string()))?;
            if !response.status().is_success() {
                return Err(failed(format!("the hub answered {}", response.status())));
            }
            let part = dir.join(format!("{name}.part"));
            let mut file = File::create(&part).map_err(io(&part))?;
            let copied = copy(
                response.into_body().into_reader().take(size + 1),
                &mut file,
                &mut |bytes| {
                    done += bytes;
                    progress(done, total);
                },
            );
            let cause = match copied.and_then(|own| file.sync_all().map(|()| own)) {
                Ok(own) if own == sum => None,
                Ok(_) => Some(format!("{name} does not match its checksum")),
                Err(error) => Some(format!("{name}: {error}")),
            };
            drop(file);
            if let Some(cause) = cause {
                _ = fs::remove_file(&part);
                return Err(failed(cause));
            }
            fs::rename(&part, dir.join(name)).map_err(io(&part))?;
        }
        Ok(())
    }
}

/// Copies, and gives the SHA-256 in hex.
fn copy(
    mut from: impl Read,
    to: &mut impl Write,
    progress: &mut dyn FnMut(u64),
) -> io::Result<String> {
    let (mut sum, mut buffer) = (Sha256::new(), vec![0; 1 << 18]);
    while let read @ 1.. = from.read(&mut buffer)? {
        sum.update(&buffer[..read]);
        to.write_all(&buffer[..read])?;
        progress(read as u64);
    }
    Ok(sum
        .finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect())
}
