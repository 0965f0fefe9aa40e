//! Ninety simulated days of use, through `Memory` and the real model.

mod stress;
mod world;

use std::path::PathBuf;

use clap::Args;
use engram_loop::{Decision, Draft, Fate, HouseRule, Learner, Memory};

use self::world::World;
use crate::{Outcome, corpus, random::Random};

const DAYS: usize = 90;
/// All wordings of one lesson are journalled within this many days.
const LESSON_SPAN_DAYS: usize = 40;
const ONE_OFF_LINES_PER_DAY: usize = 2;
const REPORTS_PER_DAY: usize = 6;
const DAYS_BETWEEN_CORRECTIONS: usize = 6;
/// The step through the script's corrections, which spreads the like ones among the others.
const CORRECTION_STRIDE: usize = 4;
/// How many of the script's corrections are alike.
const LIKE_CORRECTIONS: usize = 5;
const FLOOD_LESSONS: usize = 40;

#[derive(Args)]
pub(crate) struct Simulate {
    /// A folder of notes whose sentences serve as one-off journal lines
    noise: PathBuf,
    /// Seeds what happens on which day
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// A simulation under way, and what learning has done in it so far.
struct Simulation {
    world: World,
    random: Random,
    /// The one-off lines that have not been used yet.
    noise: Vec<String>,
    promoted_lines: Vec<String>,
    weakened_paths: Vec<String>,
    proposed_rules: Vec<HouseRule>,
    canary_trips: usize,
}

impl Simulate {
    pub(crate) fn run(self) -> Outcome {
        let noise = corpus::sentences(&self.noise)?;
        let scratch = tempfile::tempdir()?;
        let mut random = Random::new(self.seed);
        let mut simulation = Simulation {
            world: World::new(scratch.path(), &mut random)?,
            random,
            noise,
            promoted_lines: Vec::new(),
            weakened_paths: Vec::new(),
            proposed_rules: Vec::new(),
            canary_trips: 0,
        };
        for (day, lessons) in simulation.schedule_lessons().into_iter().enumerate() {
            simulation.live_day(day, lessons)?;
            simulation.live_night(day)?;
        }
        simulation.print_what_was_learned();

        let memory = simulation.world.session(DAYS, "end")?;
        simulation.print_effect_on_ranking(&memory)?;
        stress::repeat_one_search(&simulation.world, &memory, DAYS)?;
        let flood = simulation.draw_noise(FLOOD_LESSONS)?;
        stress::flood(&simulation.world, DAYS, &flood)?;
        let memory = simulation
            .world
            .session(DAYS + stress::FLOOD_DAYS, "night")?;
        stress::grow_ledgers(&simulation.world, &memory)
    }
}

impl Simulation {
    /// Returns how many topics get reports. The last quarter gets none, and serves as a control.
    fn reported_topics(&self) -> usize {
        self.world.script.topics.len() * 3 / 4
    }

    /// Returns, for each day, the wordings of recurring lessons that are journalled on it.
    fn schedule_lessons(&mut self) -> Vec<Vec<String>> {
        let mut schedule = vec![Vec::new(); DAYS];
        for wordings in &self.world.script.lessons {
            let first_day = self.random.below(DAYS - LESSON_SPAN_DAYS);
            for wording in wordings {
                let day = first_day + self.random.below(LESSON_SPAN_DAYS);
                schedule[day].push(wording.clone());
            }
        }
        schedule
    }

    /// Takes `count` one-off lines that have not been used before.
    fn draw_noise(&mut self, count: usize) -> Outcome<Vec<String>> {
        if self.noise.len() < count {
            return Err("too few sentences".into());
        }
        let mut lines = Vec::new();
        for _ in 0..count {
            let position = self.random.below(self.noise.len());
            lines.push(self.noise.swap_remove(position));
        }
        Ok(lines)
    }

