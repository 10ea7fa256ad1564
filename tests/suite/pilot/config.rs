use gramline::pilot::{Action, Sequence, Settings};

use super::settings;

#[test]
fn unsafe_or_incomplete_settings_are_refused_by_name() {
    let lands_alone = Some([("land".into(), Action::Land)].into());
    for (wrong, words) in [
        (Settings { faces: None, ..settings() }, "faces"),
        (Settings { stream: None, ..settings() }, "stream"),
        (Settings { speed: 5.0, ..settings() }, "speed is 5"),
        (Settings { climb: f32::NAN, ..settings() }, "climb"),
        (Settings { longest_move: f64::INFINITY, ..settings() }, "longest_move"),
        (Settings { box_level: f32::INFINITY, ..settings() }, "box_level"),
        (Settings { floor: -1.0, ..settings() }, "floor"),
        (Settings { land_hold: Some(1.0), ..settings() }, "land_hold"),
        (Settings { release: "land".into(), ..settings() }, "\"land\""),
        (Settings { release: "have_command".into(), ..settings() }, "\"have_command\""),
        (Settings { take: Sequence::one("move_upward"), ..settings() }, "\"move_upward\""),
        (
            Settings { land: Some(Sequence::two("a", "land")), commands: lands_alone, ..settings() },
            "[commands]",
        ),
    ] {
        let error = wrong.check().unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn the_shipped_configuration_is_the_defaults_and_names_no_drone() {
    let shipped: Settings = toml::from_str(include_str!("../../../config/pilot.toml")).unwrap();
    assert_eq!(
        Settings { land: None, land_hold: None, commands: None, ..shipped.clone() },
        Settings::default()
    );
    let shipped = Settings { stream: settings().stream, faces: settings().faces, ..shipped }.check().unwrap();
    let defaults = settings().check().unwrap();
    // All that was derived comes before the settings as they were written.
    let derived = |config| format!("{config:?}").split("settings:").next().unwrap().to_owned();
    assert_eq!(derived(&shipped), derived(&defaults));
    assert_eq!(defaults.warnings(), [""; 0]);
}

#[test]
fn a_configuration_of_the_first_release_opens_with_warnings() {
    let warnings = |text: &str| {
        let text = format!("stream = 'cam0'\nfaces = 'away'\n{text}");
        toml::from_str::<Settings>(&text).unwrap().check().unwrap().warnings().join("\n")
    };
    let whole = warnings(
        "take = 'have_command'\nland_hold = 3.0\nspeed = 2\n[commands]\nhover = 'hover'\nland = 'land'",
    );
    assert!(
        ["\"have_command\" alone", "\"land\" alone", "slower"].iter().all(|words| whole.contains(words)),
        "{whole}"
    );
    assert!(warnings("[commands]\nmove_upward = 'up'").contains("no signal lands"));
    assert_eq!(warnings("take_hold = 2.5"), "");
}
