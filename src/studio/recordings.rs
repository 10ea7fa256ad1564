//! Recordings as the page draws them: everyone's upright 2D poses, in one block of bytes.
//!
//! The block is little-endian, and each part is a multiple of eight bytes long:
//!
//! ```text
//! u64 length, JSON header, then for each track: f64 times[frames], f32 points[frames][joints][2]
//! ```
//!
//! A missing joint is NaN.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use itertools::Itertools;
use serde_json::{Value, json};

use super::Error;
use crate::daemon::{lock, web};
use crate::formats::{BACKGROUND, RowValues, read_frames};
use crate::skeleton::{Cue, Frame, People, Person, Rig};
use crate::training::Reading;

/// The bytes of recordings kept beside the latest.
const KEPT_BYTES: usize = 128 << 20;

/// Everyone in some frames, and the one whom training takes for the performer of these rows.
pub(super) fn find_people<'a>(
    frames: &[Frame],
    rig: &Rig,
    reading: &Reading,
    rows: impl Iterator<Item = &'a RowValues>,
) -> Result<(People, Person), Error> {
    let people = People::find(frames, rig, &reading.camera).map_err(|why| Error::Refused(why.to_string()))?;
    let gestures = rows.filter(|row| row.label.as_deref().is_some_and(|label| label != BACKGROUND));
    let cues = gestures.map(|row| Cue::new(row.start, row.end, row.person.as_deref())).collect_vec();
    let performer = people.performers(&cues).into_iter().flatten().next();
    let performer = performer.unwrap_or_else(|| people.most_active());
    Ok((people, performer))
}

/// One recording.
pub(super) struct Drawn {
    /// The layout and its anatomy, as a stage needs them.
    picture: Value,
    first: f64,
    last: f64,
    /// The numbers in a frame of a track.
    width: usize,
    tracks: Vec<Track>,
}

struct Track {
    id: Option<String>,
    /// Equal for the tracks of one person.
    person: usize,
    performs: bool,
    times: Vec<f64>,
    points: Vec<f32>,
}

impl Drawn {
    fn read<'a>(
        path: &Path,
        reading: &Reading,
        rows: impl Iterator<Item = &'a RowValues>,
    ) -> Result<Self, Error> {
        let frames = read_frames(path, &reading.options)?;
        let peopled = frames.iter().find(|frame| !frame.people.is_empty());
        let picture = peopled.and_then(|frame| web::Picture::of(frame, &reading.camera, None));
        let picture = picture.ok_or_else(|| Error::Refused("nobody is seen in this recording".into()))?;
        let rig = picture.rig();
        let (people, performer) = find_people(&frames, &rig, reading, rows)?;
        let mut tracks = Vec::new();
        for (number, (person, own)) in people.into_tracks().enumerate() {
            for (id, motion) in own {
                let joints = motion.poses.iter().flatten();
                let points =
                    joints.flat_map(|joint| joint.map_or([f32::NAN; 2], |at| [at.x, at.y])).collect();
                let performs = person == performer;
                tracks.push(Track { id, person: number, performs, times: motion.times, points });
            }
        }
        let ends = frames.first().into_iter().chain(frames.last()).map(|frame| frame.t);
        let seen = tracks.iter().flat_map(|track| track.times.first().into_iter().chain(track.times.last()));
        let (first, last) = ends.chain(seen.copied()).minmax().into_option().unwrap_or_default();
        Ok(Self { picture: json!(picture), first, last, width: 2 * rig.joints.len(), tracks })
    }

    fn size(&self) -> usize {
        self.tracks.iter().map(|track| size_of_val(&track.times[..]) + size_of_val(&track.points[..])).sum()
    }

    /// The block for the time from `start` to `end`, cut to `longest` seconds.
    pub(super) fn encode(&self, start: Option<f64>, end: Option<f64>, longest: Option<f64>) -> Vec<u8> {
        let first = start.map_or(self.first, |start| start.max(self.first));
        let last =
            [end, longest.map(|seconds| first + seconds)].into_iter().flatten().fold(self.last, f64::min);
        let parts = (self.tracks.iter())
            .map(|track| {
                let before = |time: f64| track.times.partition_point(|&t| t < time);
                (track, before(first)..before(last.next_up()))
            })
            .filter(|(_, frames)| !frames.is_empty())
            .collect_vec();
        let tracks = parts.iter().map(|(Track { id, person, performs, .. }, frames)| {
            json!({ "id": id, "person": person, "performs": performs, "frames": frames.len() })
        });
        let header =
            json!({ "picture": self.picture, "first": first, "last": last, "tracks": tracks.collect_vec() });
        let mut header = header.to_string().into_bytes();
        header.resize(header.len().next_multiple_of(8), b' ');

        let mut bytes = [&(header.len() as u64).to_le_bytes()[..], &header].concat();
        for (track, frames) in parts {
            let points = &track.points[frames.start * self.width..frames.end * self.width];
            bytes.extend(track.times[frames].iter().flat_map(|t| t.to_le_bytes()));
            bytes.extend(points.iter().flat_map(|x| x.to_le_bytes()));
        }
        bytes
    }
}

/// A file as it was when it was read.
type FileVersion = (PathBuf, Option<(u64, Option<SystemTime>)>);

/// The recordings last asked for, latest first.
#[derive(Default)]
pub(super) struct Cache(Mutex<VecDeque<(FileVersion, Arc<Drawn>)>>);

impl Cache {
    /// Reads one at a time, so that the many takes of one long recording read it once.
    pub(super) fn get<'a>(
        &self,
        path: &Path,
        reading: &Reading,
        rows: impl Iterator<Item = &'a RowValues>,
    ) -> Result<Arc<Drawn>, Error> {
        let stamp = (path.to_owned(), path.metadata().ok().map(|file| (file.len(), file.modified().ok())));
        let mut kept = lock(&self.0);
        let drawn = match kept.iter().position(|(other, _)| *other == stamp).and_then(|at| kept.remove(at)) {
            Some((_, drawn)) => drawn,
            None => Arc::new(Drawn::read(path, reading, rows)?),
        };
        let mut bytes = 0;
        kept.retain(|(_, old)| {
            bytes += old.size();
            bytes <= KEPT_BYTES
        });
        kept.push_front((stamp, drawn.clone()));
        Ok(drawn)
    }
}
