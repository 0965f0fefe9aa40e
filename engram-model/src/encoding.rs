//! The encodings that people's editors save, decoded so that they can be written back unchanged.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
    Windows1252,
    /// Some bytes had no meaning, so writing the text back would lose them.
    Damaged,
}

impl Encoding {
    pub(crate) fn decode(bytes: &[u8]) -> (String, Self) {
        let (codec, encoding, bytes) = match bytes {
            [0xEF, 0xBB, 0xBF, rest @ ..] => (UTF_8, Self::Utf8Bom, rest),
            [0xFF, 0xFE, rest @ ..] => (UTF_16LE, Self::Utf16Le, rest),
            [0xFE, 0xFF, rest @ ..] => (UTF_16BE, Self::Utf16Be, rest),
            _ => match str::from_utf8(bytes) {
                Ok(text) => return (text.to_owned(), Self::Utf8),
                Err(_) if is_mostly_utf8(bytes) => (UTF_8, Self::Damaged, bytes),
                Err(_) => (WINDOWS_1252, Self::Windows1252, bytes),
            },
        };
        let (text, damaged) = codec.decode_without_bom_handling(bytes);
        (
            text.into_owned(),
            if damaged { Self::Damaged } else { encoding },
        )
    }

    /// The bytes of `text`, or the first character that this encoding can't hold.
    pub(crate) fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        let utf16 = || std::iter::once(0xFEFF).chain(text.encode_utf16());
        Ok(match self {
            Self::Utf8 | Self::Damaged => text.as_bytes().to_vec(),
            Self::Utf8Bom => ["\u{FEFF}", text].concat().into_bytes(),
            Self::Utf16Le => utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Windows1252 => {
                let (bytes, _, unmappable) = WINDOWS_1252.encode(text);
                if unmappable {
                    let unfit = |c: &char| WINDOWS_1252.encode(c.encode_utf8(&mut [0; 4])).2;
                    return Err(text
                        .chars()
                        .find(unfit)
                        .unwrap_or(char::REPLACEMENT_CHARACTER));
                }
                bytes.into_owned()
            }
        })
    }
}

/// A UTF-8 file with a stray byte reads far better as UTF-8 than as Windows-1252.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let (good, bad) = bytes.utf8_chunks().fold((0, 0), |(good, bad), chunk| {
        (
            good + chunk.valid().chars().filter(|c| !c.is_ascii()).count(),
            bad + chunk.invalid().len(),
        )
    });
    good > bad
}
