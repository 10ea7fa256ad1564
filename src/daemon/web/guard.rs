//! Keeps other web sites from reading the page, and the page from running anything but its own script.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
];

/// Refuses a request for a host that is not ours, and gives every answer the protective headers.
pub(super) async fn check(State(names): State<Arc<[String]>>, request: Request, next: Next) -> Response {
    let host = request.headers().get(header::HOST).and_then(|host| host.as_bytes().try_into().ok());
    let mut response = if host.is_some_and(|host| is_ours(&host, &names)) {
        next.run(request).await
    } else {
        let why = "unknown Host: use an IP address or localhost, or allow the name with --http-host\n";
        (StatusCode::FORBIDDEN, why).into_response()
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// A site can point its own name at this machine, but it cannot be served from an address of ours or
/// from `localhost`. Any port will do, since a tunnel changes it.
fn is_ours(authority: &Authority, names: &[String]) -> bool {
    let host = authority.host();
    let named = |name: &str| name.eq_ignore_ascii_case(host);
    host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || named("localhost")
        || names.iter().any(|name| named(name))
}
