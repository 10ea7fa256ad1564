//! Writes recordings.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::formats::write::write_new;
use crate::formats::{Encoding, WriteError, encode_frame};
use crate::skeleton::Frame;

/// Writes JSON Lines so that the file is whole after every frame, whatever happens to the process.
///
/// A path that ends in `.gz` is compressed, each frame by itself.
pub struct RecordingWriter {
    path: PathBuf,
    /// `None` for standard output.
    file: Option<File>,
    /// The bytes in the whole frames so far.
    length: u64,
    line: Vec<u8>,
}

impl RecordingWriter {
    /// Begins a recording. An existing file is an error, unless `overwrite`. `-` is standard output.
    pub fn create(path: &Path, overwrite: bool) -> Result<Self, WriteError> {
        let is_device = path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
        let file = (path != Path::new("-"))
            .then(|| if overwrite || is_device { File::create(path) } else { File::create_new(path) })
            .transpose()
            .map_err(|cause| WriteError::io(path, cause))?;
        Ok(Self { path: path.to_owned(), file, length: 0, line: Vec::new() })
    }

    /// Hands one frame to the system. If that fails, the file is cut back to the frames before it.
    pub fn write(&mut self, frame: &Frame, stream: Option<&str>) -> Result<(), WriteError> {
        self.line.clear();
        encode_frame(frame, stream, Encoding::Json, &mut self.line);
        self.line.push(b'\n');
        self.write_line().map_err(|cause| WriteError::io(&self.path, cause))
    }

    fn write_line(&mut self) -> io::Result<()> {
        let Some(file) = &mut self.file else { return io::stdout().write_all(&self.line) };
        if is_gzip(&self.path) {
            self.line = gzip(&self.line)?;
        }
        if let Err(error) = file.write_all(&self.line) {
            // If this fails too, the reader still passes over the part of a frame.
            let _ = file.set_len(self.length).and_then(|()| file.seek(SeekFrom::Start(self.length)));
            return Err(error);
        }
        self.length += self.line.len() as u64;
        Ok(())
    }

    /// Waits until the recording is on disk.
    pub fn finish(self) -> Result<(), WriteError> {
        let file = self.file.filter(|file| file.metadata().is_ok_and(|found| found.is_file()));
        file.map_or(Ok(()), |file| file.sync_all()).map_err(|cause| WriteError::io(&self.path, cause))
    }
}

fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

fn gzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::with_capacity(bytes.len() / 2), Compression::new(2));
    encoder.write_all(bytes)?;
    encoder.finish()
}

/// Writes the first person of each frame as a table, in one step. An existing file is an error.
///
/// The frames must have one layout. A path that ends in `.gz` is compressed.
pub fn write_table(path: &Path, frames: &[Frame]) -> Result<(), WriteError> {
    write_new(path, &table_bytes(path, frames).map_err(|cause| WriteError::io(path, cause))?)
}

/// The contents of the table at `path`.
fn table_bytes(path: &Path, frames: &[Frame]) -> io::Result<Vec<u8>> {
    let peopled = || frames.iter().filter(|frame| !frame.people.is_empty());
    let first = peopled().next().or(frames.first()).ok_or_else(|| io::Error::other("there are no frames"))?;
    if peopled().any(|frame| frame.dims != first.dims || frame.layout != first.layout) {
        return Err(io::Error::other("a table holds one layout, and the frames have several"));
    }
    let confident = peopled()
        .flat_map(|frame| frame.people[0].joints.iter().flatten())
        .any(|joint| joint.confidence.is_some());
    let dims = first.dims.count();
    let parts = || ["x", "y", "z"].into_iter().take(dims).chain(confident.then_some("confidence"));
    let headings =
        first.layout.joints().iter().flat_map(|joint| parts().map(move |part| format!("{joint}_{part}")));

    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(std::iter::once("t".to_owned()).chain(headings))?;
    let mut values = Vec::new();
    for frame in frames {
        values.clear();
        for index in 0..first.layout.joints().len() {
            let joint = frame.people.first().and_then(|body| *body.joints.get(index)?);
            values.extend((0..dims).map(|axis| joint.map(|joint| joint.position[axis])));
            values.extend(confident.then(|| joint?.confidence));
        }
        writer.serialize((frame.t, &values))?;
    }
    let bytes = writer.into_inner().map_err(csv::IntoInnerError::into_error)?;
    if is_gzip(path) { gzip(&bytes) } else { Ok(bytes) }
}
