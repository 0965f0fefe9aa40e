//! Keeps what a form did until the next page of the same sign-in, which any server may answer.
//!
//! A receipt can hold a new token. So it is encrypted with a key that follows from the sign-in's
//! cookie, which only the browser has.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use engram_store::plumbing::Board;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use sha2::{Digest, Sha256};

use crate::{html::Receipt, visitor::Visitor};

const LIFETIME: Duration = Duration::from_hours(1);

/// The receipts that wait to be shown. One that can't be kept is only a message lost, so a failure
/// is logged and the request goes on.
pub(crate) struct Receipts(pub(crate) Board);

impl Receipts {
    pub(crate) fn leave(&self, visitor: &Visitor, receipt: &Receipt) {
        if let Err(error) = self
            .0
            .put(&place_of(visitor), &seal(visitor, receipt), LIFETIME)
        {
            tracing::warn!(%error, "a receipt is lost");
        }
    }

    /// Like [`leave`](Self::leave), unless another receipt is still waiting.
    pub(crate) fn leave_unless_one_waits(&self, visitor: &Visitor, receipt: &Receipt) {
        if let Err(error) = self
            .0
            .put_new(&place_of(visitor), &seal(visitor, receipt), LIFETIME)
        {
            tracing::warn!(%error, "a receipt is lost");
        }
    }

    pub(crate) fn take(&self, visitor: &Visitor) -> Option<Receipt> {
        let sealed: String = self.0.take(&place_of(visitor)).ok()??;
        let mut bytes = BASE64_STANDARD.decode(sealed).ok()?;
        let (nonce, text) = bytes.split_first_chunk_mut()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        serde_json::from_slice(
            key_of(visitor)
                .open_in_place(nonce, Aad::empty(), text)
                .ok()?,
        )
        .ok()
    }
}

fn place_of(visitor: &Visitor) -> String {
    format!("receipt/{}", visitor.session_id)
}

fn key_of(visitor: &Visitor) -> LessSafeKey {
    let bytes = Sha256::digest(format!("receipt {}", visitor.secret));
    LessSafeKey::new(
        UnboundKey::new(&CHACHA20_POLY1305, &bytes).expect("a digest is as long as a key"),
    )
}

fn seal(visitor: &Visitor, receipt: &Receipt) -> String {
    let mut nonce = [0; NONCE_LEN];
    getrandom::fill(&mut nonce).expect("the system gives random bytes");
    let mut text = serde_json::to_vec(receipt).expect("a receipt can be written as JSON");
    key_of(visitor)
        .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut text)
        .expect("a receipt is far below the cipher's limit");
    BASE64_STANDARD.encode([&nonce[..], &text].concat())
}
