//! The flag that asks for fewer false events, in `train`, `eval` and `run` alike.

use crate::recognizer::Strictness;

#[derive(clap::Args)]
pub(super) struct StrictnessFlag {
    /// From -3 to 5: more gives fewer false events and more misses. For all labels or one; may be repeated [default: 0]
    #[arg(long, value_name = "[LABEL=]S", value_parser = parse, allow_negative_numbers = true)]
    strictness: Vec<(Option<String>, f32)>,
}

fn parse(text: &str) -> Result<(Option<String>, f32), String> {
    let (label, value) =
        text.rsplit_once('=').map_or((None, text), |(label, value)| (Some(label.into()), value));
    let (low, high) = Strictness::RANGE.into_inner();
    let value = value.trim().parse().ok().filter(|value| Strictness::RANGE.contains(value));
    Ok((label, value.ok_or(format!("write a number from {low} to {high}, alone or like land=2"))?))
}

impl StrictnessFlag {
    /// `base`, overridden by what was given.
    pub(super) fn over(&self, base: &Strictness) -> Strictness {
        let all = self.strictness.iter().rfind(|(label, _)| label.is_none()).map(|(_, value)| *value);
        let labels = self.strictness.iter().filter_map(|(label, value)| Some((label.clone()?, *value)));
        let mut strictness = base.clone();
        strictness.override_with(&Strictness { all, labels: labels.collect() });
        strictness
    }
}
