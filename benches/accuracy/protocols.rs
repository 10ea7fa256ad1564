//! The rows of the benchmark.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Instant;

use gramline::formats::read_frames;
use gramline::recognizer::{Model, Settings, Strictness};
use gramline::skeleton::{Camera, Motion, performer};
use gramline::training::evaluation::{StreamFigures, Truth};
use gramline::training::{
    Collection, Corpus, Entry, Footage, Recipe, Role, Span, Take, best_class, train_by,
};
use itertools::Itertools;
use rayon::prelude::*;

use crate::play::Played;
use crate::sets::Sets;

/// The lines that a row prints.
type Lines = anyhow::Result<Vec<String>>;
type Protocol = fn(Bench<'_>) -> Lines;

pub const PROTOCOLS: [(&str, Protocol); 16] = [
    ("clips utkinect", |bench| bench.clips("utkinect")),
    ("clips msr-action3d", |bench| bench.clips("msr-action3d")),
    ("clips uav-gesture", |bench| bench.clips("uav-gesture")),
    ("stream uav-gesture", |bench| bench.stream("uav-gesture", 1, figures)),
    ("stream precog", |bench| bench.stream("precog", 1, figures)),
    ("stream utkinect", |bench| bench.stream("utkinect", 1, figures)),
    ("stream swipes", |bench| bench.stream("swipes", 1, figures)),
    ("stream msrc12", |bench| bench.stream("msrc12", 1, figures)),
    ("stream falls", |bench| bench.stream("falls", 1, figures)),
    ("contest hands", |bench| bench.stream("hands", 1, contest)),
    ("partly-marked msrc12", |bench| bench.stream("msrc12", 12, figures)),
    ("fewshot msrc12", |bench| bench.fewshot("msrc12")),
    ("untaught msrc12", |bench| bench.untaught("msrc12")),
    ("quiet msrc12", |bench| bench.quiet("msrc12", &["bow", "duck", "kick"])),
    ("quiet precog", |bench| bench.quiet("precog", &[])),
    ("quiet swipes", |bench| bench.quiet("swipes", &[])),
];

/// The takes of each label that teach in `fewshot`.
const SHOTS: usize = 3;

pub struct Bench<'a> {
    pub sets: &'a mut Sets,
    pub settings: Settings,
    pub recipe: Recipe,
    pub strictness: &'a [f32],
    pub labels: bool,
    /// The seconds that each model took to train.
    pub trainings: &'a RefCell<Vec<f64>>,
}

/// A model, and the stretches on which it is scored.
type Trial = (Model, Vec<(Arc<Motion>, f64, Vec<Truth>)>);

fn figures(played: &[Played]) -> String {
    describe(&StreamFigures::of(&played.iter().map(Played::playback).collect_vec(), None))
}

fn describe(figures: &StreamFigures) -> String {
    let StreamFigures { f1, recall, false_events, false_per_min, delay_s, end_s, .. } = *figures;
    let [f1, recall, rate, delay, end] =
        [f1, recall, false_per_min, delay_s, end_s].map(|it| it.unwrap_or(f64::NAN));
    format!(
        "F1 {f1:.3}  recall {recall:.3}  false {false_events} ({rate:.2} a minute)  delay {delay:.2} s  end {end:.2} s"
    )
}

fn contest(played: &[Played]) -> String {
    let spans = played.iter().map(|one| one.truths.len()).sum::<usize>() as f64;
    let all = played.iter().flat_map(Played::overlaps).collect_vec();
    let (hits, sum) = (all.iter().flatten().count() as f64, all.iter().flatten().sum::<f64>());
    format!(
        "detected {:.3}  false {:.3}  overlap {:.3}",
        hits / spans,
        (all.len() as f64 - hits) / spans,
        sum / hits
    )
}

fn false_rate(played: &[Played], unit: (f64, &str)) -> String {
    let starts: usize = played.iter().map(|one| one.episodes.len()).sum();
    let seconds: f64 = played.iter().map(|one| one.seconds).sum();
    format!("false {starts} ({:.2} {})", starts as f64 * unit.0 / seconds, unit.1)
}

fn truth(entry: &Entry) -> Option<Truth> {
    Some(Truth::new(entry.label()?, entry.span.start, entry.span.end))
}

