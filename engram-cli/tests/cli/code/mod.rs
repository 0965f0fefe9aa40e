//! A memory beside code in git: drift, the notes that a diff affects, projects and imports.

mod affected;
mod drift;
mod importing;
mod projects;

use serde_json::Value;

use crate::{Run, Sandbox, array, string};

const KILN: &str = "\
MAX_CONE = 6


def fire_kiln(pots, hours=12):
    check_vents(pots)
    return heat(pots, hours)


def cool_kiln(pots):
    return wait(pots)
";
const FIRING: &str = "# Firing\n\n- [fact] `fire_kiln` takes 12 hours\n";
const COOLING: &str = "# Cooling\n\n- [fact] `cool_kiln` in src/kiln.py only waits\n";

/// Returns a sandbox with the repository `app`, whose one commit has the code and no domain.
fn repository() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.put("app/src/kiln.py", KILN);
    sandbox.run_git("-C app init --quiet --initial-branch=main");
    sandbox.commit("app");
    sandbox
}

/// Like [`repository`], with a committed domain of its own that has two notes about the code.
fn project() -> Sandbox {
    let sandbox = repository();
    sandbox.ok_in("app", "init");
    sandbox.put("app/engrams/firing.md", FIRING);
    sandbox.put("app/engrams/cooling.md", COOLING);
    sandbox.commit("app");
    sandbox
}

impl Sandbox {
    /// Commits everything in the checkout `folder`, and returns the short id of the commit.
    fn commit(&self, folder: &str) -> String {
        self.run_git(&format!("-C {folder} add --all"));
        self.run_git(&format!(
            "-C {folder} commit --quiet --allow-empty --message=Work"
        ));
        self.run_git(&format!("-C {folder} rev-parse HEAD"))[..7].to_owned()
    }

    #[track_caller]
    fn replace_in(&self, path: &str, old: &str, new: &str) {
        assert!(self.get(path).contains(old), "{path} lacks {old}");
        self.put(path, &self.get(path).replace(old, new));
    }

    /// Edits the code of `app`, and commits everything there.
    #[track_caller]
    fn change_code(&self, old: &str, new: &str) -> String {
        self.replace_in("app/src/kiln.py", old, new);
        self.commit("app")
    }

    fn run_in(&self, folder: &str, line: &str) -> Run {
        Run::of(self.command(line).current_dir(self.path(folder)), "")
    }

    #[track_caller]
    fn ok_in(&self, folder: &str, line: &str) -> String {
        let run = self.run_in(folder, line);
        assert_eq!(run.code, 0, "engram {line}: {}", run.err);
        run.out
    }

    #[track_caller]
    fn json_in(&self, folder: &str, line: &str) -> Value {
        serde_json::from_str(&self.ok_in(folder, &format!("{line} --json"))).unwrap()
    }
}

/// Returns the field `key` of each of `items`.
fn each<'a>(items: &'a Value, key: &str) -> Vec<&'a str> {
    array(items).iter().map(|item| string(&item[key])).collect()
}
