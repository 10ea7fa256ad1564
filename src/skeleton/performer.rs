//! The people in a recording, and the one whom a label is about.

mod choice;

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::clock::Continuity;
use super::{Camera, Frame, Motion, PersonId, Point, Pose, Rig, Scene, SceneError, TimeError, radius};

/// Movement is measured over steps of this many seconds, so that jitter counts for little.
const STRIDE: f64 = 0.2;
/// A track that shares more frames than this with a person is someone else.
const SHARED_FRAMES: usize = 5;
/// In company, a broken track goes on only within so many body radii.
const NEARBY: f32 = 2.0;
/// A first frame that lies so many seconds before the second has a wild time.
const WILD_START: f64 = 60.0;

/// Why a recording has no performer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PerformerError {
    /// Its frames cannot be used.
    #[error(transparent)]
    Scene(#[from] SceneError),
    /// Any of these people may be meant. They are listed from the left of the picture.
    #[error("it is unclear who performs, of the people {} (from left to right)", .0.join(", "))]
    Unclear(Vec<String>),
    /// The person named is not in view.
    #[error("the person {named} is not in view, only {} (from left to right)", present.join(", "))]
    Absent {
        /// The id that was asked for.
        named: String,
        /// The ids of those in view.
        present: Vec<String>,
    },
}

/// The motion of whoever performs in a recording that is one clip. See [`People`].
pub fn performer(
    frames: impl IntoIterator<Item = impl Borrow<Frame>>,
    rig: &Rig,
    camera: &Camera,
) -> Result<Motion, PerformerError> {
    let mut people = People::find(frames, rig, camera)?;
    let person = people.performer(&Cue::new(None, None, None))?;
    Ok(people.take_motion(&person))
}

/// A span in which somebody performs.
#[derive(Clone, Debug)]
pub struct Cue<'a> {
    /// Seconds on the recording's clock.
    pub span: RangeInclusive<f64>,
    /// The performer's id, as events give it. It is not looked at if there is only one person.
    pub person: Option<&'a str>,
}

impl<'a> Cue<'a> {
    /// From the recording's beginning and to its end, where no time is given.
    pub fn new(start: Option<f64>, end: Option<f64>, person: Option<&'a str>) -> Self {
        Self { span: start.unwrap_or(f64::NEG_INFINITY)..=end.unwrap_or(f64::INFINITY), person }
    }
}

/// One of a recording's [`People`], whatever the rig: the serial numbers of their tracks. By default, nobody.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Person(Vec<u64>);

/// Everyone in a recording.
///
/// Times, tracking and mapping follow the rules of a live stream, but no frame is held back for its
/// track's age. Where a person's track breaks, it goes on with one that was not seen beside them.
pub struct People {
    rig: Rig,
    mirrored: bool,
    tracks: BTreeMap<u64, Track>,
    people: Vec<Person>,
}

impl People {
    /// Follows everyone through the frames in which they have a joint of the rig.
    pub fn find(
        frames: impl IntoIterator<Item = impl Borrow<Frame>>,
        rig: &Rig,
        camera: &Camera,
    ) -> Result<Self, SceneError> {
        let Tracks { tracks, refusal } = follow(frames, rig, camera)?;
        if let Some(refusal) = refusal.filter(|_| tracks.is_empty()) {
            return Err(refusal);
        }
        Ok(Self { rig: rig.clone(), mirrored: camera.mirror, people: link(&tracks), tracks })
    }

    /// Whether there are several.
    pub fn are_several(&self) -> bool {
        self.people.len() > 1
    }

    /// The performer of a recording's only gesture.
    pub fn performer(&self, cue: &Cue<'_>) -> Result<Person, PerformerError> {
        self.performers(std::slice::from_ref(cue)).remove(0)
    }

