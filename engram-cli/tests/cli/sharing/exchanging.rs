//! What `share` brings in and sends out.

use std::fs;

use serde_json::json;

use super::{KILN, Member, Remote, put_script};
use crate::{assert_contains, assert_lacks, string};

/// Returns two members, of whom the first has shared another edit of a line than the second made.
fn with_two_edits_of_a_line(remote: &Remote) -> (Member, Member) {
    let first = remote.member();
    let second = remote.member();
    first.ok("edit kiln --replace 'cone 6' --with 'cone 7'");
    second.ok("edit kiln --replace 'cone 6' --with 'cone 8'");
    first.share();
    (first, second)
}

#[test]
fn bullets_tags_and_verifications_of_two_people_are_all_kept() {
    let remote = Remote::new();
    let members = [remote.member(), remote.member()];
    for (member, word) in members.iter().zip(["one", "two"]) {
        member.ok(&format!("config set actor {word}"));
        member.ok(&format!(
            "edit kiln --append '- [fact] From {word}' --tag {word}"
        ));
        member.ok("verify kiln");
    }

    for member in members.iter().chain(&members) {
        assert_eq!(member.share()["conflicts"], json!([]));
    }

    let note = remote.note("kiln.md");
    for part in [
        "From one\n- [fact] From two\n",
        "[clay, one, two]",
        "human:one",
        "human:two",
    ] {
        assert_contains(&note, part);
    }
    for member in &members {
        assert_eq!(member.note("kiln.md"), note);
        assert_eq!(
            member.git("status --short --branch"),
            "## main...origin/main\n"
        );
    }
    assert_eq!(remote.git("log --merges"), "");
}

#[test]
fn two_edits_of_a_line_become_a_finding_that_its_command_settles() {
    let remote = Remote::new();
    let (first, second) = with_two_edits_of_a_line(&remote);

    assert_eq!(second.share()["conflicts"][0]["path"], "kiln.md");
    first.share();

    assert_contains(
        &first.note("kiln.md"),
        "cone 7\n- [fact] It fires at cone 8\n",
    );
    assert_contains(&first.ok("search cone"), "has an unsettled conflict");
    let finding = first.sandbox.json("evolve --rule merge-conflict")["findings"][0].take();
    assert_eq!(finding["class"], "judgment");
    let command = string(&finding["action"]).split('`').nth(1).unwrap();
    first.ok(command.trim_start_matches("engram "));
    assert_eq!(first.note("kiln.md"), KILN.replace("cone 6", "cone 7"));
}

#[test]
fn an_edit_follows_a_note_that_the_other_side_moved() {
    for mover_shares_first in [true, false] {
        let remote = Remote::new();
        let mover = remote.member();
        let editor = remote.member();
        mover.ok("move kiln --title Oven");
        editor.append("It is new");

        if mover_shares_first {
            mover.share();
        }
        editor.share();
        mover.share();

        assert_contains(&remote.note("oven.md"), "It is new");
        assert_lacks(&remote.git("ls-tree --name-only main"), "kiln.md");
    }
}

#[test]
fn a_note_that_was_deleted_here_and_changed_there_stays_as_a_conflict() {
    let remote = Remote::new();
    let editor = remote.member();
    let deleter = remote.member();
    editor.append("It is new");
    editor.share();
    deleter.ok("delete kiln");

    let report = deleter.share();

    assert_contains(string(&report["conflicts"][0]["description"]), "deleted");
    assert_contains(&deleter.note("kiln.md"), "It is new");
}

#[test]
fn a_note_that_cannot_be_merged_is_kept_as_a_copy() {
    let remote = Remote::holding("", &[("odd.md", "---\ntitle: a: b\n---\nLine\n")]);
    let first = remote.member();
    let second = remote.member();
    first.put_note("odd.md", "---\ntitle: a: b\n---\nLine one\n");
    second.put_note("odd.md", "---\ntitle: a: b\n---\nLine two\n");
    first.share();

    let report = second.share();

    let copy = string(&report["incoming"][0]["path"]);
    assert_contains(&second.note(copy), "Line two");
    assert_contains(&second.note("odd.md"), "Line one");
    assert_contains(&second.ok("evolve --rule conflict-copy"), "conflicted copy");
}

