//! Which body in this frame is which person of the last.

use super::anatomy::is_trunk;
use super::camera::believed;
use super::{Body, Camera, Dims, Layout, PersonId, Point};

/// The most people that a frame may hold.
pub const MAX_PEOPLE: usize = 64;
/// A person unseen for longer than this, in seconds, is gone.
const LOST_AFTER: f64 = 1.0;
/// A body is a person once it has been followed for this many seconds, and for [`MIN_FRAMES`].
const MIN_AGE: f64 = 0.2;
const MIN_FRAMES: u32 = 3;
/// A body that is not yet a person is forgotten when it has missed more frames in a row than this.
const PHANTOM_MISSES: u32 = 2;

/// How far, in trunk lengths, a body may be from where it was expected: at once, for each second
/// unseen, and at most. Two people who stand shoulder to shoulder are a little over one apart.
const REACH: f32 = 0.8;
const REACH_PER_SECOND: f32 = 2.0;
const MAX_REACH: f32 = 2.0;
/// A depth sensor that has misread a stoop or a turn corrects itself with a lurch of up to this far.
/// It is taken for one only when nobody else is within [`ELBOW_ROOM`].
const LURCH: f32 = 2.4;
const ELBOW_ROOM: f32 = 3.5;
/// The weight of a limb's joint in a distance, beside 1 for the trunk's: limbs move fast.
const LIMB_WEIGHT: f32 = 0.1;
/// The time, in seconds, over which speed and size are averaged.
const MEMORY: f32 = 0.25;

/// A body, reduced to what matching needs.
#[derive(Clone, Debug, Default)]
struct Figure {
    joints: Vec<Option<Point>>,
    /// The weighted mean of the joints.
    centre: Point,
    /// About the trunk's length; zero if there is only one point.
    size: f32,
    /// The publisher's id, unless it gave the same to another body.
    given: Option<PersonId>,
}

/// One body followed through time.
#[derive(Clone, Debug)]
pub(crate) struct Track {
    /// Never used again in this stream, and rising along [`Tracker::tracks`].
    pub serial: u64,
    /// `None` while it may still be a phantom.
    pub id: Option<PersonId>,
    /// Its place in the last frame, if it was there.
    pub body: Option<usize>,
    /// When it was last seen.
    pub seen: f64,
    /// When its joints last changed.
    pub fresh: f64,
    born: f64,
    frames: u32,
    misses: u32,
    figure: Figure,
    size: f32,
    velocity: Point,
}

/// Follows the bodies of one layout.
#[derive(Clone, Debug, Default)]
pub(super) struct Tracker {
    weights: Vec<f32>,
    /// The shoulders and the hips, left before right.
    corners: [Option<usize>; 4],
    confidence_needed: f32,
    /// Makes the coordinates square, and drops a depth that is only a guess.
    stretch: Point,
    measures_depth: bool,
    tracks: Vec<Track>,
    serials: u64,
    numbers: u64,
    figures: Vec<Figure>,
    /// Whether each body of the frame is still to be placed.
    free: Vec<bool>,
    /// Cost, track and body.
    pairs: Vec<(f32, usize, usize)>,
}

impl Tracker {
    /// Forgets everyone, and expects this layout from now on.
    pub fn set_layout(&mut self, layout: &Layout, dims: Dims, camera: &Camera) {
        self.clear();
        self.measures_depth = dims == Dims::Three && !layout.guesses_depth();
        self.weights =
            layout.joints().iter().map(|name| if is_trunk(name) { 1.0 } else { LIMB_WEIGHT }).collect();
        self.corners =
            ["left_shoulder", "right_shoulder", "left_hip", "right_hip"].map(|name| layout.index(name));
        self.confidence_needed = camera.confidence_needed(layout);
        let aspect = camera.aspect.unwrap_or(1.0);
        self.stretch = Point::new(aspect, 1.0, if self.measures_depth { aspect } else { 0.0 });
    }

    /// Forgets everyone. Their numbers are not given out again.
    pub fn clear(&mut self) {
        self.tracks.clear();
    }

