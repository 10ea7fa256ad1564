//! Dates and clock times, as seconds.

use jiff::civil::Date;
use jiff::tz::Offset;

const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;

/// A time that was written with colons.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ClockTime {
    /// Unix time if it has a date that begins with the year. Otherwise, the seconds since 0:00.
    pub seconds: f64,
    /// The seconds after which a clock that is written so starts again, if it does.
    pub period: Option<f64>,
}

/// Keeps times rising when the clock passes midnight, or the hour if it shows only minutes and seconds.
#[derive(Default)]
pub(super) struct Rollover {
    last: f64,
    added: f64,
}

impl Rollover {
    /// The longest pause that may span the clock's return to zero.
    const PAUSE: f64 = 600.0;

    pub fn seconds(&mut self, ClockTime { seconds, period }: ClockTime) -> f64 {
        let last = std::mem::replace(&mut self.last, seconds);
        if let Some(period) = period.filter(|period| (0.0..Self::PAUSE).contains(&(seconds + period - last)))
        {
            self.added += period;
        }
        seconds + self.added
    }
}

/// Reads `1:02.5`, `09:00:58,25`, `9:00:58 PM`, `0 days 00:00:01` or `2026-03-01T09:00:58.25+01:00`.
///
/// A time with no offset counts as UTC. A date such as `01/03/2026` is ambiguous, and is not used.
pub(super) fn clock_time(cell: &[u8]) -> Option<ClockTime> {
    let text = str::from_utf8(cell).ok()?.trim().trim_start_matches('\'');
    let hours = text[..text.find(':')?].trim_end_matches(|c: char| c.is_ascii_digit()).len();
    let (date, rest) = text.split_at(hours);
    let (clock, suffix) =
        rest.split_at(rest.find(|c| !matches!(c, '0'..='9' | ':' | '.' | ',')).unwrap_or(rest.len()));
    let date = date.trim_end_matches([' ', ',', 'T', 't', '_']);
    let suffix = suffix.trim().to_ascii_lowercase();

    let (mut seconds, period) = on_the_clock(clock, !date.is_empty() || !suffix.is_empty())?;
    match suffix.as_str() {
        "am" => seconds %= DAY / 2.0,
        "pm" => seconds = seconds % (DAY / 2.0) + DAY / 2.0,
        zone => seconds -= offset(zone)?,
    }
    if date.is_empty() {
        return Some(ClockTime { seconds, period: Some(period) });
    }
    if let Some(days) = date.strip_suffix(" days").or(date.strip_suffix(" day")) {
        return Some(ClockTime {
            seconds: seconds + DAY * f64::from(days.parse::<u32>().ok()?),
            period: None,
        });
    }
    match Date::strptime("%Y-%m-%d", date.replace(['/', '.'], "-")) {
        Ok(day) if date.bytes().take(4).all(|byte| byte.is_ascii_digit()) => {
            let midnight = Offset::UTC.to_timestamp(day.at(0, 0, 0, 0)).ok()?;
            Some(ClockTime { seconds: seconds + midnight.as_second() as f64, period: None })
        }
        _ => (date.split(['/', '.', '-', ' ']).count() >= 3)
            .then_some(ClockTime { seconds, period: Some(DAY) }),
    }
}

/// The seconds in `M:S`, `H:M:S` or `H:M:S:mmm`, and the clock's period. A time `of_day` begins with hours.
fn on_the_clock(clock: &str, of_day: bool) -> Option<(f64, f64)> {
    let whole = |field: &str| field.parse::<u32>().ok().map(f64::from);
    let sixtieths = |field: &str| field.replace(',', ".").parse().ok().filter(|&value: &f64| value <= 60.0);
    let of = |hours, minutes, seconds: f64| {
        Some((HOUR * whole(hours)? + 60.0 * sixtieths(minutes)? + seconds, DAY))
    };
    match *clock.splitn(5, ':').collect::<Vec<_>>() {
        [hours, minutes] if of_day => of(hours, minutes, 0.0),
        [minutes, seconds] => Some((60.0 * whole(minutes)? + sixtieths(seconds)?, HOUR)),
        [hours, minutes, seconds] => of(hours, minutes, sixtieths(seconds)?),
        // Two digits here would be a timecode's frames, of unknown length.
        [hours, minutes, seconds, fraction] if fraction.len() >= 3 => {
            of(hours, minutes, sixtieths(&format!("{seconds}.{fraction}"))?)
        }
        _ => None,
    }
}

/// The seconds by which a zone such as `z` or `+01:00` is ahead of UTC.
fn offset(zone: &str) -> Option<f64> {
    let zone = zone.trim_start_matches("utc").trim_start_matches("gmt");
    if matches!(zone, "" | "z") {
        return Some(0.0);
    }
    let parsed =
        ["%:z", "%z", "%:::z"].into_iter().find_map(|form| jiff::fmt::strtime::parse(form, zone).ok())?;
    Some(parsed.offset()?.seconds().into())
}
