//! What is wrong with a stream's messages themselves, whoever is in them.

use super::inputs::publisher_gone;
use crate::daemon::config::Input;
use crate::daemon::trouble::{Cause, Trouble};
use crate::recognizer::Refusal;
use crate::skeleton::{Frame, Point, SLOWEST_PERIOD, TimeError};

/// The age in seconds from which data is stale, unless the stream always comes more seldom.
const STALE: f64 = 0.75;
/// Messages that arrive within so many seconds come together.
const TOGETHER: f64 = 0.01;
/// So many unusable messages in a row are no accident.
const RUN: u32 = 3;
/// For so many seconds after frames were dropped, a leap in time is our doing and not the publisher's.
const AFTER_DROPPING: f64 = 2.0;
/// The number of messages over which shares are averaged.
const MEMORY: f32 = 64.0;
/// The share of messages that break the flow, or that alternate, from which a stream is called mixed.
const OFTEN: f32 = 0.2;
/// The share with clashing times that is enough, where there are several publishers.
const REPEATEDLY: f32 = 0.04;

/// What the stream measures of itself, in seconds, and of its input.
pub(in crate::daemon) struct Vitals {
    /// Since fresh data.
    pub age: f64,
    /// By which frames arrive later than their times lead one to expect.
    pub late: f64,
    /// From arrival to decision.
    pub delay: f64,
    /// The publishers connected to its input, unless that is a recording, and the streams heard on it.
    pub publishers: Option<u64>,
    pub streams: u64,
    /// Whether the daemon is shedding work on that input.
    pub overloaded: bool,
    /// Whether its frames bring no time of their own.
    pub untimed: bool,
}

/// Why a message was not used.
enum Rejection {
    /// It never reached the recogniser.
    TurnedAway(String),
    Refused(Refusal),
    /// It is the last frame over again.
    Duplicate,
}

impl Rejection {
    /// Whether it may merely follow from another.
    fn is_vague(&self) -> bool {
        use TimeError::{Backwards, Leap, Repeated};
        matches!(
            self,
            Self::Duplicate | Self::Refused(Refusal::Time(Repeated(_) | Backwards { .. } | Leap { .. }))
        )
    }
}

/// The middle of a frame's joints, and their distance from it. `None` if it has none.
type Fingerprint = Option<(Point, f32)>;

/// The running evidence from one stream's messages.
#[derive(Default)]
pub(in crate::daemon) struct Intake {
    messages: u64,
    taken: u64,
    /// When the last message came, the last that was used, and the last after frames were dropped.
    heard: f64,
    used: f64,
    dropped: Option<f64>,
    /// When the latest group of messages began, and the seconds between the last few groups.
    group: f64,
    gaps: [f64; 4],
    /// The unusable messages since the last that was used, and the most telling reason for the latest run.
    run: u32,
    rejection: Option<Rejection>,
    /// The share of messages that end a run of good ones.
    breaks: f32,
    /// The last two frames, newest first, and the share of frames that resemble the older far more.
    fingerprints: [Fingerprint; 2],
    alternation: f32,
    /// Whether the input has more publishers than streams.
    contested: bool,
    peopled: bool,
}

impl Intake {
    /// Notes a frame, why it was refused, and the one before it.
    pub fn frame(&mut self, now: f64, frame: &Frame, refusal: Option<&Refusal>, before: Option<&Frame>) {
        self.peopled = !frame.people.is_empty();
        let ours = self.dropped.is_some_and(|when| now - when < AFTER_DROPPING);
        let rejection = match refusal {
            Some(Refusal::Time(TimeError::Repeated(_)))
                if before.is_some_and(|it| it.people == frame.people) =>
            {
                Some(Rejection::Duplicate)
            }
            Some(Refusal::Time(TimeError::Leap { .. })) if ours => None,
            refusal => refusal.cloned().map(Rejection::Refused),
        };
        self.note(now, rejection);
        if self.contested {
            let [last, older] = self.fingerprints;
            let new = fingerprint(frame);
            let apart = |other: Fingerprint| match (new, other) {
                (Some((own, size)), Some((other, _))) => (own - other).norm() / size,
                (own, other) => f32::from(own.is_some() != other.is_some()),
            };
            let alternates = apart(last) > 0.01 && apart(older) < apart(last) / 4.0;
            self.alternation += (f32::from(alternates) - self.alternation) / MEMORY;
            self.fingerprints = [new, last];
        }
    }

    /// Notes a message that could not be decoded, or was over a limit.
    pub fn turned_away(&mut self, now: f64, why: String) {
        self.note(now, Some(Rejection::TurnedAway(why)));
    }

    /// Notes that frames were dropped under overload.
    pub fn dropped(&mut self, now: f64) {
        self.dropped = Some(now);
    }

    fn note(&mut self, now: f64, rejection: Option<Rejection>) {
        self.messages += 1;
        self.heard = now;
        if now - self.group >= TOGETHER {
            self.gaps.rotate_right(1);
            self.gaps[0] = now - std::mem::replace(&mut self.group, now);
        }
        let breaks = self.run == 0 && !matches!(rejection, None | Some(Rejection::Duplicate));
        self.breaks += (f32::from(breaks) - self.breaks) / MEMORY;
        let Some(rejection) = rejection else {
            (self.taken, self.used, self.run) = (self.taken + 1, now, 0);
            return;
        };
        if self.run == 0 || !rejection.is_vague() || self.rejection.as_ref().is_none_or(Rejection::is_vague) {
            self.rejection = Some(rejection);
        }
        self.run = self.run.saturating_add(1);
    }