    pub fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    /// Takes the bodies seen at `t`, which rises strictly.
    pub fn update(&mut self, t: f64, bodies: &[Body]) {
        self.tracks.retain_mut(|track| {
            track.body = None;
            track.misses += 1;
            t - track.seen <= LOST_AFTER && (track.id.is_some() || track.misses <= PHANTOM_MISSES + 1)
        });
        self.measure(bodies);
        self.pair(t, bodies.len());
        for &(_, track, body) in &self.pairs {
            let track = &mut self.tracks[track];
            if track.body.is_none() && std::mem::take(&mut self.free[body]) {
                track.follow(t, body, &mut self.figures[body], &self.weights);
            }
        }
        for body in 0..bodies.len() {
            if self.free[body] && self.tracks.len() < 2 * MAX_PEOPLE {
                self.tracks.push(Track::new(self.serials, t, body, self.figures[body].clone()));
                self.serials += 1;
            }
        }
        self.name_newcomers(t);
    }

    /// Fills `figures` and `free`.
    fn measure(&mut self, bodies: &[Body]) {
        if self.figures.len() < bodies.len() {
            self.figures.resize_with(bodies.len(), Figure::default);
        }
        self.free.clear();
        for (body, figure) in bodies.iter().zip(&mut self.figures) {
            let place = |joint| Some(believed(joint, self.confidence_needed)?.component_mul(&self.stretch));
            figure.joints.clear();
            figure.joints.extend(body.joints.iter().map(place));
            figure.joints.resize(self.weights.len(), None);
            let (mut sum, mut total) = (Point::zeros(), 0.0);
            for (joint, &weight) in figure.joints.iter().zip(&self.weights) {
                if let Some(joint) = joint {
                    sum += joint * weight;
                    total += weight;
                }
            }
            self.free.push(total > 0.0);
            figure.centre = sum / total.max(LIMB_WEIGHT);
            figure.size = size(&figure.joints, self.corners);
            let unique =
                |id: &&PersonId| bodies.iter().filter(|other| other.id.as_ref() == Some(id)).count() == 1;
            figure.given = body.id.as_ref().filter(unique).cloned();
        }
    }

    /// Lists who could be whom, likeliest first.
    fn pair(&mut self, t: f64, bodies: usize) {
        self.pairs.clear();
        for (place, track) in self.tracks.iter().enumerate() {
            let unseen = (t - track.seen) as f32;
            let reach = (REACH + REACH_PER_SECOND * unseen).min(MAX_REACH);
            let candidates =
                || self.figures[..bodies].iter().enumerate().filter(|&(body, _)| self.free[body]);
            let distance = |figure: &Figure| track.distance(figure, unseen, &self.weights);
            for (body, figure) in candidates().filter(|(_, figure)| figure.given == track.figure.given) {
                let apart = distance(figure);
                // The publisher's id has gone to a neighbour, if another body fits far better.
                let swapped = figure.given.is_some()
                    && apart > REACH / 3.0
                    && candidates().any(|(_, other)| distance(other) < apart / 3.0);
                let alone = || {
                    let near = |other: &&Track| other.distance(figure, 0.0, &self.weights) < ELBOW_ROOM;
                    candidates().all(|(other, figure)| other == body || distance(figure) >= ELBOW_ROOM)
                        && self
                            .tracks
                            .iter()
                            .filter(|other| other.id.is_some())
                            .filter(near)
                            .all(|other| other.serial == track.serial)
                };
                let lurched = || self.measures_depth && track.misses == 1 && apart <= LURCH && alone();
                if !swapped && (apart <= reach || lurched()) {
                    // A person keeps their body against a passing double, and against someone long unseen.
                    let doubt = if track.id.is_some() { 0.0 } else { REACH } + unseen / 2.0;
                    self.pairs.push((apart + doubt, place, body));
                }
            }
        }
        self.pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    }

    /// Gives an id to each track that has come of age.
    fn name_newcomers(&mut self, t: f64) {
        let of_age = |track: &Track| {
            track.id.is_none()
                && track.body.is_some()
                && track.frames >= MIN_FRAMES
                && t - track.born >= MIN_AGE
        };
        while let Some(place) = self.tracks.iter().position(of_age) {
            let id = self.tracks[place].figure.given.clone().unwrap_or_else(|| self.unused_number());
            let serial = self.tracks[place].serial;
            self.tracks[place].id = Some(id.clone());
            // The publisher's id has moved to this body, so whoever had it is gone.
            self.tracks.retain(|track| track.serial == serial || track.id.as_ref() != Some(&id));
        }
    }