/// The whole recordings whose first row passes.
fn recordings(set: &Collection, keep: impl Fn(&Entry) -> bool) -> Vec<(Arc<Motion>, f64, Vec<Truth>)> {
    let entries = |footage: &Footage| footage.entries.iter().map(|&entry| &set.entries[entry]).collect_vec();
    let kept = set
        .recordings
        .iter()
        .filter(|footage| entries(footage).first().is_some_and(|it| it.is_labelled() && keep(it)));
    kept.map(|footage| {
        (footage.motion.clone(), f64::MIN, entries(footage).into_iter().filter_map(truth).collect())
    })
    .collect()
}

/// The corpus in which only every `every`th take is marked.
fn partly_marked(mut corpus: Corpus, every: usize) -> Corpus {
    let takes = std::mem::take(&mut corpus.takes).into_iter().enumerate();
    let (marked, others): (Vec<_>, Vec<_>) = takes.partition(|(place, _)| place % every == 0);
    corpus.takes = marked.into_iter().map(|(_, take)| take).collect();
    corpus.unmarked.extend(others.iter().map(|(_, take)| take.span));
    let listed = corpus.takes.iter().map(|take| take.span.recording).collect_vec();
    if every > 1 { corpus.subset(|span| listed.contains(&span.recording)) } else { corpus }
}