    /// Journals the day's lessons and some one-off lines, and reports on some searches.
    fn live_day(&mut self, day: usize, mut lines: Vec<String>) -> Outcome {
        lines.extend(self.draw_noise(ONE_OFF_LINES_PER_DAY)?);
        for (session, line) in lines.iter().enumerate() {
            self.world.journal(day, &session.to_string(), line)?;
        }
        let topic_count = self.reported_topics();
        for session in 0..REPORTS_PER_DAY {
            let memory = self.world.session(day, &session.to_string())?;
            self.world
                .search_and_report(&memory, topic_count, &mut self.random)?;
        }
        Ok(())
    }

    /// Runs the learning loop's steps, and keeps every change that they make.
    fn live_night(&mut self, day: usize) -> Outcome {
        let memory = self.world.session(day, "night")?;
        let learner = memory.learner();
        if day.is_multiple_of(DAYS_BETWEEN_CORRECTIONS) {
            self.correct_a_draft(&learner, day / DAYS_BETWEEN_CORRECTIONS)?;
        }
        self.proposed_rules.extend(learner.mine()?);
        let pass = learner.consolidate()?;
        if pass.canary.is_some() {
            self.canary_trips += 1;
            learner.clear_canary(true)?;
            return Ok(());
        }
        for candidate in pass.candidates {
            if candidate.fate == Fate::Promoted {
                self.promoted_lines.push(candidate.text);
            }
        }
        for demotion in pass.demotions {
            self.weakened_paths.push(demotion.path);
        }
        for waiting in &learner.overview()?[0].changes {
            learner.decide(&waiting.change.id, &Decision::Keep)?;
        }
        Ok(())
    }

    fn correct_a_draft(&self, learner: &Learner<'_>, number: usize) -> Outcome {
        let corrections = &self.world.script.corrections;
        let [text, approved] = &corrections[number * CORRECTION_STRIDE % corrections.len()];
        let mut draft = Draft::default();
        draft.kind = "email".into();
        draft.text = text.clone();
        draft.approved = Some(approved.clone());
        learner.approve(&draft)?;
        Ok(())
    }

    fn print_what_was_learned(&self) {
        let lessons = &self.world.script.lessons;
        let is_promoted = |wording: &String| self.promoted_lines.contains(wording);
        let is_lesson = |line: &&String| lessons.iter().any(|wordings| wordings.contains(line));
        let found = lessons
            .iter()
            .filter(|wordings| wordings.iter().any(is_promoted))
            .count();
        let drafts = self.promoted_lines.iter().filter(is_lesson).count();
        println!(
            "recurring lessons promoted: {found} of {}, in {drafts} drafts",
            lessons.len()
        );
        let one_offs = self.promoted_lines.len() - drafts;
        println!(
            "one-off lines promoted: {one_offs} of {}",
            ONE_OFF_LINES_PER_DAY * DAYS
        );

        let is_useful = |path: &&String| self.world.useful_paths.contains(path);
        let useful = self.weakened_paths.iter().filter(is_useful).count();
        println!(
            "engrams weakened: {}, of which useful: {useful}",
            self.weakened_paths.len()
        );
        println!("canary trips in ordinary use: {}", self.canary_trips);

        let others = self.world.script.corrections.len() - LIKE_CORRECTIONS;
        println!(
            "rules from {LIKE_CORRECTIONS} like and {others} other corrections: {}",
            self.proposed_rules.len()
        );
        for rule in &self.proposed_rules {
            println!("  {}", rule.text);
        }
    }

    fn print_effect_on_ranking(&self, memory: &Memory) -> Outcome {
        let world = &self.world;
        let reported = 0..self.reported_topics();
        let control = reported.end..world.script.topics.len();
        for (name, topics) in [
            ("topics with reports", reported),
            ("the other topics", control),
        ] {
            let measure = || world.mean_reciprocal_rank(memory, topics.clone());
            let with = measure()?;
            let without = world.without_learning(measure)?;
            println!("MRR of new queries on {name}: {with:.3} with feedback, {without:.3} without");
        }
        Ok(())
    }
}
