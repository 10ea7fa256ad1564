//! What is wrong with the way a camera is set up or described.

use crate::daemon::trouble::{Cause, Trouble};
use crate::skeleton::{Camera, Conditions, Tilt};

pub(super) fn troubles(conditions: &Conditions, camera: &Camera) -> impl Iterator<Item = Trouble> {
    let tilted = conditions.tilt.map(|tilt| of_tilt(tilt, camera));
    let mirrored = conditions.mirrored_depth.then(|| {
        Cause::Mirrored.because(
            "A depth sensor's 3D joints are not mirrored, even if its picture is, so --mirror reverses \
             every label. Leave it out, unless the publisher mirrors them.",
        )
    });
    let unknown_aspect = conditions.unknown_aspect.then(|| {
        Cause::UnknownAspect.because(
            "The coordinates run from 0 to 1, and no whole trunk has shown how wide the picture is, so \
             labels may be missed. Give its width over its height, such as --aspect 1.778.",
        )
    });
    [tilted, mirrored, unknown_aspect].into_iter().flatten()
}

fn of_tilt(tilt: Tilt, camera: &Camera) -> Trouble {
    let rotate = |degrees: u16| (camera.rotate + f32::from(degrees)).rem_euclid(360.0);
    let (rotate, upside_down, reflected) = match tilt {
        Tilt::Turned { degrees, reflected } => (rotate(degrees), degrees.abs_diff(180) < 45, reflected),
        Tilt::Askew { degrees } => {
            let rotate = rotate(degrees);
            return Cause::Askew.because(format!(
                "Every body leans, so labels may be missed. If the camera does, give --rotate {rotate}."
            ));
        }
        Tilt::InDepth => {
            return Cause::Tilted.because(
                "Every body lies along the line of sight. Unless they are lying down, the layout has the \
                 wrong axes: check which one is up.",
            );
        }
    };
    let (seen, other) = match upside_down {
        true => ("upside down", "y points the other way: use a layout with the right axes"),
        false => ("on its side", "the coordinates are in the order y, x, as MoveNet's are: send x first"),
    };
    Cause::Tilted.because(if reflected {
        format!(
            "Every body is {seen}. Unless they are lying down, {other}. If instead they have their backs \
             to a turned camera, give --rotate {rotate}."
        )
    } else {
        format!("Every body is {seen}. Unless they are lying down, give --rotate {rotate}.")
    })
}
