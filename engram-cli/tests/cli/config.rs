//! The config file, and the settings that have changes committed and pushed.

use crate::{Sandbox, assert_contains, string};

const CONFIG: &str = "home/config.toml";

#[test]
fn setting_a_value_keeps_the_comments() {
    let sandbox = Sandbox::new(&[]);
    let rest = sandbox.get(CONFIG);
    sandbox.put(
        CONFIG,
        &format!("\u{FEFF}# mine\r\nactor = 'a' # me\r\n{rest}"),
    );

    sandbox.ok("config set actor human:b");

    let config = sandbox.get(CONFIG);
    assert!(
        config.starts_with("# mine\nactor = \"human:b\" # me\n"),
        "{config}"
    );
}

#[test]
fn a_misspelt_setting_gets_a_suggestion() {
    let error = Sandbox::new(&[]).error_of("config set autocomit true");
    assert_contains(&error, "did you mean autocommit");
}

#[test]
fn with_no_domain_left_a_search_points_to_init() {
    let sandbox = Sandbox::new(&[]);
    sandbox.ok("domain remove kb");
    assert_contains(&sandbox.error_of("search x"), "engram init");
}

#[test]
fn a_config_of_a_newer_version_is_refused_and_left_alone() {
    let sandbox = Sandbox::new(&[]);
    sandbox.put(CONFIG, "version = 2\n");
    assert_contains(&sandbox.error_of("init kb"), "upgrade engram");
    assert_eq!(sandbox.get(CONFIG), "version = 2\n");
}

#[test]
fn a_config_as_people_type_it_means_the_same() {
    let sandbox = Sandbox::new(&[]);
    for config in [
        "[agent]\rtimeout = 60\r",
        "[agent]\ntimeout\u{A0}=\u{A0}60\n",
        "autocommit = \"no\"\n[agent]\ntimeout = \"60\"\n",
    ] {
        sandbox.put(CONFIG, config);
        assert_eq!(sandbox.ok("config get agent.timeout"), "60\n", "{config:?}");
    }
}

#[test]
fn a_bad_value_is_reported_with_its_key() {
    let sandbox = Sandbox::new(&[]);
    for (config, key) in [
        ("[agent]\ntimeout = \"soon\"\n", "timeout"),
        ("[domains.kb]\npath = \"\"\n", "domains.kb.path"),
    ] {
        sandbox.put(CONFIG, config);
        assert_contains(&sandbox.error_of("status"), key);
    }
}

/// Returns a repository with no remote, in which engram commits and pushes. The user has changed
/// two files there, and staged one of them.
fn with_autopush() -> Sandbox {
    let sandbox = Sandbox::new(&[("dirty.md", "x"), ("staged.md", "x")]);
    sandbox.run_git("init");
    sandbox.run_git("config user.name t");
    sandbox.run_git("config user.email t@example.com");
    sandbox.run_git("add kb");
    sandbox.run_git("commit -m start");
    sandbox.put("kb/dirty.md", "changed");
    sandbox.put("kb/staged.md", "changed");
    sandbox.run_git("add kb/staged.md");
    sandbox.ok("config set autocommit true");
    sandbox.ok("config set domains.kb.autopush true");
    sandbox
}

#[test]
fn a_failed_push_is_only_a_warning() {
    let written = with_autopush().json("write kb New --content x");
    assert_contains(string(&written["warnings"][0]), "not pushed");
}

#[test]
fn autocommit_commits_exactly_its_own_paths() {
    let sandbox = with_autopush();
    sandbox.ok("write kb New --content x");
    sandbox.run_git("init --bare remote.git");
    sandbox.run_git("remote add origin remote.git");
    sandbox.run_git("push -u origin HEAD");

    sandbox.ok("move New --title Newer");

    assert_eq!(
        sandbox.run_git("show --name-only --no-renames --format=%s @{upstream}"),
        "move New\n\nkb/new.md\nkb/newer.md\n"
    );
    assert_eq!(
        sandbox.run_git("status --porcelain kb"),
        " M kb/dirty.md\nM  kb/staged.md\n"
    );
}
