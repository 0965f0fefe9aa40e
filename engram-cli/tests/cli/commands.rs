use serde_json::Value;

use crate::Sandbox;

fn has_keys(value: &Value, keys: &str) {
    keys.split(' ')
        .for_each(|key| assert!(value.get(key).is_some(), "{key} is missing from {value}"));
}

#[test]
fn json_has_the_promised_fields() {
    let sandbox = Sandbox::new(&[(
        "a.md",
        "---\nvalid_to: soon\n---\n- [fact] amber #x\n- needs [[Gone]]\n",
    )]);
    has_keys(
        &sandbox.json("search amber")["hits"][0],
        "address path title status valid_from valid_to superseded_by score line snippet",
    );
    let read = sandbox.json("read a");
    has_keys(
        &read,
        "address path title status tags valid_from valid_to checksum content",
    );
    has_keys(&read["observations"][0], "category text tags line");
    has_keys(&read["links"][0], "type target resolved line");
    has_keys(&read["problems"][0], "message line");
    has_keys(
        &sandbox.json("evolve")["findings"][0],
        "rule family class priority address path line evidence action",
    );
    has_keys(
        &sandbox.json("write kb '- odd start' --content '- [a] b'"),
        "change address diff",
    );
    let batch = sandbox.run("search --batch", "amber\r\n***\nodd");
    let hits = batch.out.lines().map(|line| {
        serde_json::from_str::<Value>(line).unwrap()["hits"]
            .as_array()
            .unwrap()
            .len()
    });
    assert_eq!(hits.collect::<Vec<_>>(), [1, 0, 1]);
}

#[test]
fn options_work_before_and_after_the_command() {
    let sandbox = Sandbox::new(&[("a.md", "--dry-run")]);
    sandbox.put("more/b.md", "--dry-run");
    assert_eq!(
        sandbox.json("--root kb search --root more '--dry-run flag'")["hits"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    let run = sandbox.run("search x --domain nope", "");
    assert!(run.code == 2 && run.err.contains("the domains are: kb") && run.out.is_empty());
}

#[test]
fn check_fails_on_errors_in_every_format() {
    let sandbox = Sandbox::new(&[("a, b.md", "[[100% gone]]")]);
    assert_eq!(
        ["check", "check --strict"].map(|line| sandbox.run(line, "").code),
        [0, 1]
    );
    sandbox.put(
        "kb/MANIFEST.md",
        "---\nrules:\n  unresolved-link: error\n---\n",
    );
    sandbox.put(".git/HEAD", "");
    let github = sandbox.run("check --format github", "");
    assert_eq!(github.code, 1);
    assert!(
        github
            .out
            .starts_with("::error file=kb/a%2C b.md,line=1,title=unresolved-link::[[100%25 gone]]"),
        "{}",
        github.out
    );
    let sarif: Value = serde_json::from_str(&sandbox.run("check --format sarif", "").out).unwrap();
    assert_eq!(
        sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "kb/a%2C%20b.md"
    );
    assert!(!sandbox.path("home/cache").exists());
}

#[test]
fn a_notes_text_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new(&[(
        "a.md",
        "# Title\u{1b}[2J\namber\u{1b}]0;x\u{7} [[\u{9b}31m]]",
    )]);
    ["search amber", "read a", "evolve"]
        .iter()
        .for_each(|line| {
            assert!(
                !sandbox.ok(line).contains(['\u{1b}', '\u{7}', '\u{9b}']),
                "{line}"
            )
        });
}

#[test]
fn the_config_keeps_comments_and_refuses_a_newer_version() {
    let sandbox = Sandbox::new(&[]);
    sandbox.put(
        "home/config.toml",
        &format!(
            "\u{FEFF}# mine\r\nactor = 'a' # me\r\n{}",
            sandbox.get("home/config.toml")
        ),
    );
    sandbox.ok("config set actor human:b");
    assert!(
        sandbox
            .get("home/config.toml")
            .starts_with("# mine\nactor = \"human:b\" # me\n")
    );
    assert!(
        sandbox
            .run("config set autocomit true", "")
            .err
            .contains("did you mean autocommit")
    );
    sandbox.ok("domain remove kb");
    assert!(sandbox.run("search x", "").err.contains("engram init"));
    sandbox.put("home/config.toml", "version = 2\n");
    assert!(sandbox.run("init kb", "").err.contains("upgrade engram"));
    assert_eq!(sandbox.get("home/config.toml"), "version = 2\n");
}

#[test]
fn autocommit_commits_exactly_its_own_paths() {
    let sandbox = Sandbox::new(&[("dirty.md", "x"), ("staged.md", "x")]);
    let git = |line: &str| {
        String::from_utf8(
            sandbox
                .sealed("git")
                .args(shlex::split(line).unwrap())
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap()
    };
    [
        "init",
        "config user.name t",
        "config user.email t@example.com",
        "add kb",
        "commit -m start",
    ]
    .iter()
    .for_each(|line| _ = git(line));
    ["kb/dirty.md", "kb/staged.md"]
        .iter()
        .for_each(|path| sandbox.put(path, "changed"));
    git("add kb/staged.md");
    [
        "config set autocommit true",
        "config set domains.kb.autopush true",
    ]
    .iter()
    .for_each(|line| _ = sandbox.ok(line));
    assert!(
        sandbox.json("write kb New --content x")["warnings"][0]
            .as_str()
            .unwrap()
            .contains("not pushed")
    );
    [
        "init --bare remote.git",
        "remote add origin remote.git",
        "push -u origin HEAD",
    ]
    .iter()
    .for_each(|line| _ = git(line));
    sandbox.ok("move New --title Newer");
    assert_eq!(
        git("show --name-only --no-renames --format=%s @{upstream}"),
        "move New\n\nkb/new.md\nkb/newer.md\n"
    );
    assert_eq!(
        git("status --porcelain kb"),
        " M kb/dirty.md\nM  kb/staged.md\n"
    );
}

#[test]
fn a_config_as_people_type_it_means_the_same() {
    let sandbox = Sandbox::new(&[]);
    for text in [
        "[agent]\rtimeout = 60\r",
        "[agent]\ntimeout\u{A0}=\u{A0}60\n",
        "autocommit = \"no\"\n[agent]\ntimeout = \"60\"\n",
    ] {
        sandbox.put("home/config.toml", text);
        assert_eq!(
            sandbox.ok("config get agent.timeout").trim(),
            "60",
            "{text:?}"
        );
    }
    for (text, named) in [
        ("[agent]\ntimeout = \"soon\"\n", "timeout"),
        ("[domains.kb]\npath = \"\"\n", "domains.kb.path"),
    ] {
        sandbox.put("home/config.toml", text);
        assert!(sandbox.run("status", "").err.contains(named));
    }
}

#[test]
fn completions_and_man_pages_cover_the_commands() {
    let sandbox = Sandbox::new(&[]);
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            sandbox
                .ok(&format!("completions {shell}"))
                .contains("supersede")
        );
    }
    assert!(
        ["orphan", "claude-code", "agent.timeout"]
            .iter()
            .all(|value| sandbox.ok("completions bash").contains(value))
    );
    assert!(sandbox.ok("man").contains(".TH engram 1") && sandbox.ok("man pages").is_empty());
    assert!(
        sandbox
            .get("pages/engram-learn-keep.1")
            .contains("Keep a change")
    );
}