#[test]
fn a_dry_run_shows_both_directions_and_changes_nothing() {
    let remote = Remote::new();
    let (_, second) = with_two_edits_of_a_line(&remote);
    second.put_note("glaze.md", "# Glaze\n");
    let state = || {
        (
            second.git("status --short --branch"),
            second.note("kiln.md"),
            remote.everything(),
        )
    };
    let before = state();

    let preview = second.sandbox.json("share --dry-run")["domains"][0].take();

    assert_eq!(state(), before);
    let report = second.share();
    for field in ["incoming", "outgoing", "conflicts"] {
        assert_ne!(preview[field], json!([]), "{field}");
        assert_eq!(preview[field], report[field], "{field}");
    }
}

#[test]
fn status_counts_what_waits_in_each_direction() {
    let remote = Remote::new();
    let (_, second) = with_two_edits_of_a_line(&remote);
    second.put_note("glaze.md", "# Glaze\n");
    second.git("fetch");
    let unshared = || second.sandbox.json("status")["domains"][0]["unshared"].take();

    assert_eq!(
        unshared(),
        json!({ "remote": "origin/main", "incoming": 1, "outgoing": 2 })
    );
    second.share();
    assert_eq!(
        unshared(),
        json!({ "remote": "origin/main", "incoming": 0, "outgoing": 0 })
    );
}

#[test]
fn what_came_in_is_in_the_log_and_can_be_undone() {
    let remote = Remote::new();
    let first = remote.member();
    let second = remote.member();
    first.append("It is new");
    first.share();

    let report = second.share();

    assert_eq!(
        second.sandbox.json("log")["changes"][0]["change"],
        report["change"]
    );
    second.ok("undo");
    assert_eq!(second.note("kiln.md"), KILN);
}

#[test]
fn offline_it_changes_nothing_and_says_what_to_do() {
    let member = Remote::new().member();
    member.put_note("glaze.md", "# Glaze\n");

    let error = member.sandbox.error_of("share");

    assert_contains(
        &error,
        "run `engram share --domain kb` once it can be reached",
    );
    assert_eq!(member.git("status --short"), "?? glaze.md\n");
}

#[test]
fn a_refused_push_loses_nothing_and_goes_out_later() {
    let remote = Remote::new();
    let member = remote.member();
    member.append("It is new");
    put_script(
        &remote.sandbox,
        "team.git/hooks/pre-receive",
        "echo protected; exit 1",
    );

    assert_contains(&member.sandbox.error_of("share"), "protected");

    fs::remove_file(remote.sandbox.path("team.git/hooks/pre-receive")).unwrap();
    member.share();
    assert_contains(&remote.note("kiln.md"), "It is new");
}

#[test]
fn a_push_that_another_one_overtakes_is_merged_and_tried_again() {
    let remote = Remote::new();
    let rival = remote.member();
    let member = remote.member();
    rival.append("It is the rival");
    member.append("It is ours");
    let rival_clone = rival.sandbox.path("clone");
    let overtake = format!(
        "rm \"$0\"; unset GIT_DIR; git -C '{}' push",
        rival_clone.display()
    );
    put_script(&member.sandbox, "clone/.git/hooks/pre-push", &overtake);

    member.share();

    assert_contains(
        &remote.note("kiln.md"),
        "It is the rival\n- [fact] It is ours\n",
    );
}

#[test]
fn beside_code_only_notes_move_and_git_can_still_pull_and_push() {
    let remote = Remote::beside_code();
    let first = remote.member();
    let second = remote.member();
    first.commit_file("main.rs", "fn theirs() {}\n");
    first.append("It is theirs");
    first.git("push");
    second.commit_file("wip.txt", "unfinished");
    second.append("It is ours");

    second.share();
    first.share();
    first.ok("edit kiln --replace 'is ours' --with 'is edited'");
    first.share();
    let report = second.share();

    assert_eq!(report["conflicts"], json!([]));
    assert_eq!(second.note("kiln.md"), first.note("kiln.md"));
    assert_eq!(second.sandbox.get("clone/main.rs"), "fn main() {}\n");
    assert_lacks(&remote.everything(), "unfinished");
    second.git("pull --no-rebase --no-edit");
    second.git("push");
}

