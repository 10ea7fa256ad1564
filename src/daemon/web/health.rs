//! The answer to `/healthz`.

use crate::daemon::diagnosis::inputs::{absent, of_daemon, of_input};
use crate::daemon::status::Status;
use crate::daemon::trouble::Trouble;

/// Whether the daemon and the streams of these names are healthy, and the body that says so: the
/// failures or `ok`, and then a line for all else that is wrong with what was asked after.
pub(super) fn of(status: &Status, names: &[String]) -> (bool, String) {
    let (mut failures, mut remarks) = (Vec::new(), Vec::new());
    let mut add = |trouble: &Trouble, decisive: bool, line: String| match trouble.is_fault() && decisive {
        true => failures.push(line),
        false => remarks.extend(trouble.is_wrong().then_some(line)),
    };
    of_daemon(status).iter().for_each(|trouble| add(trouble, true, trouble.to_string()));
    let streams = status.streams();
    let asked = |name: &str| names.iter().any(|asked| asked == name);
    for stream in streams.iter().filter(|stream| names.is_empty() || asked(&stream.name)) {
        for trouble in &stream.troubles {
            add(trouble, !names.is_empty(), trouble.about("stream", &stream.name));
        }
    }
    let unknown: Vec<_> = names.iter().filter(|name| streams.iter().all(|it| *it.name != ***name)).collect();
    unknown.iter().for_each(|name| add(&absent(), true, absent().about("stream", name)));
    // An input may know why a stream is not there.
    for input in status.inputs.iter().filter(|_| names.is_empty() || !unknown.is_empty()) {
        of_input(input).iter().for_each(|trouble| add(trouble, false, trouble.about("input", &input.source)));
    }
    let healthy = failures.is_empty();
    let lines = healthy.then(|| "ok".into()).into_iter().chain(failures).chain(remarks);
    (healthy, lines.map(|line| line + "\n").collect())
}
