//! Decodes what people's editors save, so that it can be written back unchanged.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// How a file's text is stored.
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
    /// Returns the text of a file, without its byte order mark, and the encoding that it was in.
    pub(crate) fn decode(bytes: &[u8]) -> (String, Self) {
        // encoding_rs follows a byte order mark if there is one, and else reads UTF-8.
        let (text, codec, has_errors) = UTF_8.decode(bytes);
        let has_bom = encoding_rs::Encoding::for_bom(bytes).is_some();
        if has_errors && !has_bom && !is_mostly_utf8(bytes) {
            let (text, _) = WINDOWS_1252.decode_without_bom_handling(bytes);
            return (text.into_owned(), Self::Windows1252);
        }
        let encoding = if has_errors {
            Self::Damaged
        } else if codec == UTF_16LE {
            Self::Utf16Le
        } else if codec == UTF_16BE {
            Self::Utf16Be
        } else if has_bom {
            Self::Utf8Bom
        } else {
            Self::Utf8
        };
        (text.into_owned(), encoding)
    }

    /// Returns the bytes of `text`, or the first character that this encoding can't hold.
    pub(crate) fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        match self {
            Self::Utf8 | Self::Damaged => Ok(text.as_bytes().to_vec()),
            Self::Utf8Bom => Ok([BYTE_ORDER_MARK, text].concat().into_bytes()),
            Self::Utf16Le => Ok(encode_utf16(text, u16::to_le_bytes)),
            Self::Utf16Be => Ok(encode_utf16(text, u16::to_be_bytes)),
            Self::Windows1252 => encode_windows_1252(text),
        }
    }
}

/// Returns whether `bytes` hold more multi-byte UTF-8 characters than invalid bytes.
///
/// Such a file is UTF-8 with a stray byte, and Windows-1252 would garble all those characters.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let mut multi_byte_chars = 0;
    let mut invalid_bytes = 0;
    for chunk in bytes.utf8_chunks() {
        let characters = chunk.valid().chars();
        multi_byte_chars += characters.filter(|character| !character.is_ascii()).count();
        invalid_bytes += chunk.invalid().len();
    }
    multi_byte_chars > invalid_bytes
}

/// Encodes through the standard library, because encoding_rs only decodes UTF-16.
fn encode_utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let units = BYTE_ORDER_MARK.encode_utf16().chain(text.encode_utf16());
    units.flat_map(to_bytes).collect()
}

fn encode_windows_1252(text: &str) -> Result<Vec<u8>, char> {
    let (bytes, _, has_unmappable) = WINDOWS_1252.encode(text);
    if !has_unmappable {
        return Ok(bytes.into_owned());
    }
    let unmappable = text.chars().find(|character| {
        let (_, _, is_unmappable) = WINDOWS_1252.encode(&character.to_string());
        is_unmappable
    });
    Err(unmappable.unwrap_or(char::REPLACEMENT_CHARACTER))
}