#[test]
fn a_branch_that_was_reset_does_not_take_back_the_teams_notes() {
    let remote = Remote::beside_code();
    let first = remote.member();
    let second = remote.member();
    first.commit_file("main.rs", "fn theirs() {}\n");
    first.append("It is theirs");
    first.git("push");
    second.share();
    second.git("reset --hard HEAD~");

    second.share();

    assert_contains(&remote.note("kiln.md"), "It is theirs");
    assert_contains(&second.note("kiln.md"), "It is theirs");
}

#[test]
fn the_teams_other_files_in_the_domain_come_in_too() {
    let remote = Remote::new();
    let first = remote.member();
    let second = remote.member();
    first.commit_file("plan.svg", "<svg/>");
    first.git("push");

    second.share();

    assert_eq!(second.note("plan.svg"), "<svg/>");
    assert_eq!(
        second.git("status --short --branch"),
        "## main...origin/main\n"
    );
}

#[test]
fn line_ends_are_those_that_git_would_check_out() {
    let remote = Remote::holding(
        "",
        &[("kiln.md", KILN), (".gitattributes", "*.md eol=crlf\n")],
    );
    let first = remote.member();
    let second = remote.member();
    first.append("It is theirs");
    second.append("It is ours");
    first.share();

    second.share();

    assert_contains(&second.note("kiln.md"), "theirs\r\n- [fact] It is ours\r\n");
    assert_lacks(&remote.note("kiln.md"), "\r");
    assert_eq!(second.git("status --short"), "");
}

#[test]
fn the_merge_driver_lets_git_merge_two_bullets() {
    for pull in ["pull --rebase", "pull --no-rebase --no-edit"] {
        let remote = Remote::beside_code();
        let first = remote.member();
        let second = remote.member();
        first.append("It is theirs");
        first.share();
        second.append("It is ours");
        second.ok("share --install-merge-driver");

        second.git(pull);

        assert_contains(&second.note("kiln.md"), "It is theirs\n");
        assert_contains(&second.note("kiln.md"), "It is ours\n");
    }
}

#[test]
fn with_autopush_a_write_after_a_teammates_push_goes_out() {
    let remote = Remote::new();
    let first = remote.member();
    let second = remote.member();
    first.append("It is theirs");
    first.share();
    second.ok("config set autopush true");

    second.append("It is ours");

    assert_contains(
        &remote.note("kiln.md"),
        "It is theirs\n- [fact] It is ours\n",
    );
    assert_eq!(second.note("kiln.md"), remote.note("kiln.md"));
}

#[test]
fn with_autopush_an_unsaved_edit_by_hand_is_merged_and_stays_here() {
    let remote = Remote::new();
    let first = remote.member();
    let second = remote.member();
    first.append("It is theirs");
    first.share();
    second.ok("config set autopush true");
    second.put_note("kiln.md", &format!("{KILN}- [fact] It is a draft\n"));

    second.ok("write kb Glaze --content Shiny");

    assert_contains(
        &second.note("kiln.md"),
        "It is theirs\n- [fact] It is a draft\n",
    );
    assert_eq!(second.git("status --short"), " M kiln.md\n");
    assert_lacks(&remote.everything(), "draft");
}

#[test]
fn a_rename_of_letter_case_deletes_nothing_where_both_names_are_one_file() {
    let remote = Remote::new();
    let renamer = remote.member();
    let member = remote.member();
    renamer.git("mv kiln.md Kiln.md");
    renamer.git("commit -m Rename");
    renamer.git("push");
    // On a disk that ignores case, the second name leads to the file already.
    let second_name = member.sandbox.path("clone/Kiln.md");
    if !second_name.exists() {
        fs::hard_link(member.sandbox.path("clone/kiln.md"), second_name).unwrap();
        member.sandbox.put("clone/.git/info/exclude", "Kiln.md\n");
    }

    let run = member.run("share");

    assert_contains(&run.err, "is the same file as kiln.md");
    assert_eq!(member.note("kiln.md"), KILN);
}
