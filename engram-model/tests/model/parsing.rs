use engram_model::{Basis, Date, Engram, Level, LinkForm, Manifest, ProblemKind};

use crate::{parse, with_field};

fn observations(engram: &Engram) -> Vec<String> {
    engram
        .observations()
        .iter()
        .map(|o| format!("{}|{}|{}", o.category, o.text, o.tags.join(",")))
        .collect()
}

fn links(engram: &Engram) -> Vec<String> {
    engram
        .summary()
        .links
        .iter()
        .map(|link| format!("{} -> {}", link.kind, link.target))
        .collect()
}

fn day(text: &str) -> Option<Date> {
    Some(text.parse().unwrap())
}

#[test]
fn p1_almost_yaml_keeps_its_fields() {
    let engram = parse(
        "---\ntitle: Kiln: first firing\ntags: [pottery]\n---\n- [fact] Cone six takes nine hours\n",
    );
    assert_eq!(engram.summary().title, "Kiln: first firing");
    assert_eq!(engram.summary().tags, ["pottery"]);
    assert_eq!(observations(&engram), ["fact|Cone six takes nine hours|"]);
    assert_eq!(
        (engram.problems()[0].kind, engram.problems()[0].line),
        (ProblemKind::Frontmatter, 2)
    );
}

#[test]
fn p3_scalars_keep_their_spelling() {
    for (line, title) in [
        ("title: 2031-04-05", "2031-04-05"),
        ("title: 1.10", "1.10"),
        ("title:", "n"),
    ] {
        assert_eq!(with_field(line).summary().title, title);
    }
    assert_eq!(
        with_field("tags: [2031, no, 007]").summary().tags,
        ["2031", "no", "007"]
    );
    for value in ["2031-04-05", "\"2031-04-05\"", "2031-04-05T23:30:00-08:00"] {
        assert_eq!(
            with_field(&format!("valid_to: {value}"))
                .summary()
                .window
                .valid_to,
            day("2031-04-05")
        );
    }
    let impossible = with_field("valid_to: 2031-02-30");
    assert_eq!(impossible.summary().window.valid_to, None);
    assert!(impossible.problems()[0].message.contains("invalid date"));
}

#[test]
fn p4_tag_list_shapes() {
    let shapes = [
        " [clay, glaze]",
        " clay, glaze",
        " \"#clay #glaze\"",
        " [\"#clay\", \"##glaze\", clay]",
        "\n  - clay\n  - glaze",
    ];
    for shape in shapes {
        assert_eq!(
            with_field(&format!("tags:{shape}")).summary().tags,
            ["clay", "glaze"],
            "{shape}"
        );
    }
    assert!(with_field("tags: #clay").summary().tags.is_empty());
}

#[test]
fn p5_false_inline_tags() {
    let engram = parse(
        "- [fact] Order #88 used #1a2b3c, C# and `#skip` per https://example.com/a#b #paint/blue #釉薬\n\
         - [tip] Keep #slip damp, says the #cafe potter.\n",
    );
    assert_eq!(
        observations(&engram),
        [
            "fact|Order #88 used #1a2b3c, C# and `#skip` per https://example.com/a#b|paint/blue,釉薬",
            "tip|Keep #slip damp, says the #cafe potter.|slip,cafe"
        ]
    );
}

#[test]
fn p6_false_observations() {
    let engram = parse(
        "- [ ] Buy sand\n- [x] Sweep floor #chores\n- [X] Lock door\n- [/] Mix slip\n- [09:15] Kiln on\n\
         - [09:15 - 09:40] Warm-up\n- [1] A footnote\n- [Manual](https://example.com/m) has the chart\n\
         - [[Kiln]] is loud\n- [risk] Wet pots burst\n* [注意] Floor is slippery\n- tagged only #tag\n",
    );
    assert_eq!(
        observations(&engram),
        ["risk|Wet pots burst|", "注意|Floor is slippery|"]
    );
    assert_eq!(links(&engram), ["links_to -> Kiln"]);
}

