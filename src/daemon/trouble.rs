//! Every reason for which there may be no labels, in the words that all outputs use.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;
use serde::ser::{SerializeStruct, Serializer};

/// How bad a trouble is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Nothing is wrong, but there is nothing to recognise yet.
    Waiting,
    /// Some labels may be missed or wrong.
    Warning,
    /// Nothing can be recognised, or nothing trusted.
    Fault,
}

impl Severity {
    /// Its name in metrics and on the page.
    pub fn key(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Warning => "warning",
            Self::Fault => "fault",
        }
    }
}

macro_rules! causes {
    ($($cause:ident: $key:literal, $severity:ident, $title:literal;)*) => {
        /// The kinds of [`Trouble`]. Of several, the earliest here explains most.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Cause {
            $(#[doc = $title] $cause,)*
        }

        impl Cause {
            /// All of them, in order.
            pub const ALL: &[Self] = &[$(Self::$cause,)*];

            /// Its name in metrics.
            pub fn key(self) -> &'static str {
                match self { $(Self::$cause => $key,)* }
            }

            /// How bad it is.
            pub fn severity(self) -> Severity {
                match self { $(Self::$cause => Severity::$severity,)* }
            }

            /// A few words for people.
            pub fn title(self) -> &'static str {
                match self { $(Self::$cause => $title,)* }
            }
        }
    };
}

causes! {
    Stuck: "stuck", Fault, "The daemon is stuck";
    NoModel: "no_model", Fault, "Waiting for the model";
    ModelRefused: "model_refused", Warning, "The model file is refused";
    NotUnderstood: "not_understood", Fault, "The publisher is not understood";
    NoPublisher: "no_publisher", Waiting, "Waiting for a publisher";
    PublisherGone: "publisher_gone", Fault, "The publisher has gone";
    NoFramesYet: "no_frames_yet", Waiting, "No frames yet";
    OtherTopics: "other_topics", Fault, "No frames yet";
    Ended: "ended", Waiting, "The recording has ended";
    Absent: "absent", Fault, "No frames";
    SharedName: "shared_name", Fault, "Two publishers share one name";
    TurnedAway: "turned_away", Fault, "Messages are turned away";
    Unfit: "layout", Fault, "Frames are refused";
    TooSlow: "too_slow", Fault, "The frame rate is too low";
    TimeUnit: "time_unit", Fault, "The time unit is wrong";
    BadTimes: "bad_times", Fault, "The times cannot be used";
    Behind: "behind", Fault, "The daemon is behind";
    Silent: "silent", Fault, "No fresh frames";
    Late: "late", Fault, "Frames arrive late";
    Frozen: "frozen", Fault, "No fresh frames";
    Tilted: "tilted", Fault, "Nobody is upright";
    JointsMissing: "joints_missing", Fault, "Joints are missing";
    SomeJointsMissing: "some_joints_missing", Warning, "Joints are missing";
    Slow: "slow", Warning, "The frame rate is low";
    SomeRefused: "some_refused", Warning, "Many frames are refused";
    LowConfidence: "low_confidence", Warning, "No joint is believed";
    Unsteady: "unsteady", Warning, "No body can be followed";
    Nobody: "nobody", Waiting, "Nobody in view";
    OutOfSight: "out_of_sight", Waiting, "Out of sight";
    WarmingUp: "warming_up", Waiting, "Warming up";
    Mirrored: "mirrored", Warning, "Left and right are reversed";
    Askew: "askew", Warning, "The camera is askew";
    UnknownAspect: "unknown_aspect", Warning, "The picture's shape is unknown";
}

impl Cause {
    /// This cause, with what was seen and what to do about it.
    pub(crate) fn because(self, detail: impl Into<Cow<'static, str>>) -> Trouble {
        Trouble { cause: self, detail: detail.into() }
    }
}

/// One reason for which labels are missing or doubtful.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trouble {
    /// Its kind.
    pub cause: Cause,
    /// What was seen, and what to do about it.
    pub detail: Cow<'static, str>,
}

impl Trouble {
    /// Whether something is wrong, as against merely not ready.
    pub fn is_wrong(&self) -> bool {
        self.cause.severity() > Severity::Waiting
    }

    /// Whether it stops recognition.
    pub fn is_fault(&self) -> bool {
        self.cause.severity() == Severity::Fault
    }

    /// The line for a log or a health check, about the `kind` of thing that has this name.
    pub(super) fn about(&self, kind: &str, name: &str) -> String {
        format!("{}: {kind} {name:?}: {}", self.cause.title(), self.detail)
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.cause.title(), self.detail)
    }
}

impl Serialize for Trouble {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Trouble", 3)?;
        fields.serialize_field("severity", self.cause.severity().key())?;
        fields.serialize_field("title", self.cause.title())?;
        fields.serialize_field("detail", &self.detail)?;
        fields.end()
    }
}
