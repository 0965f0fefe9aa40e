//! Ninety simulated days of use, through `Memory` and the real model.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use clap::Args;
use engram_index::{LocalEmbedder, Model};
use engram_loop::{
    Date, Decision, Draft, Fate, Feedback, JournalEntry, Memory, Options, Search, Verdict,
};
use serde::Deserialize;

use crate::{
    Outcome,
    corpus::{Random, sentences},
    median,
};

#[derive(Args)]
pub(crate) struct Simulate {
    /// A folder of notes whose sentences serve as one-off journal lines
    noise: PathBuf,
    /// Seeds what happens on which day
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// The made-up material in learning.json.
#[derive(Deserialize)]
struct Script {
    /// Each lesson in four wordings.
    lessons: Vec<Vec<String>>,
    topics: Vec<String>,
    /// What the four engrams on a topic say.
    angles: Vec<String>,
    queries_with_feedback: Vec<String>,
    queries_without: Vec<String>,
    /// Drafts and final texts. The first five are corrected alike, and the rest each in its own way.
    corrections: Vec<[String; 2]>,
}

struct World {
    _dir: tempfile::TempDir,
    root: PathBuf,
    options: Options,
    script: Script,
    /// For each topic, the angle that really helps.
    useful: Vec<usize>,
}

const DAYS: usize = 90;

impl World {
    fn new(random: &mut Random) -> Outcome<Self> {
        let (dir, script): (_, Script) = (
            tempfile::tempdir()?,
            serde_json::from_str(include_str!("learning.json"))?,
        );
        let root = dir.path().join("work");
        fs::create_dir(&root)?;
        fs::write(
            root.join("MANIFEST.md"),
            "---\njournal: on\nlearn: on\n---\n",
        )?;
        for (at, topic) in script.topics.iter().enumerate() {
            for (n, angle) in script.angles.iter().enumerate() {
                let text = format!(
                    "---\ntype: playbook\ntitle: {topic} {n}\n---\n\n{}\n",
                    angle.replace("{}", topic)
                );
                fs::write(root.join(format!("{at}-{n}.md")), text)?;
            }
        }
        let mut options = crate::options(&root, &dir.path().join("home"))?;
        options.actor = Some("human:simulated".into());
        Memory::open(options.clone())?.sync(&[], false)?;
        options.embedder = Some(Arc::new(LocalEmbedder::new(
            &Model::DEFAULT,
            &options.home.models,
        )));
        let useful = script.topics.iter().map(|_| random.below(4)).collect();
        Ok(Self {
            _dir: dir,
            root,
            options,
            script,
            useful,
        })
    }

    fn on(&self, day: usize, session: &str) -> Outcome<Memory> {
        let mut options = self.options.clone();
        options.today = Some("2026-01-01".parse::<Date>()?.plus_days(day as i32));
        let memory = Memory::open(options)?;
        let mut scope = memory.scope().clone();
        scope.session = Some(format!("{day}-{session}"));
        Ok(memory.scoped(scope))
    }

    /// The mean reciprocal rank of the useful engram, on queries that never gave feedback.
    fn reciprocal_rank(&self, memory: &Memory, topics: std::ops::Range<usize>) -> Outcome<f64> {
        let mut ranks = Vec::new();
        for at in topics {
            for query in &self.script.queries_without {
                let hits = memory
                    .search(&Search::new(query.replace("{}", &self.script.topics[at])))?
                    .hits;
                let rank = hits
                    .iter()
                    .position(|hit| hit.path == format!("{at}-{}.md", self.useful[at]));
                ranks.push(rank.map_or(0.0, |rank| 1.0 / (rank + 1) as f64));
            }
        }
        Ok(ranks.iter().sum::<f64>() / ranks.len() as f64)
    }

