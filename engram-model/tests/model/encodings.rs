//! Tests that the way in which an editor saves a note changes neither its meaning nor its bytes.

use engram_model::{EditError, Engram, ProblemKind};

use crate::{links, observations, parse};

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let marked = format!("\u{FEFF}{text}");
    marked.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn every_way_of_saving_gives_the_same_engram() {
    let clean = "---\ntitle: Slip café\ntags:\n  - clay\n---\n\
        - [fact] Stir\n  daily #care\n- needs [[Sieve]]\n";
    let windows_1252 = clean.chars().map(|character| character as u8).collect();
    let files: [Vec<u8>; 7] = [
        format!("\u{FEFF}{}", clean.replace('\n', "\r\n")).into(),
        clean.replace('\n', "\r").into(),
        format!("\n \n{clean}").into(),
        clean.replace("title", "Title").replace('\n', " \n").into(),
        utf16(clean, u16::to_le_bytes),
        utf16(clean, u16::to_be_bytes),
        windows_1252,
    ];
    for bytes in files {
        let engram = Engram::parse("n.md", &bytes);
        assert_eq!(engram.summary().title, "Slip café");
        assert_eq!(engram.summary().tags, ["clay"]);
        assert_eq!(observations(&engram), ["fact|Stir daily|care"]);
        assert_eq!(links(&engram), ["needs -> Sieve"]);
        assert_eq!(engram.to_bytes(), bytes);
    }
}

#[test]
fn windows_1252_is_reported() {
    let engram = Engram::parse("n.md", b"caf\xe9");
    assert_eq!(engram.problems()[0].kind, ProblemKind::Encoding);
}

#[test]
fn a_no_break_space_after_a_mark_is_a_space() {
    let text = "---\ntitle:~Kiln\ntags:\n  -~clay\n---\n\
        ##~Firing\n\n-~[fact] Cone six\n  -~needs [[Vent]]\n";
    let engram = parse(&text.replace('~', "\u{A0}"));
    assert_eq!(engram.problems(), []);
    assert_eq!(engram.summary().title, "Kiln");
    assert_eq!(engram.summary().tags, ["clay"]);
    assert_eq!(engram.headings()[0].text, "Firing");
    assert_eq!(engram.observations()[0].text, "Cone six");
    assert_eq!(engram.summary().links[0].kind, "needs");
}

#[test]
fn an_edit_keeps_the_byte_order_mark_and_crlf() {
    let old = "\u{FEFF}---\r\ntitle: Slip\r\ntags:\r\n  - clay\r\n---\r\n\
        - [fact] Stir daily #care\r\n";
    let mut engram = parse(old);
    engram.append("- [tip] Cover it").unwrap();
    assert_eq!(
        engram.to_bytes(),
        format!("{old}- [tip] Cover it\r\n").as_bytes()
    );
}

#[test]
fn an_edit_keeps_windows_1252_or_is_refused() {
    let mut engram = Engram::parse("n.md", b"caf\xe9\n");
    assert_eq!(engram.append("窯"), Err(EditError::Unencodable('窯')));
    engram.append("thé").unwrap();
    assert_eq!(engram.to_bytes(), b"caf\xe9\nth\xe9\n");
}

#[test]
fn utf8_with_a_stray_byte_is_not_edited() {
    let mut engram = Engram::parse("n.md", b"\xc3\xa9\xc3\xa9\xff");
    assert_eq!(engram.append("x"), Err(EditError::Damaged));
}