#[test]
fn p7_callouts() {
    let engram = parse(
        "> [!tip] Ask first\n> - [fact] Quoted hearsay about [[Wheel]]\n\n- [fact] The wheel turns left\n",
    );
    assert_eq!(observations(&engram), ["fact|The wheel turns left|"]);
    assert_eq!(links(&engram), ["links_to -> Wheel"]);
}

#[test]
fn p8_code_regions() {
    let text = "Type `[[Ghost]]` to link.\n\n````md\n# Not the title\n```\n- [fact] Sample only #nope\n```\n\
                [[ -d shelf ]]\n````\n\n~~~\n- needs [[Phantom]]\n~~~\n\n- needs [[Bucket]]\n    - [fact] Nested bullets count\n";
    let engram = Engram::parse("code.md", text.as_bytes());
    assert_eq!(engram.summary().title, "code");
    assert_eq!(links(&engram), ["needs -> Bucket"]);
    assert_eq!(observations(&engram), ["fact|Nested bullets count|"]);
}

#[test]
fn p9_wikilink_forms() {
    let parts = |text: &str| -> Vec<String> {
        let show = |l: &engram_model::Link| {
            format!(
                "{}#{}|{}",
                l.target,
                l.anchor.as_deref().unwrap_or(""),
                l.label.as_deref().unwrap_or("")
            )
        };
        parse(text).summary().links.iter().map(show).collect()
    };
    assert_eq!(
        parts(
            "[[Kiln#Vents]] [[Kiln#^a1]] ![[Kiln]] [[ kiln ]] [[Kiln.md]] [[C# Notes]] [[#Vents]]"
        ),
        [
            "Kiln#Vents|",
            "Kiln#^a1|",
            "Kiln#|",
            "kiln#|",
            "Kiln.md#|",
            "C# Notes#|",
            "#Vents|"
        ]
    );
    assert_eq!(
        parts("See [[Kiln#Vents|in/out air]].\n\n| Tool |\n|---|\n| [[Kiln\\|the big one]] |\n"),
        ["Kiln#Vents|in/out air", "Kiln#|the big one"]
    );
}

#[test]
fn p10_prose_is_not_a_relation() {
    let engram = parse(
        "- depends_on [[Kiln]]\n- part_of [[Studio]] (north room)\n- Moved [[Wheel]] next to [[Sink]]\n\
         - we should really clean [[Drain]]\n- [gotcha] Damp air slows [[Drying]] #weather\n- \"relates to\" [[X]]\n",
    );
    let untyped =
        ["Wheel", "Sink", "Drain", "Drying"].map(|target| format!("links_to -> {target}"));
    assert_eq!(
        links(&engram)[..2],
        ["depends_on -> Kiln", "part_of -> Studio"]
    );
    assert_eq!(links(&engram)[2..6], untyped);
    assert_eq!(links(&engram)[6], "relates to -> X");
    assert_eq!(
        engram.summary().links[1].context.as_deref(),
        Some("north room")
    );
    assert_eq!(
        observations(&engram),
        ["gotcha|Damp air slows [[Drying]]|weather"]
    );
}

#[test]
fn p13_every_way_of_saving_gives_the_same_engram() {
    let clean = "---\ntitle: Slip café\ntags:\n  - clay\n---\n- [fact] Stir\n  daily #care\n- needs [[Sieve]]\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{clean}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let forms: [Vec<u8>; 7] = [
        format!("\u{FEFF}{}", clean.replace('\n', "\r\n")).into(),
        clean.replace('\n', "\r").into(),
        format!("\n \n{clean}").into(),
        clean.replace("title", "Title").replace('\n', " \n").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        clean.chars().map(|c| c as u8).collect(),
    ];
    for bytes in forms {
        let engram = Engram::parse("n.md", &bytes);
        assert_eq!(
            (&*engram.summary().title, &engram.summary().tags[..]),
            ("Slip café", &["clay".to_owned()][..])
        );
        assert_eq!(observations(&engram), ["fact|Stir daily|care"]);
        assert_eq!(links(&engram), ["needs -> Sieve"]);
        assert_eq!(engram.to_bytes(), bytes);
    }
    assert_eq!(
        Engram::parse("n.md", b"caf\xe9").problems()[0].kind,
        ProblemKind::Encoding
    );
}

