//! Which body in this frame is which person of the last, and the repair of a pose estimator's faults.
//!
//! ```text
//! bodies -> drop placeholders -> match to tracks -> merge doubles and pieces -> undo swapped sides -> tracks
//! ```

mod detection;
mod placeholders;
mod sides;
mod topology;
mod track;

use detection::Detection;
use topology::Topology;
use track::FAR;
pub(crate) use track::Track;

use super::{Body, Camera, Dims, Layout, PersonId};

/// The most people that a frame may hold.
pub const MAX_PEOPLE: usize = 64;
/// A person unseen for longer than this, in seconds, and than [`LOST_FRAMES`], is gone.
const LOST_AFTER: f64 = 1.0;
const LOST_FRAMES: f64 = 2.5;
/// A body is a person once it has been followed for this many seconds, and for [`MIN_FRAMES`].
const MIN_AGE: f64 = 0.2;
const MIN_FRAMES: u32 = 3;
/// A body that is not yet a person is forgotten when it has missed more frames in a row than this, and
/// more seconds than [`PHANTOM_GAP`]: some publishers send each person in a message of their own.
const PHANTOM_MISSES: u32 = 2;
const PHANTOM_GAP: f64 = 0.09;
/// Two people who coincide for so many seconds are one.
const DOUBLED_FOR: f64 = 1.0;

/// How far, in trunk lengths, a body may be from where it was expected: at once, for each second
/// unseen, and at most. Two people who stand shoulder to shoulder are a little over one apart.
const REACH: f32 = 0.8;
const REACH_PER_SECOND: f32 = 2.0;
const MAX_REACH: f32 = 2.0;
/// How much better a body must fit, in trunk lengths, for its place to count for more than its id.
const OTHER_ID: f32 = 0.3;
/// A depth sensor that has misread a stoop or a turn corrects itself with a lurch of up to this far.
/// It is taken for one only when everybody else is [`FAR`].
const LURCH: f32 = 2.4;

/// Follows the bodies of one layout.
#[derive(Clone, Debug, Default)]
pub(super) struct Tracker {
    topology: Topology,
    tracks: Vec<Track>,
    serials: u64,
    numbers: u64,
    detections: Vec<Detection>,
    /// For each body of the frame, the place of its track.
    owners: Vec<Option<usize>>,
    /// Cost, track and body.
    pairs: Vec<(f32, usize, usize)>,
}

impl Tracker {
    /// Forgets everyone, and expects this layout from now on.
    pub fn set_layout(&mut self, layout: &Layout, dims: Dims, camera: &Camera) {
        self.clear();
        self.topology = Topology::new(layout, dims, camera);
    }

    /// Forgets everyone. Their numbers are not given out again.
    pub fn clear(&mut self) {
        self.tracks.clear();
    }

    pub fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    /// Takes the bodies seen at `t`, which rises strictly, and usually by `period`.
    pub fn update(&mut self, t: f64, period: f64, bodies: &[Body]) {
        self.tracks.retain_mut(|track| {
            track.body = None;
            track.misses += 1;
            let unseen = t - track.seen;
            let phantom = track.id.is_none() && track.misses > PHANTOM_MISSES + 1 && unseen > PHANTOM_GAP;
            unseen <= LOST_AFTER.max(LOST_FRAMES * period) && !phantom
        });
        self.detect(bodies);
        self.assign(t, bodies.len());
        self.merge(t);
        for (body, (detection, owner)) in self.detections.iter_mut().zip(&self.owners).enumerate() {
            match (detection.centre, *owner) {
                (None, Some(track)) => self.tracks[track].body = None,
                (Some(_), Some(track)) => self.tracks[track].follow(t, body, detection, &self.topology),
                (Some(_), None) if self.tracks.len() < 2 * MAX_PEOPLE => {
                    self.tracks.push(Track::new(self.serials, t, body, detection.clone()));
                    self.serials += 1;
                }
                (_, None) => {}
            }
        }
        self.tracks.retain(|track| {
            track.body.is_some() || track.doubled.is_none_or(|since| track.seen - since < DOUBLED_FOR)
        });
        self.name_newcomers(t);
    }

    fn detect(&mut self, bodies: &[Body]) {
        if self.detections.len() < bodies.len() {
            self.detections.resize_with(bodies.len(), Detection::default);
        }
        for (body, detection) in bodies.iter().zip(&mut self.detections) {
            detection.read(body, &self.topology);
            let unique =
                |id: &&PersonId| bodies.iter().filter(|other| other.id.as_ref() == Some(id)).count() == 1;
            detection.given = body.id.as_ref().filter(unique).cloned();
        }
    }

