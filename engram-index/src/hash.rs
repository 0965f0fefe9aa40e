//! The hash that keys paths, passages and models in the cache.

/// Returns the hash of `bytes`. It is stored on disk, so it must never change.
pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes.as_ref())
}