    /// The seconds since a frame was used.
    pub fn unused_for(&self, now: f64) -> f64 {
        now - self.used
    }

    /// Whether the latest frame, or one just before, was used.
    pub fn is_flowing(&self) -> bool {
        self.taken > 1 && self.run < RUN || self.run == 0
    }

    /// Whether several messages have come, and more are still coming.
    pub fn is_talking(&self, now: f64) -> bool {
        self.messages >= RUN.into() && now - self.heard <= self.patience()
    }

    /// The usual seconds between arrivals. One long wait does not change it.
    fn gap(&self) -> f64 {
        let mut gaps = self.gaps;
        gaps.sort_unstable_by(f64::total_cmp);
        gaps[2]
    }

    /// The age in seconds from which this stream's data is stale.
    pub fn patience(&self) -> f64 {
        STALE.max(1.5 * self.gap())
    }

    pub(super) fn trouble(&mut self, now: f64, vitals: &Vitals, input: &Input) -> Option<Trouble> {
        let Vitals { age, late, delay, publishers, streams, .. } = *vitals;
        let (patience, silence) = (self.patience(), now - self.heard);
        self.contested = publishers.is_some_and(|publishers| publishers > streams.max(1));
        let clashing = matches!(&self.rejection, Some(it @ Rejection::Refused(_)) if it.is_vague())
            && self.breaks > REPEATEDLY
            && publishers > Some(1);
        let blocked = self.run >= RUN && (self.taken <= 1 || self.unused_for(now) > patience);
        Some(if age > patience && delay > STALE / 2.0 && silence <= patience + delay {
            Cause::Behind.because(format!("Frames wait {delay:.1} s for it."))
        } else if silence > patience && publishers == Some(0) {
            publisher_gone(&input.name)
        } else if silence > patience {
            Cause::Silent.because(format!("The camera has been silent for {silence:.0} s."))
        } else if clashing || (self.contested && self.alternation > OFTEN) {
            Cause::SharedName.because(
                "The frames of two cameras are mixed in this stream. Give each its own `stream` or topic.",
            )
        } else if self.peopled && self.gap() >= SLOWEST_PERIOD {
            too_slow(self.gap())
        } else if blocked {
            self.rejected(vitals, input)?
        } else if age > patience && late > STALE && vitals.overloaded {
            Cause::Behind.because(format!("Frames come {late:.1} s late through an overloaded input."))
        } else if age > patience && late > STALE {
            Cause::Late.because(format!("They are {late:.1} s behind their own times."))
        } else if age > patience && self.is_flowing() {
            Cause::Frozen.because(format!("The camera is frozen: no joint has moved for {age:.0} s."))
        } else if self.breaks > OFTEN {
            Cause::SomeRefused.because(self.rejected(vitals, input)?.detail)
        } else {
            return None;
        })
    }

    /// The trouble of a stream whose messages all go the way of the latest.
    fn rejected(&self, vitals: &Vitals, input: &Input) -> Option<Trouble> {
        let error = match self.rejection.as_ref()? {
            Rejection::TurnedAway(why) => return Some(Cause::TurnedAway.because(why.clone())),
            Rejection::Duplicate => {
                return Some(Cause::Frozen.because("The camera is frozen: it repeats its last message."));
            }
            Rejection::Refused(Refusal::Layout(why)) => return Some(Cause::Unfit.because(why.to_string())),
            Rejection::Refused(Refusal::Time(error)) => *error,
        };
        let read_as = input.reading.time_unit.unwrap_or_default();
        Some(match (error, error.likely_unit(read_as)) {
            (TimeError::Slow(period), _) => too_slow(period),
            _ if vitals.untimed => Cause::BadTimes.because(
                "The frames have no `t`, and do not arrive at a camera's pace. Send each one's time.",
            ),
            (_, Some(unit)) => Cause::TimeUnit.because(format!(
                "The times look like {}, but are read as {}: give --time-unit {}.",
                unit.name(),
                read_as.name(),
                unit.symbol()
            )),
            (TimeError::Repeated(_), _) => Cause::BadTimes
                .because("Different frames have the same time. Send each one's own, unrounded."),
            (TimeError::Backwards { .. } | TimeError::Leap { .. }, _) => Cause::BadTimes
                .because("The times jump back and forth. If two cameras share this stream, name each one."),
            (error, _) => Cause::BadTimes.because(error.to_string()),
        })
    }
}

fn too_slow(period: f64) -> Trouble {
    Cause::TooSlow.because(format!("The frames are {period:.1} s apart. Send several frames a second."))
}

fn fingerprint(frame: &Frame) -> Fingerprint {
    let joints = || frame.people.iter().flat_map(|body| &body.joints).flatten().map(|joint| joint.position);
    let count = std::num::NonZero::new(joints().count())?.get() as f32;
    let middle = joints().sum::<Point>() / count;
    Some((middle, joints().map(|joint| (joint - middle).norm()).sum::<f32>() / count))
}
