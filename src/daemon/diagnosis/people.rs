//! Whether each person, and each of their labels, can be recognised.

use itertools::Itertools;

use super::latch::{LINGER, Latch};
use crate::daemon::trouble::{Cause, Trouble};
use crate::recognizer::{Model, Person, Recognizer};
use crate::skeleton::{Conditions, PersonId};

/// Seconds for which joints must be missing, beyond those for which they are bridged.
const MISSING_FOR: f64 = 0.25;
/// Seconds for which frames must be too slow for a label, which one pause is not.
const SLOW_FOR: f64 = 2.0;
/// Seconds out of the frames after which a person is out of sight.
const UNSEEN_FOR: f64 = 0.4;
/// No model needs longer to warm up, in seconds, unless the frames are too far apart for it.
const WARM_UP: f64 = 3.0;
/// Frames that are so many seconds apart are slow enough to be the reason for that.
const SLOW: f64 = 0.3;
/// The most names that a message lists.
const LISTED: usize = 8;

/// One person as they stand.
pub(in crate::daemon) struct Standing {
    id: PersonId,
    /// Why some or all of their labels cannot be recognised.
    pub trouble: Option<Trouble>,
    /// The labels that need joints which are out of view, by their place in the model.
    pub hidden: Vec<usize>,
    missing: Latch,
    slow: Latch,
    /// When they were last scored, or had a known reason not to be.
    explained: f64,
}

/// Everyone whom a stream follows.
#[derive(Default)]
pub(in crate::daemon) struct People(Vec<Standing>);

impl People {
    pub fn get(&self, id: &PersonId) -> Option<&Standing> {
        self.0.iter().find(|subject| subject.id == *id)
    }

    /// Forgets them, as what was found holds for one model.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn examine(&mut self, now: f64, recognizer: &Recognizer, model: &Model) {
        let people = recognizer.people();
        self.0.retain(|subject| people.iter().any(|person| person.id == subject.id));
        for person in people {
            let place = self.0.iter().position(|subject| subject.id == person.id).unwrap_or_else(|| {
                let (id, (missing, slow)) = (person.id.clone(), Default::default());
                self.0.push(Standing {
                    id,
                    trouble: None,
                    hidden: Vec::new(),
                    missing,
                    slow,
                    explained: now,
                });
                self.0.len() - 1
            });
            let unseen = recognizer.now().is_some_and(|t| t - person.seen > UNSEEN_FOR);
            self.0[place].examine(now, person, unseen, model);
        }
    }

    /// Why the bodies in the frames, if there are any, are not people.
    pub(super) fn unfollowed(&self, conditions: &Conditions) -> Option<Trouble> {
        match conditions.lacking_confidence {
            _ if !self.0.is_empty() => None,
            Some(needed) => Some(Cause::LowConfidence.because(format!(
                "Every joint's confidence is below {needed}. If the skeletons are good, lower --min-confidence."
            ))),
            None => (conditions.tracks > 0 && conditions.period < SLOW).then(|| {
                Cause::Unsteady.because("Bodies jump about, or are gone within a fifth of a second.")
            }),
        }
    }

    /// The trouble of the stream that these people are in. `flowing` says that its latest frame was used.
    pub(super) fn trouble(&self, now: f64, conditions: &Conditions, flowing: bool) -> Option<Trouble> {
        if self.0.is_empty() {
            let coming = !flowing || (conditions.tracks > 0 && conditions.period >= SLOW);
            let nobody = Cause::Nobody.because("Frames are arriving, with no body to follow.");
            return Some(if coming { warming_up() } else { nobody });
        }
        if conditions.period > SLOW && self.0.iter().all(|subject| now - subject.explained > WARM_UP) {
            let rate = conditions.period.recip();
            return Some(
                Cause::TooSlow.because(format!("{rate:.1} frames a second are too few for this model.")),
            );
        }
        let someone_scored = self.0.iter().any(|subject| {
            subject.trouble.as_ref().is_none_or(|trouble| !trouble.is_fault() && trouble.is_wrong())
        });
        let worst = self.0.iter().filter_map(|subject| subject.trouble.as_ref()).min_by_key(|it| it.cause)?;
        match worst.cause {
            Cause::JointsMissing if someone_scored => {
                Some(Cause::SomeJointsMissing.because(worst.detail.clone()))
            }
            _ => (worst.is_wrong() || !someone_scored).then(|| worst.clone()),
        }
    }
}

impl Standing {
    fn examine(&mut self, now: f64, person: &Person, unseen: bool, model: &Model) {
        let (detector, labels) = (&person.detector, model.labels());
        let hidden = || (0..labels.len()).filter(|&label| detector.missing_joints(label).next().is_some());
        let lacking = !unseen && hidden().next().is_some();
        if lacking {
            self.missing.see(now, MISSING_FOR);
        }
        self.missing.expire(now, LINGER);
        let scored = detector.scores().is_ok();
        if scored || lacking || unseen {
            self.explained = now;
        }
        let slow = detector.too_slow().next();
        if slow.is_some() {
            self.slow.see(now, SLOW_FOR);
        }
        self.slow.expire(now, LINGER);
        if !self.missing.is_on() {
            self.hidden.clear();
            self.trouble = match slow {
                _ if unseen => Some(Cause::OutOfSight.because("The person is not in the latest frames.")),
                _ if !scored => Some(warming_up()),
                _ if !self.slow.is_on() => None,
                Some((label, rate)) => Some(Cause::Slow.because(format!(
                    "{} cannot be recognised under {rate} frames a second.",
                    label.escape_debug()
                ))),
                None => self.trouble.take().filter(|trouble| trouble.cause == Cause::Slow),
            };
        } else if lacking {
            self.hidden.clear();
            self.hidden.extend(hidden());
            let joints =
                listed(self.hidden.iter().flat_map(|&label| detector.missing_joints(label)).unique());
            let (cause, lost) = if self.hidden.len() == labels.len() {
                (Cause::JointsMissing, "No gesture can be recognised".into())
            } else {
                let names = listed(self.hidden.iter().map(|&label| &*labels[label]));
                (Cause::SomeJointsMissing, format!("{names} cannot be recognised"))
            };
            // Ids are quoted as events quote them.
            let id = serde_json::json!(self.id);
            self.trouble = Some(cause.because(format!("{lost} for person {id}. Not seen: {joints}.")));
        }
    }
}

fn warming_up() -> Trouble {
    Cause::WarmingUp.because("Collecting enough frames to decide on.")
}

fn listed<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let first = names.by_ref().take(LISTED).map(str::escape_debug).join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