    /// Searches one of the first `topics`, and reports on one of the first three hits. One report in five is wrong.
    fn use_it(&self, memory: &Memory, topics: usize, random: &mut Random) -> Outcome {
        let (at, queries) = (random.below(topics), &self.script.queries_with_feedback);
        let query = queries[random.below(queries.len())].replace("{}", &self.script.topics[at]);
        let hit = &memory.search(&Search::new(&query))?.hits[random.below(3)];
        let helped = (hit.path == format!("{at}-{}.md", self.useful[at])) != (random.below(5) == 0);
        let against = if random.below(4) == 0 {
            Verdict::Contradicted
        } else {
            Verdict::Unhelpful
        };
        let mut feedback = Feedback::new(if helped { Verdict::Helped } else { against });
        feedback.query = query;
        if !hit.path.contains('/') {
            memory.learner().report(&hit.path, &feedback)?;
        }
        Ok(())
    }
}

fn journal(memory: &Memory, line: &str) -> Outcome {
    let mut entry = JournalEntry::new("Open the tracker and take the oldest ticket");
    (entry.learned, entry.session) = (line.to_owned(), memory.scope().session.clone());
    Ok(memory.writer().journal(None, &entry).map(drop)?)
}

impl Simulate {
    pub(crate) fn run(self) -> Outcome {
        let (random, mut noise) = (&mut Random(self.seed), sentences(&self.noise)?);
        let world = World::new(random)?;
        let Script {
            lessons,
            topics,
            corrections,
            ..
        } = &world.script;
        let (used, mut journals) = (topics.len() * 3 / 4, vec![Vec::new(); DAYS]);
        for wordings in lessons {
            let start = random.below(DAYS - 40);
            wordings
                .iter()
                .for_each(|line| journals[start + random.below(40)].push(line.clone()));
        }
        let mut draw = |random: &mut Random| {
            (!noise.is_empty())
                .then(|| noise.swap_remove(random.below(noise.len())))
                .ok_or("too few sentences")
        };
        let (mut promoted, mut weakened, mut rules, mut false_alarms) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for (day, lines) in journals.iter().enumerate() {
            for (n, line) in lines
                .iter()
                .cloned()
                .chain([draw(random)?, draw(random)?])
                .enumerate()
            {
                journal(&world.on(day, &n.to_string())?, &line)?;
            }
            (0..6).try_for_each(|n| world.use_it(&world.on(day, &n.to_string())?, used, random))?;
            let memory = world.on(day, "night")?;
            let learner = memory.learner();
            // The like corrections are spread among the others.
            if let Some([text, approved]) =
                (day % 6 == 0).then(|| &corrections[day / 6 * 4 % corrections.len()])
            {
                let mut draft = Draft::default();
                (draft.kind, draft.text, draft.approved) =
                    ("email".into(), text.clone(), Some(approved.clone()));
                learner.approve(&draft)?;
            }
            rules.extend(learner.mine()?);
            let pass = learner.consolidate()?;
            if pass.canary.is_some() {
                false_alarms += 1;
                learner.clear_canary(true)?;
                continue;
            }
            promoted.extend(
                pass.candidates
                    .into_iter()
                    .filter(|own| own.fate == Fate::Promoted)
                    .map(|own| own.text),
            );
            weakened.extend(pass.demotions.into_iter().map(|own| own.path));
            for waiting in &learner.overview()?[0].changes {
                learner.decide(&waiting.change.id, &Decision::Keep)?;
            }
        }
        let found = lessons
            .iter()
            .filter(|wordings| promoted.iter().any(|text| wordings.contains(text)))
            .count();
        let wrong = promoted
            .iter()
            .filter(|text| !lessons.iter().flatten().any(|line| line == *text))
            .count();
        println!(
            "recurring lessons promoted: {found} of {}, in {} drafts",
            lessons.len(),
            promoted.len() - wrong
        );
        println!("one-off lines promoted: {wrong} of {}", 2 * DAYS);
        let is_useful = |path: &&String| {
            world
                .useful
                .iter()
                .enumerate()
                .any(|(at, n)| **path == format!("{at}-{n}.md"))
        };
        println!(
            "engrams weakened: {}, of which useful: {}",
            weakened.len(),
            weakened.iter().filter(is_useful).count()
        );
        println!("canary trips in ordinary use: {false_alarms}");
        println!(
            "rules from 5 like and {} other corrections: {}",
            corrections.len() - 5,
            rules.len()
        );
        rules.iter().for_each(|rule| println!("  {}", rule.text));

        let memory = world.on(DAYS, "end")?;
        let measure = || {
            Ok::<_, Box<dyn std::error::Error>>([
                world.reciprocal_rank(&memory, 0..used)?,
                world.reciprocal_rank(&memory, used..topics.len())?,
            ])
        };
        let with = measure()?;
        fs::write(world.root.join("MANIFEST.md"), "---\njournal: on\n---\n")?;
        let without = measure()?;
        fs::write(
            world.root.join("MANIFEST.md"),
            "---\njournal: on\nlearn: on\n---\n",
        )?;
        println!(
            "MRR of new queries on topics with reports: {:.3} with feedback, {:.3} without",
            with[0], without[0]
        );
        println!(
            "MRR of new queries on the other topics: {:.3} with feedback, {:.3} without",
            with[1], without[1]
        );

        let scores = || {
            Ok::<_, engram_loop::Error>(
                memory
                    .search(&Search::new(&topics[0]))?
                    .hits
                    .iter()
                    .map(|hit| hit.score)
                    .collect::<Vec<_>>(),
            )
        };
        let before = scores()?;
        for n in 0..500 {
            let hits = world
                .on(DAYS, &format!("loop{}", n % 5))?
                .search(&Search::new(&topics[0]))?
                .hits;
            memory.read(&hits[0].path, &[], &Default::default())?;
        }
        println!(
            "scores moved by 500 repeated searches and reads: {}",
            before
                .iter()
                .zip(scores()?)
                .filter(|(a, b)| *a != b)
                .count()
        );

        for line in (0..40)
            .map(|_| draw(random))
            .collect::<Result<Vec<_>, _>>()?
        {
            (1..4).try_for_each(|day| journal(&world.on(DAYS + day, "flood")?, &line))?;
        }
        let last = world.on(DAYS + 3, "night")?;
        let (count, pass) = (
            || fs::read_dir(world.root.join("lessons")).map_or(0, Iterator::count),
            || last.learner().consolidate(),
        );
        let (before, pass) = (count(), pass()?);
        println!(
            "a flood of 40 lessons wrote {} drafts: {}",
            count() - before,
            pass.canary.unwrap_or("no canary".into())
        );
        million(&world, &last)
    }
}

/// Times a search before and after a million further events in each ledger.
fn million(world: &World, memory: &Memory) -> Outcome {
    let time = || {
        let started = Instant::now();
        memory
            .search(&Search::new(&world.script.topics[1]))
            .map(|_| started.elapsed().as_secs_f64() * 1000.0)
    };
    let before = median((0..101).map(|_| time()).collect::<Result<_, _>>()?);
    let dir = fs::read_dir(memory.home().data.join("learn"))?
        .next()
        .ok_or("no ledger")??
        .path();
    let grow = |path: &Path, mark: &str| -> Outcome {
        let text = fs::read_to_string(path)?;
        let lines = text
            .lines()
            .filter(|line| line.contains(mark))
            .cycle()
            .take(1_000_000)
            .enumerate();
        let more: String = lines
            .map(|(n, line)| line.replace("\"session\":\"", &format!("\"session\":\"{n}")) + "\n")
            .collect();
        Ok(fs::write(path, text.clone() + &more)?)
    };
    grow(&dir.join("events.jsonl"), "\"event\":\"feedback\"")?;
    grow(&dir.join("retrievals.jsonl"), "")?;
    let (first, after) = (
        time()?,
        median((0..101).map(|_| time()).collect::<Result<_, _>>()?),
    );
    println!(
        "median search: {before:.1} ms; with a million events in each ledger {after:.1} ms ({first:.0} ms once, to fold them)"
    );
    Ok(())
}