    /// The performer of each of a recording's gestures. A span that is unclear by itself goes to the one
    /// person who performs in all the clear ones, if it may be theirs.
    pub fn performers(&self, cues: &[Cue<'_>]) -> Vec<Result<Person, PerformerError>> {
        if !self.are_several() {
            return vec![Ok(self.people.first().cloned().unwrap_or_default()); cues.len()];
        }
        let seen = self.people.iter().map(|person| self.sightings(person)).collect_vec();
        let spans = cues.iter().map(|cue| &cue.span).collect_vec();
        let candidates = |cue: &Cue<'_>| match cue.person {
            Some(id) => self.named(id, &cue.span).into_iter().collect(),
            None => choice::candidates(&seen, &self.rig, &cue.span, &spans),
        };
        let candidates = cues.iter().map(candidates).collect_vec();
        let usual =
            candidates.iter().filter(|left| left.len() == 1).map(|left| left[0]).all_equal_value().ok();
        let decide = |(cue, left): (&Cue<'_>, Vec<usize>)| match (&left[..], cue.person) {
            (&[only], _) => Ok(self.people[only].clone()),
            ([], None) => Ok(Person::default()),
            ([], Some(named)) => {
                Err(PerformerError::Absent { named: named.into(), present: self.list(0..seen.len(), cue) })
            }
            _ => match usual.filter(|usual| left.contains(usual)) {
                Some(usual) => Ok(self.people[usual].clone()),
                None => Err(PerformerError::Unclear(self.list(left, cue))),
            },
        };
        cues.iter().zip(candidates).map(decide).collect()
    }

    /// Whoever moves most: the best example of background, where nobody performs.
    pub fn most_active(&self) -> Person {
        let movement = |person: &Person| person.0.iter().map(|it| self.tracks[it].movement()).sum::<f32>();
        let best = match &self.people[..] {
            [only] => Some(only),
            all => all.iter().map(|it| (movement(it), it)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1),
        };
        best.cloned().unwrap_or_default()
    }

    /// The ids that events give a person.
    pub fn ids(&self, person: &Person) -> Vec<PersonId> {
        person.0.iter().filter_map(|serial| self.tracks.get(serial)?.id.clone()).collect()
    }

    /// Takes everyone else out of the frames in which these people were found.
    pub fn isolate(&self, person: &Person, frames: &mut [Frame]) {
        let others = self.people.iter().filter(|other| *other != person).flat_map(|other| &other.0);
        let bodies =
            others.flat_map(|serial| &self.tracks[serial].sightings).into_group_map_by(|it| key(it.t));
        for frame in frames {
            let Some(others) = bodies.get(&key(frame.t)) else { continue };
            let mut places = 0..;
            frame.people.retain(|_| places.next().is_some_and(|at| others.iter().all(|it| it.body != at)));
        }
    }

    /// Moves a person's poses out. They can still be isolated, but no longer chosen.
    pub fn take_motion(&mut self, person: &Person) -> Motion {
        let tracks = person.0.iter().filter_map(|serial| self.tracks.remove(serial));
        let sightings = in_time(tracks.flat_map(|track| track.sightings));
        let (times, poses) = sightings.map(|it| (it.t, it.pose)).unzip();
        Motion { times, poses }
    }

    /// Everyone, with the id and the poses of each of their tracks.
    pub(crate) fn into_tracks(mut self) -> impl Iterator<Item = (Person, Vec<(Option<String>, Motion)>)> {
        std::mem::take(&mut self.people).into_iter().map(move |person| {
            let track =
                |&serial: &u64| (self.tracks[&serial].name(), self.take_motion(&Person(vec![serial])));
            let tracks = person.0.iter().map(track).collect();
            (person, tracks)
        })
    }

    fn sightings(&self, person: &Person) -> Vec<&Sighting> {
        in_time(person.0.iter().flat_map(|serial| &self.tracks[serial].sightings)).collect()
    }

    /// A person's tracks that are seen in a span, with their sightings there.
    fn within(
        &self,
        person: usize,
        span: &RangeInclusive<f64>,
    ) -> impl Iterator<Item = (&Track, &[Sighting])> {
        let tracks = self.people[person].0.iter().map(|serial| &self.tracks[serial]);
        tracks.map(|track| (track, track.between(span))).filter(|(_, seen)| !seen.is_empty())
    }