    fn unused_number(&mut self) -> PersonId {
        loop {
            self.numbers += 1;
            let id = Some(PersonId::Number(self.numbers));
            if self.tracks.iter().all(|track| track.id != id && track.figure.given != id) {
                return PersonId::Number(self.numbers);
            }
        }
    }
}

impl Track {
    fn new(serial: u64, t: f64, body: usize, figure: Figure) -> Self {
        Self {
            serial,
            id: None,
            body: Some(body),
            seen: t,
            fresh: t,
            born: t,
            frames: 1,
            misses: 0,
            size: figure.size,
            figure,
            velocity: Point::zeros(),
        }
    }

    /// The mean distance, in trunk lengths, between a figure's joints and where this track's should be by now.
    fn distance(&self, figure: &Figure, unseen: f32, weights: &[f32]) -> f32 {
        let size = self.size.max(figure.size.min(2.0 * self.size));
        if size == 0.0 {
            return 0.0;
        }
        let travel = self.velocity * unseen;
        let between_centres = (figure.centre - self.figure.centre - travel).norm() / size;
        if between_centres > ELBOW_ROOM {
            return between_centres;
        }
        let (mut sum, mut total) = (0.0, 0.0);
        for (step, weight) in steps(&self.figure, figure, weights) {
            sum += (step - travel).norm() * weight;
            total += weight;
        }
        if total > 0.0 { sum / total / size } else { between_centres }
    }

    /// Moves on to `figure`, and leaves the old one in its place to be used again.
    fn follow(&mut self, t: f64, body: usize, figure: &mut Figure, weights: &[f32]) {
        let unseen = (t - self.seen) as f32;
        let (mut sum, mut total) = (Point::zeros(), 0.0);
        for (step, weight) in steps(&self.figure, figure, weights) {
            sum += step * weight;
            total += weight;
        }
        let share = unseen / (unseen + MEMORY);
        if total > 0.0 {
            self.velocity = self.velocity * (1.0 - share) + sum / (total * (unseen + MEMORY));
        }
        // A skeleton that collapses for a moment, or is half hidden, has not become a smaller person.
        self.size += (figure.size - self.size) * if figure.size < self.size { share / 4.0 } else { share };
        if figure.joints != self.figure.joints {
            self.fresh = t;
        }
        std::mem::swap(&mut self.figure, figure);
        self.body = Some(body);
        self.seen = t;
        self.frames = self.frames.saturating_add(1);
        self.misses = 0;
    }
}

/// How each joint that both figures have has moved, and its weight.
fn steps<'a>(
    from: &'a Figure,
    to: &'a Figure,
    weights: &'a [f32],
) -> impl Iterator<Item = (Point, f32)> + 'a {
    itertools::izip!(&from.joints, &to.joints, weights)
        .filter_map(|(&from, &to, &weight)| Some((to? - from?, weight)))
}

/// The trunk's length, judged from whatever can be seen.
fn size(joints: &[Option<Point>], corners: [Option<usize>; 4]) -> f32 {
    let [left_shoulder, right_shoulder, left_hip, right_hip] = corners.map(|corner| joints[corner?]);
    let span = |a: Option<Point>, b: Option<Point>| Some((a? - b?).norm());
    let width = span(left_shoulder, right_shoulder).map_or(0.0, |width| 1.2 * width);
    if let Some(side) = span(left_shoulder, left_hip).or(span(right_shoulder, right_hip)) {
        return side.max(width);
    }
    let mut seen = joints.iter().flatten();
    let Some(&first) = seen.next() else { return 0.0 };
    let (low, high) = seen.fold((first, first), |(low, high), joint| (low.inf(joint), high.sup(joint)));
    // A layout with no trunk, such as a hand, is as large as all of it.
    let share = if corners.iter().any(Option::is_some) { 0.5 } else { 1.0 };
    width.max(share * (high - low).norm())
}