impl Bench<'_> {
    fn train(&self, corpus: &Corpus) -> anyhow::Result<Model> {
        let began = Instant::now();
        let trained = train_by(self.recipe, corpus, &self.settings, &())?;
        self.trainings.borrow_mut().push(began.elapsed().as_secs_f64());
        Ok(trained.model)
    }

    /// The corpus of the rows that pass, by those who may train and whom a fold does not hold out.
    fn corpus(
        &self,
        set: &Collection,
        fold: Option<usize>,
        keep: impl Fn(&Entry) -> bool,
    ) -> anyhow::Result<Corpus> {
        let people = self.sets.people;
        let trains = |subject| people.trains(subject) && fold.is_none_or(|fold| !people.tests(fold, subject));
        Ok(set.corpus_of(|entry| trains(set.entries[entry].span.subject) && keep(&set.entries[entry]))?)
    }

    /// Plays the trials as calibrated, and at each strictness that was asked for.
    fn score(&self, labels: &[Arc<str>], trials: &[Trial], summary: impl Fn(&[Played]) -> String) -> Lines {
        let mut lines = Vec::new();
        for (place, &strictness) in [0.0].iter().chain(self.strictness).enumerate() {
            let mut played = Vec::new();
            for (model, stretches) in trials {
                let model = Arc::new(model.clone().with_strictness(&Strictness::uniform(strictness))?);
                played.par_extend(stretches.par_iter().map(|(motion, from, truths)| {
                    Played::of(&model, labels, motion.between(*from, f64::MAX), truths.clone())
                }));
            }
            lines.push(if place == 0 {
                summary(&played)
            } else {
                format!("strictness {strictness}: {}", summary(&played))
            });
            let playbacks = played.iter().map(Played::playback).collect_vec();
            for (class, label) in labels.iter().enumerate().filter(|_| place == 0 && self.labels) {
                lines.push(format!("{label:<24} {}", describe(&StreamFigures::of(&playbacks, Some(class)))));
            }
        }
        Ok(lines)
    }

    fn clips(mut self, name: &'static str) -> Lines {
        let (set, people) = (self.sets.get(name)?, self.sets.people);
        self.settings.clips_only = true;
        let mut right = Vec::new();
        for fold in 0..people.folds() {
            let model = self.train(&self.corpus(&set, Some(fold), |_| true)?)?;
            for (place, entry) in
                set.entries.iter().enumerate().filter(|(_, it)| people.tests(fold, it.span.subject))
            {
                let best = || model.classify(set.clip(place)).as_deref().and_then(best_class);
                right.extend(
                    entry
                        .label()
                        .map(|label| best().is_some_and(|best| model.labels()[best] == set.labels[label])),
                );
            }
        }
        Ok(vec![format!(
            "accuracy {:.3}",
            right.iter().filter(|&&right| right).count() as f64 / right.len() as f64
        )])
    }

    fn stream(self, name: &'static str, every: usize, summary: fn(&[Played]) -> String) -> Lines {
        let (set, people) = (self.sets.get(name)?, self.sets.people);
        let trial = |fold| -> anyhow::Result<Trial> {
            let model = self.train(&partly_marked(self.corpus(&set, Some(fold), |_| true)?, every))?;
            Ok((model, recordings(&set, |entry| people.tests(fold, entry.span.subject))))
        };
        self.score(&set.labels, &(0..people.folds()).map(trial).try_collect::<_, Vec<_>, _>()?, summary)
    }

    /// Every second label is taught, and the others are performed without pause.
    fn untaught(self, name: &'static str) -> Lines {
        let (set, people) = (self.sets.get(name)?, self.sets.people);
        let taught = |entry: &Entry| entry.label().is_some_and(|label| label % 2 == 0);
        let (mut familiar, mut strange) = (Vec::new(), Vec::new());
        for fold in 0..people.folds() {
            let model = self.train(&self.corpus(&set, Some(fold), taught)?)?;
            let held_out = |known: bool| {
                recordings(&set, |it| people.tests(fold, it.span.subject) && taught(it) == known)
            };
            familiar.push((model.clone(), held_out(true)));
            strange.push((model, held_out(false)));
        }
        let strange = self.score(&set.labels, &strange, |played| false_rate(played, (60.0, "a minute")))?;
        let familiar = self.score(&set.labels, &familiar, figures)?;
        Ok(strange
            .iter()
            .zip(familiar)
            .map(|(strange, familiar)| format!("{strange}; taught: {familiar}"))
            .collect())
    }

    /// Each person teaches the first takes of a recording of each label, cut out. The rest of it is scored.
    fn fewshot(self, name: &'static str) -> Lines {
        let (set, people) = (self.sets.get(name)?, self.sets.people);
        let mut trials = Vec::new();
        for subject in (0..set.subjects.len()).filter(|&subject| people.scores(subject)) {
            let own = recordings(&set, |entry| entry.span.subject == subject).into_iter();
            let own =
                own.unique_by(|(_, _, truths)| truths[0].label).filter(|(_, _, truths)| truths.len() > SHOTS);
            let (mut corpus, mut rests) = (Corpus::new(set.rig.clone(), set.labels.clone()), Vec::new());
            for (motion, _, truths) in own {
                for &Truth { label, start, end, .. } in &truths[..SHOTS] {
                    let (clip, recording) = (motion.between(start, end), corpus.motions.len());
                    corpus.motions.push(Motion { times: clip.times.into(), poses: clip.poses.into() }.into());
                    corpus.takes.push(Take {
                        span: Span { recording, subject, start, end },
                        label,
                        name: String::new(),
                    });
                }
                rests.push((
                    motion,
                    truths[SHOTS - 1].end.midpoint(truths[SHOTS].start),
                    truths[SHOTS..].into(),
                ));
            }
            trials.push((self.train(&corpus.subset(|_| true))?, rests));
        }
        self.score(&set.labels, &trials, figures)
    }

    /// A model of all labels but those that are everyday actions, on people who mean to give no gesture.
    fn quiet(self, name: &'static str, everyday: &[&str]) -> Lines {
        let (set, people) = (self.sets.get(name)?, self.sets.people);
        let is_gesture =
            |entry: &Entry| entry.label().is_none_or(|label| !everyday.contains(&&*set.labels[label]));
        let model = self.train(&self.corpus(&set, None, is_gesture)?)?;
        let mut idle = Vec::new();
        for other in [self.sets.get("everyday")?, self.sets.get("falls")?] {
            let entries = other
                .entries
                .iter()
                .filter(|it| it.role == Role::Background && people.scores(it.span.subject));
            let motion = |entry: &Entry| {
                let frames =
                    read_frames(&other.recordings[entry.span.recording].path, &other.reading.options)?;
                anyhow::Ok((
                    performer(&frames, model.rig(), &Camera::default())?.into(),
                    f64::MIN,
                    Vec::new(),
                ))
            };
            idle.extend(entries.collect_vec().into_par_iter().map(motion).collect::<Result<Vec<_>, _>>()?);
        }
        self.score(&set.labels, &[(model, idle)], |played| false_rate(played, (3600.0, "an hour")))
    }
}