#[test]
fn p14_fence_detection() {
    let cases = [
        ("---\ntitle: End\n---", "End", "", 0),
        (
            "---\ntitle: a --- b\n---\nx\n\n---\n\ny\n",
            "a --- b",
            "x\n\n---\n\ny\n",
            0,
        ),
        ("---\n---\nx\n", "n", "x\n", 0),
        ("---\ntitle: Open\nx\n", "n", "---\ntitle: Open\nx\n", 1),
        ("--- title: Flat --- x", "n", "--- title: Flat --- x", 0),
        (
            "---\nJust prose\n\n---\nx",
            "n",
            "---\nJust prose\n\n---\nx",
            0,
        ),
        ("", "n", "", 0),
    ];
    for (text, title, body, problems) in cases {
        let engram = parse(text);
        assert_eq!(
            (
                &*engram.summary().title,
                engram.body(),
                engram.problems().len()
            ),
            (title, body, problems)
        );
    }
}

#[test]
fn dates_as_people_type_them() {
    let spellings = [
        "2026-6-1",
        "2026/06/01",
        "01.06.2026",
        "1 June 2026",
        "June 1, 2026",
        "[[2026-06-01]]",
        "2026-06",
        "2026-06-01 23:10",
    ];
    for spelling in spellings {
        let engram = with_field(&format!("Valid From: {spelling}"));
        assert_eq!(
            engram.summary().window.valid_from,
            day("2026-06-01"),
            "{spelling}"
        );
        assert!(engram.summary().links.is_empty());
    }
    assert_eq!(
        with_field("valid-to: 2026-06").summary().window.valid_to,
        day("2026-06-30")
    );
    assert_eq!(
        with_field("valid_to: 2026").summary().window.valid_to,
        day("2026-12-31")
    );
    assert_eq!(
        with_field("valid_to: 9999-12-31").summary().window.valid_to,
        None
    );
    assert!(
        with_field("valid_to: 03/04/2026").problems()[0]
            .message
            .contains("ambiguous")
    );
    assert_eq!(
        with_field("review_after: 2026-06-01").stale_after(),
        day("2026-06-01")
    );
    let verified =
        with_field("verified:\n- { by: a, at: 2026-06-01T10:00:00Z }\n- { by: b, at: 2026-01-01 }");
    assert_eq!(verified.verified_at(), day("2026-06-01"));
}

#[test]
fn links_in_frontmatter_markdown_and_addresses() {
    let engram = parse(
        "---\ngenre:\n  - \"[[Sci-fi]]\"\nboss: [[Ana]]\n---\n[a](../my%20pot.md#lid) [b](https://x.org/b.md) ![c](c.png)\n\
         See crystalline://ops/runbook.\n<!-- [[Hidden]] -->\n\n[d]: <d e.md> \"D\"\n",
    );
    assert_eq!(
        links(&engram),
        [
            "genre -> Sci-fi",
            "boss -> Ana",
            "links_to -> ../my pot.md",
            "links_to -> crystalline://ops/runbook",
            "links_to -> d e.md"
        ]
    );
    assert_eq!(
        engram
            .summary()
            .links
            .iter()
            .map(|link| link.line)
            .collect::<Vec<_>>(),
        [3, 4, 6, 7, 10]
    );
    assert_eq!(engram.summary().links[4].form, LinkForm::Definition);
}

#[test]
fn a_second_bracket_says_how_it_is_known() {
    let engram = parse(
        "- [decision] [stated ana 2026-03-02] Use cone six\n- [fact][inferred] It warps\n- [note] [other] x\n",
    );
    let known = engram.observations()[0].provenance.clone().unwrap();
    assert_eq!(
        (known.basis, known.by.as_deref(), known.on),
        (Basis::Stated, Some("ana"), day("2026-03-02"))
    );
    assert_eq!(
        observations(&engram),
        [
            "decision|Use cone six|",
            "fact|It warps|",
            "note|[other] x|"
        ]
    );
}