    /// Matches tracks and bodies greedily, likeliest first, and fills `owners`.
    fn assign(&mut self, t: f64, bodies: usize) {
        let Self { topology, tracks, pairs, .. } = self;
        let candidates =
            || self.detections[..bodies].iter().enumerate().filter(|(_, it)| it.centre.is_some());
        pairs.clear();
        for (place, track) in tracks.iter().enumerate() {
            let unseen = (t - track.seen) as f32;
            let reach = (REACH + REACH_PER_SECOND * unseen).min(MAX_REACH);
            // A person keeps their body against a passing phantom, and against someone long unseen.
            let doubt = if track.id.is_some() { 0.0 } else { REACH } + unseen / 2.0;
            for (body, detection) in candidates() {
                let apart = track.distance(detection, unseen, topology);
                let alone = || {
                    let far = |other: &Detection| track.distance(other, unseen, topology) >= FAR;
                    let mut others =
                        tracks.iter().filter(|other| other.id.is_some() && other.serial != track.serial);
                    candidates().all(|(other, detection)| other == body || far(detection))
                        && others.all(|other| other.distance(detection, 0.0, topology) >= FAR)
                };
                let lurched = || topology.measures_depth && track.misses == 1 && apart <= LURCH && alone();
                if detection.given != track.detection.given {
                    pairs.extend((apart <= reach / 2.0).then_some((
                        apart + doubt + OTHER_ID + unseen,
                        place,
                        body,
                    )));
                } else if apart <= reach || lurched() {
                    pairs.push((apart + doubt, place, body));
                }
            }
        }
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        self.owners.clear();
        self.owners.resize(bodies, None);
        for &(_, track, body) in &*pairs {
            if tracks[track].body.is_none() && self.owners[body].is_none() {
                (tracks[track].body, self.owners[body]) = (Some(body), Some(track));
            }
        }
    }

    /// Makes one detection of those that are one person. The one with the senior track takes the others' joints.
    fn merge(&mut self, t: f64) {
        let Self { topology, tracks, detections, owners, .. } = self;
        for junior in (0..owners.len()).rev() {
            let rank = |body: usize| match owners[body] {
                Some(track) => (usize::from(tracks[track].id.is_none()), track),
                None => (2, body),
            };
            let senior = (0..owners.len()).find(|&other| {
                rank(other) < rank(junior) && detections[other].is_one_with(&detections[junior], topology)
            });
            // People who are known apart may pass in front of each other.
            if let Some(person) =
                owners[junior].map(|track| &mut tracks[track]).filter(|track| track.id.is_some())
            {
                person.doubled = senior.map(|_| person.doubled.unwrap_or(t));
                if person.doubled.is_none_or(|since| person.seen - since < DOUBLED_FOR) {
                    continue;
                }
            }
            if let Some(Ok([senior, junior])) =
                senior.map(|senior| detections.get_disjoint_mut([senior, junior]))
            {
                senior.absorb(junior, topology);
            }
        }
    }

    /// Gives an id to each track that has come of age.
    fn name_newcomers(&mut self, t: f64) {
        let of_age = |track: &Track| {
            track.id.is_none()
                && track.body.is_some()
                && track.frames >= MIN_FRAMES
                && t - track.born >= MIN_AGE
        };
        while let Some(newcomer) = self.tracks.iter().find(|track| of_age(track)) {
            let (serial, given) = (newcomer.serial, newcomer.detection.given.clone());
            // If the publisher's id has moved here from a body that is gone, so is that person.
            self.tracks.retain(|track| {
                given.is_none() || track.body.is_some() || track.id != given || track.detection.given != given
            });
            let free = given.filter(|id| self.tracks.iter().all(|track| track.id.as_ref() != Some(id)));
            let id = free.unwrap_or_else(|| self.unused_number());
            self.tracks
                .iter_mut()
                .filter(|track| track.serial == serial)
                .for_each(|track| track.id = Some(id.clone()));
        }
    }

    fn unused_number(&mut self) -> PersonId {
        loop {
            self.numbers += 1;
            let id = Some(PersonId::Number(self.numbers));
            if self.tracks.iter().all(|track| track.id != id && track.detection.given != id) {
                return PersonId::Number(self.numbers);
            }
        }
    }
}
