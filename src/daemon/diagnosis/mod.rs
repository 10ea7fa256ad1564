//! Whether a stream, a person and each label can be recognised, and if not, why.
//!
//! It is worked out here alone. The log, the summary of a file run, `/healthz`, `/metrics` and the page
//! only show the [`Trouble`]s that come out.
//!
//! ```text
//! each message -> Intake ----\
//! Recognizer -> conditions ---> examine, a few times a second -> Latch for each cause -> troubles
//!            -> each person -/
//! ```

mod camera;
pub(super) mod inputs;
mod intake;
mod latch;
mod people;

use intake::Intake;
pub(super) use intake::Vitals;
use latch::{LINGER, Latch};
use people::People;

use super::config::Input;
use super::trouble::{Cause, Trouble};
use crate::recognizer::{Model, Recognizer};
use crate::skeleton::{Camera, PersonId};

/// A trouble that keeps coming back is logged at most once in so many seconds.
const RELOG_AFTER: f64 = 60.0;
/// The share of a recording for which a trouble must last to be in its summary.
const NOTABLE: f64 = 0.1;

/// One cause that a stream has had.
struct Record {
    trouble: Trouble,
    latch: Latch,
    /// The seconds for which there was a sign of it.
    seconds: f64,
    /// When it was last logged, and whether it has stood since.
    logged: Option<(f64, bool)>,
}

/// One stream's troubles. Its times are seconds on a clock that the stream keeps.
#[derive(Default)]
pub(crate) struct Diagnosis {
    pub(super) intake: Intake,
    pub(super) people: People,
    /// In the order of their causes.
    records: Vec<Record>,
    examined: f64,
}

impl Diagnosis {
    /// When it was last brought up to date.
    pub fn examined(&self) -> f64 {
        self.examined
    }

    /// Weighs the evidence at `now`. `model` is the trouble of a model that is not there.
    pub(super) fn examine(
        &mut self,
        now: f64,
        vitals: &Vitals,
        input: &Input,
        recognizer: &Recognizer,
        model: Result<&Model, &Trouble>,
    ) {
        let of_frames = self.intake.trouble(now, vitals, input);
        self.examine_bodies(now, of_frames, self.intake.is_flowing(), &input.camera, recognizer, model);
    }

    /// A person's trouble, and the labels that cannot be seen of them.
    pub fn of_person(&self, id: &PersonId) -> (Option<&Trouble>, &[usize]) {
        self.people.get(id).map_or((None, &[]), |subject| (subject.trouble.as_ref(), &subject.hidden))
    }

    /// Weighs the evidence at `now`, given the frames' own trouble, and whether the latest was `used`.
    pub fn examine_bodies(
        &mut self,
        now: f64,
        of_frames: Option<Trouble>,
        used: bool,
        camera: &Camera,
        recognizer: &Recognizer,
        model: Result<&Model, &Trouble>,
    ) {
        let elapsed = now - std::mem::replace(&mut self.examined, now);
        let Self { people, records, .. } = self;
        let conditions = recognizer.conditions();
        let of_frames = model.err().cloned().or(of_frames);
        let mut note = |trouble: Trouble| {
            let place = records.binary_search_by_key(&trouble.cause, |record| record.trouble.cause);
            let place = place.unwrap_or_else(|place| {
                let trouble = trouble.clone();
                records
                    .insert(place, Record { trouble, latch: Latch::default(), seconds: 0.0, logged: None });
                place
            });
            let record = &mut records[place];
            record.latch.see(now, timing(trouble.cause).0);
            record.seconds += elapsed;
            record.trouble = trouble;
        };
        // Whatever stops the frames is the cause of all that follows from it.
        let flowing = of_frames.as_ref().is_none_or(|trouble| !trouble.is_fault());
        of_frames.into_iter().for_each(&mut note);
        if let Ok(model) = model {
            people.examine(now, recognizer, model);
        }
        if flowing {
            people.trouble(now, &conditions, used).into_iter().for_each(&mut note);
            people.unfollowed(&conditions).into_iter().for_each(&mut note);
            camera::troubles(&conditions, camera).for_each(&mut note);
        }
        records.iter_mut().for_each(|record| record.latch.expire(now, timing(record.trouble.cause).1));
    }

    /// What stands now, the most telling first.
    pub fn troubles(&self) -> impl Iterator<Item = &Trouble> {
        self.records.iter().filter(|record| record.latch.is_on()).map(|record| &record.trouble)
    }

    /// Offers `log` each trouble that has begun, or is over (`true`). One that it declines is offered again.
    pub fn announce(&mut self, mut log: impl FnMut(&Trouble, bool) -> bool) {
        let now = self.examined;
        for Record { trouble, latch, logged, .. } in
            self.records.iter_mut().filter(|it| it.trouble.is_wrong())
        {
            match (latch.is_on(), *logged) {
                (true, Some((when, stood))) if stood || now - when < RELOG_AFTER => {}
                (true, _) if log(trouble, false) => *logged = Some((now, true)),
                (false, Some((when, true))) => {
                    log(trouble, true);
                    *logged = Some((when, false));
                }
                _ => {}
            }
        }
    }

    /// The troubles of a whole recording, each with the share of it for which it lasted.
    pub fn summary(&self) -> impl Iterator<Item = (&Trouble, f64)> {
        self.records.iter().filter_map(|Record { trouble, latch, seconds, .. }| {
            let share = (seconds / self.examined).min(1.0);
            let notable = match trouble.cause {
                // Later frames can disprove these.
                Cause::Tilted | Cause::Askew | Cause::UnknownAspect => latch.is_on(),
                Cause::Nobody | Cause::WarmingUp => {
                    share > 1.0 - NOTABLE && !self.troubles().any(Trouble::is_wrong)
                }
                _ => trouble.is_wrong() && latch.has_been_on() && share >= NOTABLE,
            };
            notable.then_some((trouble, share))
        })
    }
}

/// The seconds for which there must be signs of a cause before it is shown, and for which it outlasts them.
fn timing(cause: Cause) -> (f64, f64) {
    match cause {
        Cause::LowConfidence | Cause::Unsteady | Cause::UnknownAspect => (1.0, LINGER),
        Cause::SharedName | Cause::SomeRefused => (0.0, 2.0 * LINGER),
        // These are steady at their source.
        Cause::NoModel
        | Cause::JointsMissing
        | Cause::SomeJointsMissing
        | Cause::Nobody
        | Cause::OutOfSight
        | Cause::WarmingUp => (0.0, 0.0),
        _ => (0.0, LINGER),
    }
}