#[test]
fn limits_are_named() {
    let laughs = format!(
        "a: &a {}\nb: [{}]",
        "x".repeat(100_000),
        "*a,".repeat(20_000)
    );
    let cases = [
        (format!("a: {}", "x".repeat(257 << 10)), "256 KiB"),
        (
            format!("a: {}{}", "[".repeat(65), "]".repeat(65)),
            "64 levels",
        ),
        (format!("a: {}", "[".repeat(200_000)), "64 levels"),
        (laughs, "256 KiB"),
    ];
    for (field, limit) in cases {
        assert!(
            with_field(&field).problems()[0].message.contains(limit),
            "{limit}"
        );
    }
    assert!(
        with_field(&format!("a: {}1{}", "{b: ".repeat(63), "}".repeat(63)))
            .problems()
            .is_empty()
    );
    assert!(
        Engram::parse("n.md", &vec![b'a'; (32 << 20) + 1]).problems()[0]
            .message
            .contains("32 MiB")
    );
}

#[test]
fn a_long_body_reads_like_a_short_one() {
    let block =
        "## H\n\n- [fact] One\n  - [fact] Two [[A]]\n\n```\n- [fact] Code\n\n[[B]]\n```\n\n";
    let engram = parse(&block.repeat(6000));
    assert_eq!(
        (
            engram.observations().len(),
            engram.summary().links.len(),
            engram.headings().len()
        ),
        (12_000, 6000, 6000)
    );
    assert_eq!(engram.observations().last().unwrap().line, 5999 * 11 + 4);
}

#[test]
fn a_manifest_routes_and_sets_levels() {
    let manifest = Manifest::parse(
        b"---\nDomain Name: ops\nrules:\n  orphan: off\n  Unresolved_Link: Error\n  oversized: loud\n---\n\
          ## Scope\n- Servers\n## Tag aliases\n- k8s -> kube\n- `kube` -> #kubernetes\n",
    );
    assert_eq!(
        (manifest.name(), manifest.routing()),
        (Some("ops"), vec!["Servers".to_owned()])
    );
    assert_eq!(
        (manifest.level("orphan"), manifest.level("unresolved-link")),
        (Some(Level::Off), Some(Level::Error))
    );
    assert_eq!(manifest.canonical_tag("K8s"), "kubernetes");
    assert!(manifest.problems()[0].message.contains("oversized"));
}

#[test]
fn a_no_break_space_after_a_mark_is_a_space() {
    let text = "---\ntitle:~Kiln\ntags:\n  -~clay\n---\n##~Firing\n\n-~[fact] Cone six\n  -~needs [[Vent]]\n";
    let engram = engram_model::Engram::parse("n.md", text.replace('~', "\u{A0}").as_bytes());
    assert!(
        engram.problems().is_empty()
            && engram.summary().title == "Kiln"
            && engram.summary().tags == ["clay"]
    );
    assert_eq!(
        (&*engram.headings()[0].text, &*engram.observations()[0].text),
        ("Firing", "Cone six")
    );
    assert_eq!(engram.summary().links[0].kind, "needs");
}

#[test]
fn a_huge_line_paragraph_or_code_block_leaves_the_rest_as_it_is() {
    let [line, paragraph] = [
        ("[[", 100_000),
        ("plain words of a very long paragraph\n", 70_000),
    ]
    .map(|(piece, n)| piece.repeat(n));
    for text in [
        format!("{line} [[Far]]"),
        format!("{paragraph}[[Far]]"),
        format!("```\n{paragraph}\n[[No]]\n```\n[[Far]]"),
    ] {
        let engram =
            engram_model::Engram::parse("n.md", format!("{text}\n\n- [fact] After\n").as_bytes());
        let links: Vec<_> = engram
            .summary()
            .links
            .iter()
            .map(|link| &*link.target)
            .collect();
        assert_eq!(
            (links, &*engram.observations()[0].text),
            (vec!["Far"], "After")
        );
    }
}
