//! What a write or a share leaves alone in the user's repository.

use super::{KILN, Member, Remote, put_script};
use crate::{Run, assert_contains, assert_lacks};

fn pushing_member(remote: &Remote) -> Member {
    let member = remote.member();
    member.ok("config set autopush true");
    member
}

#[test]
fn a_write_during_any_git_operation_is_refused_and_gives_its_text_back() {
    let operations = [
        ("rebase side", "rebase"),
        ("merge side", "merge"),
        ("cherry-pick side", "cherry-pick"),
        ("revert --no-edit HEAD~", "revert"),
        ("bisect start HEAD HEAD~2", "bisect"),
    ];
    for (command, name) in operations {
        let member = Remote::new().member();
        member.git("switch --quiet --create side");
        member.commit_file("code.txt", "side");
        member.git("switch --quiet main");
        member.commit_file("code.txt", "one");
        member.commit_file("code.txt", "two");
        member.try_git(command);

        for autocommit in ["true", "false"] {
            member.ok(&format!("config set autocommit {autocommit}"));
            let error = member
                .sandbox
                .error_of("edit kiln --append '- [fact] It is precious'");

            assert_contains(&error, &format!("a git {name} is under way"));
            assert_contains(&error, "- [fact] It is precious");
        }
        assert_contains(&member.sandbox.error_of("share"), "under way");
        assert_eq!(member.note("kiln.md"), KILN);
    }
}

#[test]
fn with_a_detached_head_a_write_is_saved_and_not_committed() {
    let member = Remote::new().member();
    member.git("switch --quiet --detach");

    assert_contains(
        &member.run("write kb Glaze --content Shiny").err,
        "not committed",
    );

    member.git("switch --quiet main");
    assert_contains(&member.note("glaze.md"), "Shiny");
}

#[test]
fn autopush_sends_none_of_the_users_commits() {
    let remote = Remote::new();
    let member = pushing_member(&remote);
    member.commit_file("wip.txt", "unfinished code");
    member.commit_file("wip.md", "unfinished note");

    let run = member.run("write kb Glaze --content Shiny");

    assert_contains(&run.err, "edits made by hand");
    assert_contains(&remote.note("glaze.md"), "Shiny");
    assert_lacks(&remote.everything(), "unfinished");
    assert_lacks(&remote.everything(), "made by hand");
    member.git("push");
}

#[test]
fn a_share_leaves_the_index_the_stash_and_other_files_alone() {
    let remote = Remote::new();
    let first = remote.member();
    let second = remote.member();
    first.append("It is theirs");
    first.share();
    second.commit_file("code.txt", "committed");
    second.put_note("code.txt", "stashed");
    second.git("stash --quiet");
    second.put_note("code.txt", "staged");
    second.git("add code.txt");
    second.put_note("code.txt", "edited");
    second.append("It is ours");
    let own_commit = second.git("rev-parse HEAD~");

    second.share();

    assert_eq!(second.git("status --short"), "MM code.txt\n");
    assert_eq!(second.git("show :code.txt stash:code.txt"), "stagedstashed");
    second.git(&format!("merge-base --is-ancestor {own_commit} main"));
    assert_lacks(&remote.everything(), "code.txt");
}

#[test]
fn a_domain_with_autopush_off_stays_here_when_its_neighbour_is_pushed() {
    let diary = ("diary/MANIFEST.md", "---\ndomain_name: diary\n---\n");
    let remote = Remote::holding("notes/", &[("notes/kiln.md", KILN), diary]);
    let member = pushing_member(&remote);
    member.ok("config set domains.diary.autopush false");
    member.ok("write diary Secret --content Secret");

    member.append("It is new");
    member.share();

    assert_contains(&remote.note("kiln.md"), "It is new");
    assert_lacks(&remote.everything(), "Secret");
}

#[test]
fn a_move_between_a_private_and_a_shared_domain_tells_nothing_private() {
    let remote = Remote::holding("", &[("kiln.md", KILN), ("index.md", "See [[Kiln]].\n")]);
    let member = pushing_member(&remote);
    member.ok("init hidden");
    member.ok("config set domains.hidden.autocommit false");
    member.ok("write hidden Grudge --content Text");

    member.ok("move Grudge --to-domain kb --title Lesson");
    let run = member.run("move Kiln --to-domain hidden --title Feud");

    assert_contains(&run.err, "kb/index.md is shared");
    assert_contains(&remote.note("lesson.md"), "Text");
    for word in ["grudge", "feud", "hidden"] {
        assert_lacks(&remote.everything().to_lowercase(), word);
    }
}

