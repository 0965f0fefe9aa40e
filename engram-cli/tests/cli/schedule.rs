//! The timers for loops. The schedulers' own programs are stand-ins, so that no test sets a real timer.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::Value;

use crate::{Run, Sandbox, assert_contains, assert_lacks, string};

/// A domain's name with all that a shell, cron, systemd or XML would take for its own.
const AWKWARD_NAME: &str = r#"50% "R&D" <it's> $HOME"#;
/// Keeps the user's table in the file `crontab` of their home.
const CRONTAB: &str = r#"case $1 in
-l) cat "$HOME/crontab" 2>/dev/null || { echo "no crontab for test" >&2; exit 1; } ;;
-) cat >"$HOME/crontab" ;;
esac"#;
const RECORDER: &str = r#"echo "$@" >>"$HOME/calls""#;

/// Returns a sandbox whose domain has a link that the evolve loop can mend.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new(&[
        ("a.md", "[[Glaze recipies]]\n"),
        ("glaze.md", "# Glaze recipes\n"),
    ]);
    put_program(&sandbox, "crontab", CRONTAB);
    put_program(&sandbox, "systemctl", RECORDER);
    put_program(&sandbox, "launchctl", RECORDER);
    sandbox
}

fn put_program(sandbox: &Sandbox, name: &str, script: &str) {
    let path = format!("user/bin/{name}");
    sandbox.put(&path, &format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(sandbox.path(&path), fs::Permissions::from_mode(0o755)).unwrap();
}

fn schedule(sandbox: &Sandbox, arguments: &str) -> Run {
    let path = format!("{}:/usr/bin:/bin", sandbox.path("user/bin").display());
    let mut command = sandbox.command(&format!("schedule {arguments}"));
    Run::of(command.env("PATH", path).env("GITHUB_TOKEN", "hunter2"), "")
}

fn rename_domain(sandbox: &Sandbox) {
    sandbox.put(
        "kb/MANIFEST.md",
        &format!(
            "---\ndomain_name: {}\n---\n",
            serde_json::json!(AWKWARD_NAME)
        ),
    );
}

#[test]
fn the_line_for_cron_runs_the_loop_with_no_environment() {
    let sandbox = sandbox();
    rename_domain(&sandbox);
    let line = schedule(&sandbox, "evolve --with cron").out;
    let command = line.strip_prefix("*/10 * * * * ").unwrap();
    assert_lacks(&command.replace(r"\%", ""), "%");

    let mut shell = sandbox.sealed("/bin/sh");
    shell
        .env_clear()
        .env("HOME", sandbox.path("user"))
        .current_dir("/");
    let run = Run::of(shell.args(["-c", &command.replace(r"\%", "%")]), "");

    assert_eq!(run.code, 0, "{}", run.err);
    assert_contains(&sandbox.get("kb/a.md"), "[[glaze|");
    assert_eq!(sandbox.json("evolve status")["last"]["runner"], "cron");
}

#[test]
fn a_timer_finds_an_agent_under_the_home_and_holds_no_secret() {
    let sandbox = sandbox();
    put_program(&sandbox, "claude", "");
    sandbox.ok("reflect init");
    for scheduler in ["cron", "systemd", "launchd"] {
        let run = schedule(&sandbox, &format!("reflect --with {scheduler}"));

        assert_contains(
            &run.out,
            &format!("{}:", sandbox.path("user/bin").display()),
        );
        assert_lacks(&run.out, "hunter2");
        assert_contains(&run.err, "does not get GITHUB_TOKEN");
    }
    assert!(!sandbox.path("user/calls").exists());
}

#[test]
fn cron_keeps_the_users_lines_and_one_of_ours() {
    let sandbox = sandbox();
    let own_lines = b"# caf\xE9\n@daily backup # engram-evolve-kb-old\n";
    fs::write(sandbox.path("user/crontab"), own_lines).unwrap();

    schedule(&sandbox, "evolve --with cron --install");
    schedule(&sandbox, "evolve --with cron --install --every 2h");
    let table = fs::read(sandbox.path("user/crontab")).unwrap();
    let added = str::from_utf8(table.strip_prefix(own_lines).unwrap()).unwrap();
    assert!(
        added.starts_with("0 */2 * * * ") && added.lines().count() == 1,
        "{added}"
    );

    sandbox.ok("domain remove kb");
    assert_contains(
        &schedule(&sandbox, "evolve --with cron --domain kb --remove").out,
        "removed",
    );
    assert_eq!(fs::read(sandbox.path("user/crontab")).unwrap(), own_lines);
}

#[test]
fn a_user_with_no_crontab_gets_one() {
    let sandbox = sandbox();
    sandbox.ok("learn init");
    schedule(&sandbox, "learn --with cron --install");
    assert!(sandbox.get("user/crontab").starts_with("0 3 * * * "));
}

#[test]
fn a_crontab_that_can_not_be_read_is_not_replaced() {
    let sandbox = sandbox();
    put_program(
        &sandbox,
        "crontab",
        &format!("{RECORDER}; echo denied >&2; exit 1"),
    );

    assert_contains(
        &schedule(&sandbox, "evolve --with cron --install").err,
        "denied",
    );
    assert_eq!(sandbox.get("user/calls"), "-l\n");
}

#[test]
fn a_systemd_timer_is_installed_and_removed() {
    let sandbox = sandbox();

    let installed = schedule(&sandbox, "evolve --with systemd --install --json").out;
    let installed: Value = serde_json::from_str(&installed).unwrap();
    let unit = format!("{}.timer", string(&installed["name"]));
    let file = format!("user/.config/systemd/user/{unit}");
    assert_contains(&sandbox.get(&file), "OnCalendar=*:0/10\n");
    assert_contains(
        &sandbox.get("user/calls"),
        &format!("--user enable --now {unit}"),
    );

    schedule(&sandbox, "evolve --with systemd --remove");
    assert!(!sandbox.path(&file).exists());
    assert_contains(
        &sandbox.get("user/calls"),
        &format!("--user disable --now {unit}"),
    );
}

#[test]
fn a_loop_that_is_off_gets_no_timer() {
    assert_contains(
        &schedule(&sandbox(), "learn --with cron --install").err,
        "learning is off",
    );
}

#[test]
fn a_domain_of_the_same_name_elsewhere_has_a_timer_of_its_own() {
    let sandbox = sandbox();
    sandbox.put("other/kb/a.md", "");
    schedule(&sandbox, "evolve --with cron --install");
    schedule(&sandbox, "evolve --with cron --install --root other/kb");
    assert_eq!(sandbox.get("user/crontab").lines().count(), 2);
}

#[test]
fn a_name_stays_text_for_systemd_and_launchd() {
    let sandbox = sandbox();
    rename_domain(&sandbox);

    let service = schedule(&sandbox, "evolve --with systemd").out;
    let installed = schedule(&sandbox, "evolve --with launchd --install --json").out;

    assert_contains(&service, r#""--domain=50%% \"R&D\" <it's> $HOME""#);
    let installed: Value = serde_json::from_str(&installed).unwrap();
    let path = string(&installed["files"][0]["path"]);
    assert_contains(
        &fs::read_to_string(path).unwrap(),
        r#"--domain=50% "R&amp;D" &lt;it's&gt; $HOME<"#,
    );
    assert_contains(&sandbox.get("user/calls"), path);
}
