//! A share neither brings back what the team has removed, nor sends what was taken back here.

use std::fs;

use serde_json::json;

use super::{KILN, Member, Remote};
use crate::{assert_contains, assert_lacks};

/// Returns a writer and a reader beside code. The reader has taken in the line `It is wrong`
/// without the code around it, and the writer has removed that line since.
fn with_a_line_taken_back(remote: &Remote) -> (Member, Member) {
    let writer = remote.member();
    let reader = remote.member();
    writer.commit_file("main.rs", "fn theirs() {}\n");
    writer.append("It is wrong");
    writer.git("push --quiet");
    reader.share();
    writer.put_note("kiln.md", KILN);
    writer.share();
    (writer, reader)
}

#[test]
fn a_pull_does_not_bring_back_what_the_team_removed() {
    for pull in [
        "rebase --reapply-cherry-picks",
        "merge --no-edit origin/main",
    ] {
        let remote = Remote::beside_code();
        let (_, reader) = with_a_line_taken_back(&remote);
        reader.git("fetch --quiet");
        reader.git(pull);
        assert_contains(&reader.note("kiln.md"), "It is wrong");

        reader.share();

        assert_eq!(remote.note("kiln.md"), KILN);
        assert_eq!(reader.note("kiln.md"), KILN);
    }
}

#[test]
fn a_rebase_right_after_a_share_has_nothing_of_engrams_to_replay() {
    let remote = Remote::beside_code();
    let (writer, reader) = with_a_line_taken_back(&remote);
    reader.commit_file("wip.txt", "unfinished");
    reader.share();
    for member in [&writer, &reader] {
        member.append(&format!("It is in {}", member.sandbox.path("").display()));
        member.share();
    }

    reader.git("pull --rebase");

    assert_eq!(reader.note("kiln.md"), remote.note("kiln.md"));
}

#[test]
fn sharing_one_domain_does_not_hide_a_removal_from_its_neighbour() {
    let other = ("art/MANIFEST.md", "---\ndomain_name: art\n---\n");
    let remote = Remote::holding("notes/", &[("notes/kiln.md", KILN), other]);
    let writer = remote.member();
    let reader = remote.member();
    writer.ok("write art Vase --content Tall");
    writer.append("It is wrong");
    writer.share();
    reader.ok("share --domain kb");
    writer.put_note("kiln.md", KILN);
    writer.share();
    reader.ok("edit kiln --tag fresh");

    reader.ok("share --domain art");
    reader.ok("share --domain kb");

    assert_eq!(remote.note("kiln.md"), KILN.replace("clay", "clay, fresh"));
}

#[test]
fn a_share_that_was_cut_short_does_not_pass_the_teams_lines_off_as_ours() {
    let remote = Remote::new();
    let writer = remote.member();
    let reader = remote.member();
    writer.append("It is wrong");
    writer.share();
    reader.sandbox.put("clone/.git/refs/heads/main.lock", "");
    assert_contains(
        &reader.sandbox.error_of("share"),
        "in the folder, and not committed",
    );
    fs::remove_file(reader.sandbox.path("clone/.git/refs/heads/main.lock")).unwrap();
    writer.put_note("kiln.md", KILN);
    writer.share();

    reader.share();

    assert_eq!(remote.note("kiln.md"), KILN);
}

#[test]
fn what_a_forced_push_removed_is_not_sent_again() {
    let remote = Remote::new();
    let writer = remote.member();
    let reader = remote.member();
    writer.append("It has leaked");
    writer.share();
    reader.share();
    writer.git("reset --hard HEAD~");
    writer.git("push --force");
    reader.ok("edit kiln --tag fresh");

    assert_contains(&reader.run("share").err, "was rewritten");

    assert_contains(&remote.note("kiln.md"), "fresh");
    assert_lacks(&remote.everything(), "leaked");
}

#[test]
fn text_that_was_deleted_before_a_share_never_leaves() {
    let remote = Remote::new();
    let member = remote.member();
    member.ok("write kb Salary --content Salary");
    member.ok("delete salary --purge");
    member.append("It has a Salary");
    member.ok("edit kiln --replace Salary --with lid");

    member.share();

    assert_contains(&remote.note("kiln.md"), "lid");
    assert_lacks(&remote.everything(), "Salary");
}

#[test]
fn autopush_holds_back_a_note_that_was_also_edited_by_hand() {
    let remote = Remote::new();
    let member = remote.member();
    member.ok("config set autopush true");
    member.put_note("kiln.md", &format!("{KILN}A draft\n"));

    assert_contains(
        &member.run("edit kiln --tag fresh").err,
        "edits made by hand",
    );

    assert_eq!(remote.note("kiln.md"), KILN);
    member.share();
    member.append("It is new");
    assert_eq!(remote.note("kiln.md"), member.note("kiln.md"));
}

#[test]
fn a_file_that_git_ignores_is_not_merged_into_the_teams_namesake() {
    let remote = Remote::new();
    let writer = remote.member();
    let member = remote.member();
    writer.ok("write kb Diary --content Public");
    writer.share();
    member.sandbox.put("clone/.git/info/exclude", "diary.md\n");
    member.put_note("diary.md", "Private\n");

    assert_contains(&member.ok("share"), "conflicted copy");
    member.share();

    assert_lacks(&remote.everything(), "Private");
}

#[test]
fn a_credential_that_was_typed_by_hand_leaves_only_by_force() {
    let remote = Remote::new();
    let member = remote.member();
    member.put_note(
        "access.md",
        &format!("The token is ghp_{}\n", "a1B2c3D4e5F6".repeat(3)),
    );

    assert_contains(&member.run("share").err, "access.md is not sent");
    assert_lacks(&remote.everything(), "ghp_");

    member.ok("share --force");
    assert_contains(&remote.note("access.md"), "ghp_");
}

#[test]
fn a_deletion_that_meets_an_edit_which_is_not_committed_is_a_conflict() {
    let remote = Remote::new();
    let deleter = remote.member();
    let member = remote.member();
    deleter.ok("delete kiln");
    deleter.share();
    member.ok("config set autopush true");
    member.put_note("kiln.md", &format!("{KILN}A draft\n"));

    assert_contains(
        &member.run("write kb Glaze --content Shiny").err,
        "one side deleted",
    );

    assert_contains(&member.note("kiln.md"), "A draft");
}

#[test]
fn notes_are_not_sent_from_a_feature_branch_to_the_branch_that_it_tracks() {
    let remote = Remote::new();
    let member = remote.member();
    member.git("switch --quiet --create feature --track origin/main");
    member.append("It is unreleased");

    assert_contains(&member.sandbox.error_of("share"), "from the branch feature");

    assert_eq!(remote.note("kiln.md"), KILN);
}

#[test]
fn a_note_that_differs_only_in_the_index_does_not_stop_a_share() {
    let remote = Remote::new();
    let member = remote.member();
    member.put_note("kiln.md", "Staged\n");
    member.git("add kiln.md");
    member.put_note("kiln.md", KILN);

    assert_eq!(member.share()["outgoing"], json!([]));

    assert_eq!(member.git("show :kiln.md"), "Staged\n");
}