#[test]
fn conflict_markers_fail_the_check_mark_the_note_and_are_not_sent() {
    let remote = Remote::new();
    let member = remote.member();
    let markers = "<<<<<<< HEAD\n- cone 7\n=======\n- cone 8\n>>>>>>> side\n";
    member.put_note("howto.md", &format!("# How\n\n```\n{markers}```\n"));
    assert_eq!(member.run("check").code, 0);

    member.commit_file("kiln.md", &format!("# Kiln\n\n{markers}"));

    assert_eq!(member.run("check").code, 1);
    assert_contains(&member.run("read kiln").err, "conflict markers");
    assert_eq!(
        member.sandbox.json("search kiln")["hits"][0]["has_conflict"],
        true
    );
    assert_contains(&member.run("share").err, "kiln.md is not sent");
    assert_eq!(remote.note("kiln.md"), KILN);
}

#[test]
fn a_hook_that_refuses_a_secret_stops_the_commit_and_the_share() {
    let remote = Remote::new();
    let member = pushing_member(&remote);
    let hook = "! git grep --cached SECRET -- '*.md'";
    put_script(&member.sandbox, "clone/.git/hooks/pre-commit", hook);

    assert_contains(
        &member.run("write kb Glaze --content SECRET").err,
        "not committed",
    );
    assert_contains(&member.sandbox.error_of("share"), "nothing was shared");

    assert_eq!(member.git("status --short"), "?? glaze.md\n");
    assert_lacks(&remote.everything(), "SECRET");
}

#[test]
fn what_git_writes_to_stderr_is_not_taken_for_its_answer() {
    let remote = Remote::new();
    let member = pushing_member(&remote);
    let mut command = member.sandbox.command("write kb Glaze --content Shiny");

    let run = Run::of(command.env("GIT_TRACE2", "1"), "");

    assert_eq!(run.err, "");
    assert_contains(&remote.note("glaze.md"), "Shiny");
}

#[test]
fn a_repository_that_git_distrusts_is_reported() {
    let member = Remote::new().member();
    for line in ["write kb Glaze --content Shiny", "status", "share"] {
        let mut command = member.sandbox.command(line);

        let run = Run::of(command.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"), "");

        assert_contains(&(run.out + &run.err), "safe.directory");
    }
}

#[test]
fn the_commits_of_a_share_are_the_users_and_are_signed() {
    let remote = Remote::new();
    let first = remote.member();
    let second = remote.member();
    first.append("It is theirs");
    first.share();
    let sign = "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature";
    put_script(&second.sandbox, "sign", sign);
    second.git(&format!(
        "config gpg.program '{}'",
        second.sandbox.path("sign").display()
    ));
    second.git("config commit.gpgsign true");
    second.append("It is ours");

    second.share();

    let commit = remote.git("cat-file commit main");
    assert_contains(&commit, "committer Test <test@example.com>");
    assert_contains(&commit, "gpgsig signature");
}

#[test]
fn an_ignored_path_does_not_stop_the_commit_of_the_others() {
    let member = Remote::holding("", &[("kiln.md", KILN), ("index.md", "[[Kiln]]\n")]).member();
    member.sandbox.put("user/.config/git/ignore", "oven.md\n");

    let run = member.run("move kiln --title Oven");

    assert_eq!((run.code, run.err.as_str()), (0, ""));
    assert_eq!(member.git("show HEAD:index.md"), "[[Oven]]\n");
}

#[test]
fn a_path_that_looks_like_a_pattern_stands_for_itself() {
    let member = Remote::holding("", &[("a.md", "# A\n"), ("[a].md", "# Odd\n")]).member();
    member.put_note("a.md", "# Edited by hand\n");

    member.ok("edit Odd --append More");

    assert_eq!(member.git("status --short"), " M a.md\n");
}

#[test]
fn control_characters_stay_out_of_commit_messages() {
    let member = Remote::new().member();

    member.ok("edit kiln --append More --reason 'red \u{1b}[31m\u{7} alert'");

    assert_eq!(member.git("log -1 --format=%s"), "red [31m alert\n");
}

#[test]
fn without_a_login_name_the_actor_is_the_name_that_git_knows() {
    let member = Remote::new().member();
    let mut command = member.sandbox.command("edit kiln --append More");

    Run::of(command.env_remove("USER"), "");

    assert_eq!(
        member.sandbox.json("log")["changes"][0]["actor"],
        "human:Test"
    );
}

#[test]
fn a_branch_that_the_remote_lacks_is_not_published() {
    let remote = Remote::new();
    let member = remote.member();
    member.git("switch --quiet --create private");
    member.append("It is new");

    assert_contains(&member.sandbox.error_of("share"), "git push --set-upstream");

    assert_eq!(remote.git("branch"), "* main\n");
}

#[test]
fn a_note_that_differs_only_in_the_index_does_not_stop_a_share() {
    let remote = Remote::new();
    let member = remote.member();
    member.git("rm --quiet --cached kiln.md");
    member.put_note("gone.md", "Gone");
    member.git("add --intent-to-add gone.md");
    std::fs::remove_file(member.sandbox.path("clone/gone.md")).unwrap();

    member.ok("share");

    assert_eq!(member.git("status --porcelain"), "");
}
