//! Which web sites may use a WebSocket. A browser lets any page connect anywhere, and only says whose page it is.

use std::net::IpAddr;
use std::str::FromStr;

use serde::Deserialize;
use tokio_tungstenite::tungstenite::http::Uri;

/// A web site, as `SCHEME://HOST[:PORT]` in the form in which browsers send it (RFC 6454), or `null`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin {
    text: String,
    /// Whether the page came from this machine, whose programs can connect anyway.
    is_local: bool,
}

impl Origin {
    /// Whether a request with this `Origin` header is from this machine, or from one of the `allowed`.
    pub(super) fn is_allowed(header: &[u8], allowed: &[Self]) -> bool {
        let origin = str::from_utf8(header).ok().and_then(|text| text.parse::<Self>().ok());
        origin.is_some_and(|origin| origin.is_local || allowed.contains(&origin))
    }
}

impl FromStr for Origin {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let text = typed.to_ascii_lowercase();
        // Browsers call a page from a file one or the other.
        if text == "null" || text == "file://" {
            return Ok(Self { text: "null".into(), is_local: false });
        }
        let uri =
            text.parse::<Uri>().ok().filter(|uri| uri.path() == "/" && !text.contains(['@', '*', '?', '#']));
        let Some((uri, (scheme, host))) =
            uri.as_ref().and_then(|uri| Some((uri, uri.scheme_str().zip(uri.host())?)))
        else {
            return Err(format!("{typed:?} is no origin, such as https://example.org or http://pi.lan:8000"));
        };
        let port = uri.port_u16().filter(|&port| !matches!((scheme, port), ("http", 80) | ("https", 443)));
        let is_loopback = host == "localhost"
            || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        Ok(Self {
            text: format!("{scheme}://{host}{}", port.map(|port| format!(":{port}")).unwrap_or_default()),
            is_local: is_loopback && matches!(scheme, "http" | "https"),
        })
    }
}

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
