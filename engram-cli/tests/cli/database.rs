//! The commands on a PostgreSQL. `.ci/postgres` starts one and runs these.

use std::{fs, process::Command};

use crate::{Sandbox, assert_contains, stored::version_1, string, team::Team};

/// Copies the sandbox's instance into a new database, on which its commands then work.
fn import(sandbox: &mut Sandbox) {
    let server = std::env::var("ENGRAM_TEST_DATABASE_URL").expect("run this with .ci/postgres");
    let name = format!("engram_test_{}", fastrand::u64(..));
    let mut psql = Command::new("psql");
    psql.args([
        &server,
        "--no-psqlrc",
        "--quiet",
        "--command",
        &format!("CREATE DATABASE {name}"),
    ]);
    assert!(psql.status().unwrap().success());
    let mut url = url::Url::parse(&server).unwrap();
    url.set_path(&name);
    sandbox.database = Some(url.into());
    assert_contains(&sandbox.ok("database import"), "read back and compared");
}

/// Returns a machine with an empty disk on the database of `first`.
fn another_machine(first: &Sandbox) -> Sandbox {
    let mut sandbox = Sandbox::empty();
    sandbox.database.clone_from(&first.database);
    sandbox
}

#[test]
fn an_import_says_where_to_name_the_database() {
    assert_contains(
        &Sandbox::new(&[]).error_of("database import"),
        "set ENGRAM_DATABASE_URL",
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_machine_with_an_empty_disk_reads_changes_and_undoes() {
    let mut first = Sandbox::new(&[("kiln.md", "# Kiln\n")]);
    first.ok("edit kiln --append Quince");
    import(&mut first);
    let second = another_machine(&first);

    assert_contains(&second.ok("search quince"), "Kiln");
    second.ok("undo");

    assert_eq!(first.json("search quince")["hits"], serde_json::json!([]));
    assert_contains(&first.get("kb/kiln.md"), "Quince");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_a_release_stored_comes_back_whole_from_a_database() {
    let mut sandbox = version_1();
    // This takes back the fixture's interrupted change, as an import would.
    sandbox.ok("write kb New --content x");
    // This moves the fixture's house rules from its ledger into files.
    sandbox.ok("learn");
    let reports = |sandbox: &Sandbox| {
        ["log --limit 100", "users list", "list", "learn", "reflect"].map(|line| sandbox.json(line))
    };
    let before = reports(&sandbox);

    import(&mut sandbox);
    assert_eq!(reports(&sandbox), before);
    sandbox.ok("database export exported");
    sandbox.database = None;
    fs::remove_dir_all(sandbox.path("kb")).unwrap();
    fs::remove_dir_all(sandbox.path("home")).unwrap();
    fs::rename(sandbox.path("exported"), sandbox.path("home")).unwrap();

    assert_eq!(reports(&sandbox), before);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_team_domains_loop_opens_one_pull_request_for_all_machines() {
    let mut team = Team::with_fixable_findings();
    import(&mut team.sandbox);

    let beat = team.run_loop("evolve");
    assert!(beat["ran"]["pull_request"].is_string(), "{beat}");
    fs::remove_dir_all(team.sandbox.path("home")).unwrap();

    assert_eq!(team.run_loop("evolve")["idle"], "nothing is due");
    assert_contains(
        string(&team.github.close_pull_request()["body"]),
        "Settled:",
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_loop_whose_home_is_another_instance_does_not_run() {
    let mut team = Team::with_fixable_findings();
    let manifest = "---\nsharing: pull-request\nevolve_home: https://two.example\n---\n";
    team.sandbox.put("kb/MANIFEST.md", manifest);
    import(&mut team.sandbox);

    assert_contains(&team.try_loop("evolve").err, "runs at https://two.example");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_manifest_that_is_replaced_holds_on_every_machine() {
    let mut first = Sandbox::new(&[("kiln.md", "# Kiln\n")]);
    import(&mut first);
    first.put("new.md", "\u{FEFF}---\r\njournal: on\r\n---\r\n");
    first.put("broken.md", "---\njournal: [\n---\n");

    first.ok("domain manifest --from new.md");
    first.error_of("domain manifest --from broken.md");

    assert_contains(
        &another_machine(&first).ok("domain manifest"),
        "journal: on",
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_copy_of_an_export_has_its_rights_and_leaves_the_original_alone() {
    let mut sandbox = Sandbox::new(&[]);
    sandbox.ok("write kb Kiln --content Hot");
    sandbox.ok("users add bot --agent");
    import(&mut sandbox);
    sandbox.ok("database export backup");
    sandbox.database = None;
    sandbox.ok("users grant bot kb write --home backup");
    assert!(
        sandbox
            .sealed("cp")
            .args(["-R", "backup", "drill"])
            .status()
            .unwrap()
            .success()
    );

    sandbox.ok("undo --home drill");

    assert!(!sandbox.path("drill/domains/kb/kiln.md").exists());
    assert_contains(&sandbox.get("backup/domains/kb/kiln.md"), "Hot");
    assert_contains(&sandbox.ok("users list --home drill"), "kb: write");
}

#[test]
fn a_home_with_no_domain_is_not_imported() {
    let mut sandbox = Sandbox::empty();
    sandbox.database = Some("postgres://localhost:1/unused".into());
    assert_contains(&sandbox.error_of("database import"), "nothing to import");
}
