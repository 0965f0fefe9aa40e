//! Hashes passwords with Argon2, and checks them.

use std::ops::RangeInclusive;

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};

use crate::error::WebError;

/// How many characters a password can have.
const LENGTH: RangeInclusive<usize> = 10..=1000;

/// Returns the salted hash of a password, in the PHC string format.
pub(super) fn hash(password: &str) -> Result<String, WebError> {
    if !LENGTH.contains(&password.chars().count()) {
        return Err(WebError::Invalid(
            "a password has 10 to 1,000 characters; choose another".into(),
        ));
    }
    match Argon2::default().hash_password(password.as_bytes()) {
        Ok(hash) => Ok(hash.to_string()),
        Err(error) => Err(WebError::Invalid(format!(
            "the password can't be hashed: {error}"
        ))),
    }
}

/// Returns whether `password` is the one whose hash is stored.
pub(super) fn verify(password: &str, stored_hash: Option<&str>) -> bool {
    let Some(Ok(stored_hash)) = stored_hash.map(PasswordHash::new) else {
        // Do the same work as for a real account, so that the time taken does not tell a
        // stranger which names exist.
        std::hint::black_box(hash("no such account").is_ok());
        return false;
    };
    Argon2::default()
        .verify_password(password.as_bytes(), &stored_hash)
        .is_ok()
}
