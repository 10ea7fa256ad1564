//! The flags for input that does not describe itself.

use clap::ValueEnum;
use clap::builder::PossibleValue;
use serde::Deserialize;
use serde::de::IntoDeserializer;

use crate::daemon::FLAGS;
use crate::formats::{Decoder, RawFormat, ReadOptions};
use crate::skeleton::TimeUnit;

#[derive(clap::Args, Default, PartialEq)]
pub(super) struct OptionFlags {
    /// The layout of frames that name none, such as coco-18 or kinect-v2
    #[arg(long, value_name = "NAME")]
    layout: Option<String>,
    /// Frames a second, for a recording that has no times
    #[arg(long, value_name = "HZ", value_parser = parse_fps)]
    fps: Option<f64>,
    /// Take messages as little-endian float32, with these numbers for each joint of --layout
    #[arg(long, value_name = "NUMBERS")]
    raw: Option<RawFormat>,
    /// The unit of the frames' times, if it is not seconds: ms, us or ns
    #[arg(long, value_name = "UNIT", value_parser = parse_unit)]
    time_unit: Option<TimeUnit>,
}

impl OptionFlags {
    pub(super) fn options(&self) -> ReadOptions {
        let &Self { ref layout, fps, raw, time_unit } = self;
        ReadOptions { layout: layout.clone(), fps, raw, time_unit, spelling: FLAGS, ..ReadOptions::default() }
    }
}

fn parse_unit(text: &str) -> Result<TimeUnit, serde::de::value::Error> {
    TimeUnit::deserialize(text.into_deserializer())
}

fn parse_fps(text: &str) -> Result<f64, String> {
    let fps = text.parse().map_err(|_| "it is not a number")?;
    let options = OptionFlags { fps: Some(fps), ..OptionFlags::default() }.options();
    Decoder::new(&options).map(|_| fps).map_err(|error| error.to_string())
}

impl ValueEnum for RawFormat {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Xy, Self::Xyc, Self::Xyz, Self::Xyzc]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Xy => PossibleValue::new("xy").help("x, y"),
            Self::Xyc => PossibleValue::new("xyc").help("x, y, confidence"),
            Self::Xyz => PossibleValue::new("xyz").help("x, y, z"),
            Self::Xyzc => PossibleValue::new("xyzc").help("x, y, z, confidence"),
        })
    }
}