    /// Whoever bears an id for longest in a span.
    fn named(&self, id: &str, span: &RangeInclusive<f64>) -> Option<usize> {
        let frames = |person: usize| {
            let own = self.within(person, span).filter(|(track, _)| track.name().as_deref() == Some(id));
            own.map(|(_, seen)| seen.len()).sum::<usize>()
        };
        (0..self.people.len()).filter(|&person| frames(person) > 0).max_by_key(|&person| frames(person))
    }

    /// The ids of those of these people who are in view in a cue, from the left of the picture.
    fn list(&self, people: impl IntoIterator<Item = usize>, cue: &Cue<'_>) -> Vec<String> {
        let place = |person| {
            let named = self.within(person, &cue.span).filter(|(track, _)| track.id.is_some());
            let (track, seen) = named.max_by_key(|(_, seen)| seen.len())?;
            let x = centre(&seen[seen.len() / 2].pose).x;
            Some((if self.mirrored { -x } else { x }, track.name()?))
        };
        people.into_iter().filter_map(place).sorted_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1).collect()
    }
}

/// Every track of a recording, or the fault of its clock.
fn follow(
    frames: impl IntoIterator<Item = impl Borrow<Frame>>,
    rig: &Rig,
    camera: &Camera,
) -> Result<Tracks, SceneError> {
    let mut scene = Scene::new(rig.clone(), camera.clone());
    let mut tracks = Tracks::default();
    let mut leap = None;
    let (mut believed, mut wrong_unit, mut unit_error) = (0, 0, None);
    for frame in frames {
        let before = scene.now().unwrap_or_default();
        let t = frame.borrow().t;
        match scene.tick(t) {
            Ok(tick) => {
                if tick == Continuity::Restarted && believed > 1 {
                    return Err(SceneError::Restart { from: before, to: t });
                }
                if believed == 1 && !(0.0..WILD_START).contains(&(t - before)) {
                    tracks = Tracks::default();
                }
                if let Some(frame) = leap.take().filter(|_| tick == Continuity::Resumed) {
                    tracks.take(&mut scene, Borrow::<Frame>::borrow(&frame));
                }
                tracks.take(&mut scene, frame.borrow());
                believed += 1;
            }
            Err(TimeError::Leap { .. }) => leap = Some(frame),
            Err(error @ (TimeError::Unit { .. } | TimeError::Range(_))) => {
                wrong_unit += 1;
                unit_error = Some(error);
                if matches!(error, TimeError::Unit { .. }) {
                    leap = Some(frame);
                }
            }
            Err(_) => {}
        }
    }
    if let Some(error) = unit_error.filter(|_| wrong_unit >= believed) {
        return Err(error.into());
    }
    Ok(tracks)
}

/// Joins tracks into people, the longest first. A track too brief for an id is nobody new.
fn link(tracks: &BTreeMap<u64, Track>) -> Vec<Person> {
    if tracks.len() == 1 {
        return vec![Person(tracks.keys().copied().collect())];
    }
    let mut times = BTreeSet::new();
    let named = tracks.values().filter(|track| track.id.is_some());
    let doubled = |track: &Track| track.sightings.iter().filter(|it| !times.insert(key(it.t))).count();
    let company = named.map(doubled).any(|frames| frames > SHARED_FRAMES);

    let mut people: Vec<(Person, BTreeMap<i64, &Pose>)> = Vec::new();
    for (&serial, track) in tracks.iter().sorted_by_key(|(_, it)| std::cmp::Reverse(it.sightings.len())) {
        let fits =
            people.iter().enumerate().filter_map(|(index, (_, poses))| Some((index, track.gap_to(poses)?)));
        let nearest = fits.filter(|&(_, gap)| !company || gap <= NEARBY).min_by(|a, b| a.1.total_cmp(&b.1));
        let index = match nearest {
            Some((index, _)) => index,
            None if people.is_empty() || company && track.id.is_some() => {
                people.push(Default::default());
                people.len() - 1
            }
            None => continue,
        };
        let (person, poses) = &mut people[index];
        person.0.push(serial);
        poses.extend(track.sightings.iter().map(|it| (key(it.t), &it.pose)));
    }
    people.into_iter().map(|(person, _)| person).collect()
}

