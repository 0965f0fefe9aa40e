//! Collections of other tools are read by those tools' rules, and what is written works there.

mod any_collection;
mod dendron;
mod detection;
mod logseq;
mod obsidian;
mod sites;
mod writing;

use engram_loop::{Evolve, Finding, NewEngram, Rule, Successor};

use crate::world::{World, read};

const OBSIDIAN: (&str, &str) = (".obsidian/app.json", "{}");

/// Runs `test` on `files` as they are, and again as a Windows editor and a careless hand leave them.
fn in_each_form(files: &[(&str, &str)], test: impl Fn(&World)) {
    let forms: [fn(&str) -> String; 3] = [
        str::to_owned,
        |text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")),
        |text| text.replace('\n', " \n"),
    ];
    for form in forms {
        let world = World::new(&[]);
        for (path, text) in files {
            world.put(path, &form(text));
        }
        test(&world);
    }
}

impl World {
    /// Returns the permalink that each link of `id` leads to, `!` for a broken one, or `-` for one
    /// that leads outside the notes.
    fn destinations(&self, id: &str) -> Vec<String> {
        let links = read(&self.open(), id).links.into_iter();
        links
            .map(|link| match link.resolved {
                Some(address) => address.permalink().to_owned(),
                None if link.broken => "!".to_owned(),
                None => "-".to_owned(),
            })
            .collect()
    }

    fn findings(&self) -> Vec<Finding> {
        let evolved = self.open().evolve(&Evolve::default()).unwrap();
        evolved.report.findings
    }

    fn findings_of(&self, rule: &str) -> Vec<Finding> {
        let mut evolve = Evolve::default();
        evolve.rules = vec![Rule::named(rule).unwrap()];
        self.open().evolve(&evolve).unwrap().report.findings
    }

    /// Applies the mechanical findings, and returns the diff.
    fn fix(&self) -> String {
        self.open().writer().fix(&Evolve::default()).unwrap().diff
    }

    /// Writes "Cache policy", and supersedes it with "Cache rules".
    fn write_and_supersede(&self) {
        let memory = self.open();
        let old = NewEngram::new("Cache policy", "Keep pages for a day.");
        let new = Successor::New(NewEngram::new("Cache rules", "Keep pages for a week."));
        memory.writer().write("kb", &old).unwrap();
        let writer = memory.writer();
        writer.supersede("Cache policy", &new, None, &[]).unwrap();
    }

    #[track_caller]
    fn assert_is_quiet(&self) {
        let findings = self.findings();
        assert!(findings.is_empty(), "{findings:#?}");
    }
}
