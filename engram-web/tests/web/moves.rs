//! Rights follow a domain that is certain to have moved, and never reach another one.

use std::fs;

use engram_web::{Accounts, Right};
use serde_json::{Value, json};

use crate::support::{Site, assert_contains};

const ACCOUNTS_FILE: &str = "home/data/accounts.json";

fn site() -> Site {
    Site::on_files().with_account("ada", &[("kb", Right::Write)])
}

/// Moves the very folder, which the store recognises.
fn move_folder(site: &Site, from: &str, to: &str) {
    fs::create_dir_all(site.path(to).parent().unwrap()).unwrap();
    fs::rename(site.path(from), site.path(to)).unwrap();
}

/// Puts another folder named `kb` in the place of the first, which the store can only guess at.
fn replace_with_namesake(site: &mut Site) {
    site.write("copy/kb/plum.md", "Plum");
    move_folder(site, "kb/reflections", "copy/kb/reflections");
    fs::remove_dir_all(site.path("kb")).unwrap();
    site.roots = vec!["copy/kb"];
    site.memory();
}

/// Returns the rights of the one account as `domain: right`.
fn rights(site: &Site) -> Vec<String> {
    let memory = site.memory();
    let account = Accounts::load(memory.home())
        .unwrap()
        .list(&memory)
        .remove(0);
    let rights = account.rights.iter();
    rights
        .map(|(domain, right)| format!("{domain}: {right}"))
        .collect()
}

fn stored_accounts(site: &Site) -> Value {
    serde_json::from_str(&site.read(ACCOUNTS_FILE)).unwrap()
}

/// Leaves the accounts as a file that names only folders.
fn forget_identities(site: &Site) {
    let mut stored = stored_accounts(site);
    stored
        .as_object_mut()
        .unwrap()
        .shift_remove("domains")
        .unwrap();
    site.write(ACCOUNTS_FILE, &stored.to_string());
}

#[test]
fn a_server_honours_a_right_after_its_folder_has_moved() {
    let mut site = site();
    move_folder(&site, "kb", "elsewhere/glazes");
    site.roots = vec!["elsewhere/glazes", "vault"];

    let site = site.serve();

    let reply = site
        .agent("ada")
        .call_tool("read_engram", json!({ "id": "plum" }));
    reply.assert_served();
    assert_contains(&reply.text, "engram://glazes/plum");
    assert_eq!(rights(&site), ["glazes: write"]);
}

#[test]
fn a_shared_right_follows_several_moves_and_a_save_between_them() {
    let mut site = Site::on_files().with_account("ada", &[]);
    site.update_accounts(|accounts, memory| {
        accounts.share(memory.root("kb")?, Some(Right::Read));
        Ok(())
    });
    move_folder(&site, "kb", "second");
    site.roots = vec!["second"];
    site.update_accounts(|accounts, _| accounts.new_token("ada"));
    move_folder(&site, "second", "third");
    site.roots = vec!["third"];
    assert_eq!(rights(&site), ["third: read"]);
}

#[test]
fn a_new_domain_in_the_old_folder_gets_no_right() {
    let mut site = site();
    move_folder(&site, "kb", "glazes");
    site.write("kb/secret.md", "Secret");
    site.roots = vec!["kb", "glazes"];
    assert_eq!(rights(&site), ["glazes: write"]);
}

#[test]
fn a_right_in_a_new_domain_does_not_pass_to_the_one_that_had_its_folder() {
    let mut site = site();
    move_folder(&site, "kb", "glazes");
    site.write("kb/secret.md", "Secret");
    site.roots = vec!["kb", "glazes"];
    site.update_accounts(|accounts, memory| {
        accounts.grant("ada", memory.root("kb")?, Some(Right::Admin))
    });
    assert_eq!(rights(&site), ["glazes: write", "kb: admin"]);
}

#[test]
fn two_domains_that_swap_folders_keep_their_own_rights() {
    let rights_at_first = [("kb", Right::Write), ("vault", Right::Comment)];
    let site = Site::on_files().with_account("ada", &rights_at_first);
    move_folder(&site, "kb", "aside");
    move_folder(&site, "vault", "kb");
    move_folder(&site, "aside", "vault");
    assert_eq!(rights(&site), ["kb: comment", "vault: write"]);
}

#[test]
fn a_domain_that_moves_into_a_deleted_ones_folder_gets_none_of_its_rights() {
    let rights_at_first = [("kb", Right::Write), ("vault", Right::Comment)];
    let mut site = Site::on_files().with_account("ada", &rights_at_first);
    fs::remove_dir_all(site.path("kb")).unwrap();
    move_folder(&site, "vault", "kb");
    site.roots = vec!["kb"];
    assert_eq!(rights(&site), ["kb: comment"]);
}

#[test]
fn a_guessed_move_leaves_the_right_in_no_domain() {
    let mut site = site();
    // Opening the domain records its name, which is what the guess goes by.
    site.memory();
    replace_with_namesake(&mut site);
    assert_eq!(rights(&site), Vec::<String>::new());

    site.write("kb/secret.md", "Secret");
    site.roots = vec!["kb"];

    assert_eq!(rights(&site), Vec::<String>::new());
}

#[test]
fn a_file_that_names_only_folders_keeps_its_rights() {
    let site = site();
    forget_identities(&site);
    fs::remove_file(site.path("home/data/domains.json")).unwrap();
    assert_eq!(rights(&site), ["kb: write"]);
}

#[test]
fn a_file_that_names_only_folders_follows_a_move() {
    let mut site = site();
    forget_identities(&site);
    move_folder(&site, "kb", "glazes");
    site.roots = vec!["glazes"];
    assert_eq!(rights(&site), ["glazes: write"]);
}

#[test]
fn the_file_stays_at_its_first_version_and_keyed_by_folder() {
    let site = site();
    let stored = stored_accounts(&site);
    let memory = site.memory();
    let folder = memory.root("kb").unwrap().to_str().unwrap();
    assert_eq!(stored["version"], 1);
    assert_eq!(
        stored["accounts"]["ada"]["rights"],
        json!({ folder: "write" })
    );
}