/// The sightings by their times. Of two at one time, the first stays.
fn in_time<S: Borrow<Sighting>>(sightings: impl Iterator<Item = S>) -> impl Iterator<Item = S> {
    let time = |sighting: &S| key(sighting.borrow().t);
    sightings.sorted_by_key(time).dedup_by(move |a, b| time(a) == time(b))
}

/// A time in microseconds, which fits for every time that the clock passes.
fn key(t: f64) -> i64 {
    (t * 1e6).round() as i64
}

fn centre(pose: &Pose) -> Point {
    pose.iter().flatten().sum::<Point>() / pose.iter().flatten().count().max(1) as f32
}

/// Every track of a recording, by its serial number.
#[derive(Default)]
struct Tracks {
    tracks: BTreeMap<u64, Track>,
    refusal: Option<SceneError>,
}

#[derive(Default)]
struct Track {
    /// At least one.
    sightings: Vec<Sighting>,
    id: Option<PersonId>,
}

struct Sighting {
    t: f64,
    /// The place among its frame's people.
    body: usize,
    pose: Pose,
}

impl Tracks {
    fn take(&mut self, scene: &mut Scene, frame: &Frame) {
        if let Err(refusal) = scene.observe(frame) {
            self.refusal.get_or_insert(refusal);
        }
        for track in scene.tracks() {
            let Some(body) = track.body else { continue };
            let mut pose = Pose::new();
            scene.pose(track, &mut pose);
            if pose.iter().any(Option::is_some) {
                let kept = self.tracks.entry(track.serial).or_default();
                kept.sightings.push(Sighting { t: frame.t, body, pose });
                kept.id.clone_from(&track.id);
            }
        }
    }
}

impl Track {
    fn name(&self) -> Option<String> {
        self.id.as_ref().map(|id| match id {
            PersonId::Number(number) => number.to_string(),
            PersonId::Text(text) => text.to_string(),
        })
    }

    fn between(&self, span: &RangeInclusive<f64>) -> &[Sighting] {
        let first = self.sightings.partition_point(|it| it.t < *span.start());
        &self.sightings[first..self.sightings.partition_point(|it| it.t <= *span.end()).max(first)]
    }

    /// How far its ends are from a person's poses before and after, in body radii. `None` if it is seen beside them.
    fn gap_to(&self, poses: &BTreeMap<i64, &Pose>) -> Option<f32> {
        let shared = self.sightings.iter().filter(|it| poses.contains_key(&key(it.t))).count();
        if shared > SHARED_FRAMES || 2 * shared > self.sightings.len() {
            return None;
        }
        let (first, last) = (self.sightings.first()?, self.sightings.last()?);
        let before = poses.range(..=key(first.t)).next_back().map(|(_, pose)| (first, pose));
        let after = poses.range(key(first.t)..).next().map(|(_, pose)| (last, pose));
        let gap =
            |(own, other): (&Sighting, &&Pose)| (centre(&own.pose) - centre(other)).norm() / radius(other);
        before.into_iter().chain(after).map(gap).reduce(f32::min)
    }

    /// How far the joints travel about their common centre, in the publisher's unit: someone near
    /// the camera counts for more than someone far behind, and walking past counts for little.
    fn movement(&self) -> f32 {
        let mut total = 0.0;
        let mut poses = self.sightings.iter();
        let Some(mut from) = poses.next() else { return total };
        for to in poses {
            if to.t - from.t >= STRIDE {
                let steps = || from.pose.iter().zip(&to.pose).filter_map(|(&from, &to)| Some(to? - from?));
                let travel = steps().sum::<Point>() / steps().count().max(1) as f32;
                total += steps().map(|step| (step - travel).norm()).sum::<f32>();
                from = to;
            }
        }
        total
    }
}
