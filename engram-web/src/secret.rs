//! Random tokens, and how they are stored and compared.

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// 192 random bits.
pub(crate) fn random() -> String {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    hex(&bytes)
}

/// A token has too many bits to be guessed, so a quick hash is enough.
pub(crate) fn digest(token: &str) -> String {
    hex(&Sha256::digest(token))
}

pub(crate) fn is_same(a: &str, b: &str) -> bool {
    a.as_bytes().ct_eq(b.as_bytes()).into()
}
