//! Makes random secrets, and hashes and compares them.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// The length of a secret. 192 bits can't be guessed.
const SECRET_BYTES: usize = 24;

/// Returns a fresh secret in hexadecimal.
pub(crate) fn random() -> String {
    let mut bytes = [0; SECRET_BYTES];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    hex(&bytes)
}

/// Returns a fresh bearer token. Its prefix lets a secret scanner recognise it.
pub(crate) fn random_token() -> String {
    format!("engram_{}", random())
}

/// Returns the form in which a secret is stored. A secret has too many bits to be guessed, so a
/// quick hash is enough.
pub(crate) fn digest(secret: &str) -> String {
    hex(&Sha256::digest(secret))
}

/// Returns the PKCE challenge that stands for `verifier`, by the method S256.
pub(crate) fn challenge_for(verifier: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier))
}

/// Compares two secrets in a time that says nothing of where they differ.
pub(crate) fn is_same(left: &str, right: &str) -> bool {
    left.as_bytes().ct_eq(right.as_bytes()).into()
}

/// Returns `bytes` in lowercase hexadecimal.
pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
