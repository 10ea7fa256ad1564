//! The entries that AlphaPose, MMPose and Azure's `offline_processor` write into their files.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::values::{FlatJoints, Id, Name, NestedJoints, Number, quote_non_finite};
use crate::formats::RawFormat;
use crate::formats::joints::Joints;
use crate::skeleton::{Dims, PersonId};

/// Parses JSON as Python writes it.
pub(in crate::formats) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(bytes).or_else(|error| {
        str::from_utf8(bytes)
            .ok()
            .and_then(quote_non_finite)
            .map_or(Err(error), |text| serde_json::from_str(&text))
    })
}

/// One entry of AlphaPose's results: a person in an image.
#[derive(Deserialize)]
pub(in crate::formats) struct Detection {
    #[serde(deserialize_with = "name")]
    pub image_id: String,
    #[serde(deserialize_with = "flat")]
    pub(super) keypoints: Joints,
}

/// MMPose's `meta_info`.
#[derive(Deserialize)]
pub(in crate::formats) struct MetaInfo {
    #[serde(default)]
    pub keypoint_id2name: BTreeMap<u32, String>,
}

/// One frame of MMPose's predictions, or of Azure's.
#[derive(Deserialize)]
pub(in crate::formats) struct SavedFrame {
    pub frame_id: Option<Number>,
    pub timestamp_usec: Option<Number>,
    #[serde(alias = "bodies")]
    pub instances: Option<Vec<Instance>>,
}

#[derive(Deserialize)]
pub(in crate::formats) struct Instance {
    #[serde(default, alias = "body_id", deserialize_with = "id")]
    pub track_id: Option<PersonId>,
    /// The dimensions are unknown if no joint is seen.
    #[serde(alias = "joint_positions", deserialize_with = "nested")]
    pub keypoints: (Joints, Option<Dims>),
    pub keypoint_scores: Option<Vec<Number>>,
}

fn name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Name::deserialize(deserializer).map(|name| name.0.into_owned())
}

fn flat<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Joints, D::Error> {
    deserializer.deserialize_seq(FlatJoints(RawFormat::Xyc))
}

fn nested<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(Joints, Option<Dims>), D::Error> {
    let mut dims = None;
    Ok((deserializer.deserialize_seq(NestedJoints(&mut dims))?, dims))
}

fn id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PersonId>, D::Error> {
    deserializer.deserialize_any(Id { in_list: false })
}
