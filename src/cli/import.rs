//! `gramline import`.

use std::path::PathBuf;

use anyhow::bail;
use clap::ValueEnum;
use clap::builder::PossibleValue;
use itertools::Itertools;

use crate::formats::{Import, Published, WriteError};

const EXAMPLES: &str = "\
Examples:
  gramline import utkinect downloads/UTKinect -o utkinect
  gramline import msr-action3d downloads/MSRAction3DSkeletonReal3D -o msr
  gramline import uav-gesture downloads/joint_positions -o uav
  gramline eval msr --splits msr/splits-odd.txt --method jbld

For msr-action3d it also writes action-sets.txt (AS1, AS2, AS3) and files of splits.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Which data set it is
    kind: Published,
    /// The unpacked download; folders within it are searched too
    dir: PathBuf,
    /// The folder for the data set, which must be new or empty
    #[arg(short, long, value_name = "DATASET")]
    output: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let import = Import::read(args.kind, &args.dir)?;
    match import.write(&args.output) {
        Err(WriteError::Exists(path)) => {
            bail!("{} already exists: name a new or empty folder", path.display())
        }
        result => result?,
    }
    for note in &import.notes {
        log::info!("{note}");
    }
    log::info!(
        "wrote {}: {} recordings, {} takes, {} labels, {} subjects",
        args.output.display(),
        import.recordings.len(),
        import.rows.len(),
        import.rows.iter().unique_by(|row| &row.label).count(),
        import.rows.iter().unique_by(|row| &row.subject).count(),
    );
    Ok(())
}

impl ValueEnum for Published {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Utkinect, Self::MsrAction3d, Self::UavGesture]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Utkinect => PossibleValue::new("utkinect").help("UTKinect-Action3D (Xia, Chen and Aggarwal 2012): joints_s01_e01.txt, ..., and actionLabel.txt"),
            Self::MsrAction3d => PossibleValue::new("msr-action3d").help("MSR Action3D (Li, Zhang and Liu 2010), in real-world coordinates: a01_s01_e01_skeleton3D.txt, ..."),
            Self::UavGesture => PossibleValue::new("uav-gesture").help("UAV-Gesture (Perera, Law and Chahl 2018): the folder joint_positions, with a .mat file for each clip"),
        })
    }
}
