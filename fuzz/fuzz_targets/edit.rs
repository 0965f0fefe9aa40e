//! An edit either does what it says or changes nothing, and what it writes reads back the same.
//! The input is a note, then for each edit a byte 1, a byte that picks the edit, and two texts with a byte 2 between.
#![no_main]

use engram_model::{Engram, text::key};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.split(|&byte| byte == 1);
    let mut engram = Engram::parse("note.md", parts.next().unwrap_or_default());
    for (pick, rest) in parts.filter_map(<[u8]>::split_first).take(4) {
        let rest = String::from_utf8_lossy(rest);
        let ((a, b), before) = (
            rest.split_once('\u{2}').unwrap_or(("tags", &rest)),
            engram.clone(),
        );
        let links: Vec<_> = before
            .summary()
            .links
            .iter()
            .take(1)
            .map(|link| (link.clone(), b.into()))
            .collect();
        let edited = match pick % 11 {
            0 => engram.set(a, b),
            1 => engram.unset(a),
            2 => engram.push(a, b),
            3 => engram.add_tag(b),
            4 => engram.append(b),
            5 => engram.append_to_section(a, b),
            6 => engram.replace(a, b),
            7 => engram.replace_section(a, b),
            8 => engram.rename_tag(a, b),
            9 => engram.retarget(&links),
            _ => engram.add_relations(&[("relates_to", b)]),
        };
        if edited.is_err() {
            assert_eq!(engram.text(), before.text());
            continue;
        }
        assert_eq!(
            Engram::parse("note.md", &engram.to_bytes()).text(),
            engram.text()
        );
        if pick % 11 < 3 {
            let others = |own: &Engram| {
                let fields = own
                    .fields()
                    .iter()
                    .filter(|field| key(&field.key) != key(a));
                fields
                    .map(|field| (field.key.clone(), field.value.clone()))
                    .collect::<Vec<_>>()
            };
            assert_eq!(others(&engram), others(&before));
            assert_eq!(engram.body(), before.body());
        }
        if pick % 11 == 0 {
            assert_eq!(
                engram.field(a).and_then(|field| field.value.as_str()),
                Some(b)
            );
        }
    }
});
