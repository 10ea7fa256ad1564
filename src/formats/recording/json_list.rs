//! One JSON list: of messages, of MMPose's or Azure's frames, or of AlphaPose's people in images.

use super::joint_names::JointNames;
use super::json_scan::Entries;
use super::predictions::{self, Predictions};
use super::reader::Reader;
use super::timing::FrameCounts;
use crate::formats::cells::last_number;
use crate::formats::error::{Fault, quoted};
use crate::formats::lines::Text;
use crate::formats::message::Payload;
use crate::formats::message::saved::{Detection, parse};
use crate::formats::{Decoder, Message, limits};

pub(super) struct JsonList {
    entries: Entries,
    decoder: Decoder,
    predictions: Predictions,
    counts: FrameCounts,
    /// The first person of the next image.
    ahead: Option<Detection>,
    last_image: Option<u64>,
}

impl JsonList {
    pub fn new(text: Text, decoder: Decoder, names: JointNames) -> Result<Self, Fault> {
        let (entries, meta_info) = Entries::open(text)?;
        let predictions =
            Predictions::new(names, meta_info.as_deref()).map_err(|cause| entries.fault(cause))?;
        Ok(Self {
            entries,
            decoder,
            predictions,
            counts: FrameCounts::default(),
            ahead: None,
            last_image: None,
        })
    }

    fn detection(&self) -> Result<Detection, Fault> {
        parse(self.entries.entry()).map_err(|error| self.entries.fault(error))
    }

    /// The frame of this person and of the others in the same image.
    fn image(&mut self, first: Detection) -> Result<Message, Fault> {
        let image = first.image_id.clone();
        let fault = |cause: String| Fault::fatal(format!("the image {}: {cause}", quoted(&image)));
        let mut people = vec![first];
        while self.entries.advance()? {
            let next = self.detection()?;
            if next.image_id != image {
                self.ahead = Some(next);
                break;
            }
            if people.len() == limits::PEOPLE {
                return Err(fault(format!("there are more than {} people", limits::PEOPLE)));
            }
            people.push(next);
        }
        let number = last_number(&image).unwrap_or(self.last_image.map_or(0, |last| last.saturating_add(1)));
        if let Some(last) = self.last_image.replace(number).filter(|&last| last >= number) {
            return Err(fault(format!(
                "it comes after frame {last}: sort the entries by their images' numbers"
            )));
        }
        let message = self.decoder.resolve(Payload::from_detections(people), None, number as f64);
        message.map_err(|error| fault(error.to_string()))
    }
}

impl Reader for JsonList {
    fn next(&mut self) -> Result<Option<Message>, Fault> {
        if let Some(first) = self.ahead.take() {
            return self.image(first).map(Some);
        }
        while self.entries.advance()? {
            let entry = self.entries.entry();
            let passing = |cause: String| Fault { fatal: false, ..self.entries.fault(cause) };
            let has = |key: &str| memchr::memmem::find(entry, key.as_bytes()).is_some();
            if !has("\"people\"") {
                if predictions::KEYS.into_iter().any(has) {
                    return self.predictions.frame(entry).map(Some).map_err(passing);
                }
                if has("\"image_id\"") {
                    return self.image(self.detection()?).map(Some);
                }
            }
            if let Some(message) =
                self.decoder.decode(&[entry], 0.0).map_err(|error| passing(error.to_string()))?
            {
                return self.counts.number(message).map(Some);
            }
        }
        Ok(None)
    }

    fn lacks_axes(&self) -> bool {
        self.predictions.lacks_axes()
    }
}
