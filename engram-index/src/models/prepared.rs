//! Keeps what takes long to work out from a model's file, so that later processes only map it.

use std::{fs, io::Write, path::Path};

use memmap2::Mmap;
use tracing::debug;

use super::tensors::{self, TensorFile, TensorWriter};
use crate::hash::hash;

/// Raise this whenever the contents of a prepared file come out differently.
const FORMAT: u32 = 1;
/// A prepared file ends with a hash of all that comes before.
const CHECKSUM_BYTES: usize = size_of::<u64>();

/// Returns the tensors that `prepare` makes of the file `source`.
///
/// They are kept in the folder `cache`, and made again if the source changes or the kept file is
/// damaged. With no cache that can be written, they are made for each process.
pub(super) fn open(
    source: &Path,
    cache: Option<&Path>,
    prepare: impl FnOnce(&mut TensorWriter) -> Result<(), String>,
) -> Result<TensorFile, String> {
    let source_name = source.file_name().unwrap_or_default().display();
    let metadata = fs::metadata(source).map_err(|error| format!("{source_name}: {error}"))?;
    let version = hash(format!(
        "{FORMAT} {} {:?}",
        metadata.len(),
        metadata.modified().ok()
    ));
    let name_start = format!("{source_name}.prepared-");
    let path = cache.map(|cache| cache.join(format!("{name_start}{version:016x}")));
    if let Some(map) = path.as_deref().and_then(|path| tensors::map(path).ok())
        && let Some(kept) = checked(map)
    {
        return Ok(kept);
    }

    debug!(file = %source_name, "preparing a model's file");
    let mut writer = TensorWriter::default();
    prepare(&mut writer)?;
    let mut bytes = writer.finish()?;
    bytes.extend(hash(&bytes).to_le_bytes());
    if let Some(path) = &path
        && let Err(error) = save(path, &name_start, &bytes)
    {
        debug!(%error, "a prepared file can't be kept");
    }
    let map = tensors::map_copy(&bytes).map_err(|error| error.to_string())?;
    TensorFile::new(map, bytes.len() - CHECKSUM_BYTES)
}

/// Returns the tensors in `map`, unless its checksum fails.
fn checked(map: Mmap) -> Option<TensorFile> {
    let (contents, checksum) = map.split_last_chunk::<CHECKSUM_BYTES>()?;
    let length = contents.len();
    let is_intact = hash(contents).to_le_bytes() == *checksum;
    is_intact.then(|| TensorFile::new(map, length).ok())?
}

/// Writes `bytes` to `path` in one step, in place of the other files whose names start alike.
fn save(path: &Path, name_start: &str, bytes: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(name_start) {
            fs::remove_file(entry.path())?;
        }
    }
    // It gets the usual permissions, since several users may share one folder of models.
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
