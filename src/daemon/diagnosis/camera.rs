//! What is wrong with the way a camera is set up or described.

use crate::daemon::trouble::{Cause, Trouble};
use crate::skeleton::{Camera, Conditions, Tilt};

pub(super) fn troubles(conditions: &Conditions, camera: &Camera) -> impl Iterator<Item = Trouble> {
    let tilted = conditions.tilt.map(|tilt| Cause::Tilted.because(advice(tilt, camera)));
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

fn advice(tilt: Tilt, camera: &Camera) -> String {
    let Tilt::Turned { degrees, reflected } = tilt else {
        return "Every body lies along the line of sight. Unless they are lying down, the layout has the \
                wrong axes: check which one is up."
            .into();
    };
    let rotate = (camera.rotate + f32::from(degrees)).rem_euclid(360.0);
    let (seen, other) = match degrees {
        180 => ("upside down", "y points the other way: use a layout with the right axes"),
        _ => ("on its side", "the coordinates are in the order y, x, as MoveNet's are: send x first"),
    };
    if reflected {
        format!(
            "Every body is {seen}. Unless they are lying down, {other}. If instead they have their backs \
             to a turned camera, give --rotate {rotate}."
        )
    } else {
        format!("Every body is {seen}. Unless they are lying down, give --rotate {rotate}.")
    }
}
