//! WebSocket servers (RFC 6455): one that takes messages from its clients, and one that sends to all of them.

mod hub;

use std::sync::Arc;

use futures_util::StreamExt;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Error;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tokio_tungstenite::tungstenite::http::{StatusCode, header};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use super::net::{Listener, MAX_BACKLOG_BYTES, MAX_PUBLISHERS, PATIENCE, Stream};
use super::{MAX_MESSAGE_BYTES, Message, Origin, Stats};

/// What the connections of one server share.
pub(super) struct Server {
    pub origins: Vec<Origin>,
    pub stats: Arc<Stats>,
}

/// Turns away the pages of web sites that are not allowed. A program that is no browser sends no origin.
impl Callback for &Server {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let mut origins = request.headers().get_all(header::ORIGIN).iter();
        let Some(origin) = origins.find(|origin| !Origin::is_allowed(origin.as_bytes(), &self.origins))
        else {
            return Ok(response);
        };
        let origin = String::from_utf8_lossy(&origin.as_bytes()[..origin.len().min(200)]);
        self.stats
            .fault(&format_args!("it is a page from {origin:?}, which is not among the allowed origins"));
        let mut refusal = ErrorResponse::new(Some("this origin is not allowed\n".into()));
        *refusal.status_mut() = StatusCode::FORBIDDEN;
        Err(refusal)
    }
}

impl Server {
    async fn accept(&self, stream: Stream) -> Option<WebSocketStream<impl AsyncRead + AsyncWrite + use<>>> {
        let limits = WebSocketConfig::default()
            .read_buffer_size(16 << 10)
            .max_write_buffer_size(MAX_BACKLOG_BYTES)
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        let stream = tokio::io::join(stream.read, stream.write);
        let handshake = tokio_tungstenite::accept_hdr_async_with_config(stream, self, Some(limits));
        match timeout(PATIENCE, handshake).await {
            Ok(Ok(socket)) => return Some(socket),
            // A refused origin, which has been reported; or a probe of the port.
            Ok(Err(Error::Http(_) | Error::Io(_) | Error::Protocol(ProtocolError::HandshakeIncomplete))) => {}
            Ok(Err(error)) => {
                self.stats.fault(&format_args!("it does not speak WebSocket without TLS: {error}"))
            }
            Err(_) => self.stats.fault(&"it did not finish the WebSocket handshake"),
        }
        None
    }

    fn report(&self, error: &Error) {
        match error {
            Error::Capacity(_) => {
                self.stats.skipped(1);
                self.stats.fault(&"its message is too large");
            }
            Error::Protocol(ProtocolError::ResetWithoutClosingHandshake) => {}
            Error::Protocol(_) | Error::Utf8(_) => self.stats.fault(error),
            _ => {}
        }
    }

    /// Passes on each client's messages that start with one of the prefixes, as one part.
    pub(super) async fn receive(
        self,
        listener: Listener,
        prefixes: Vec<String>,
        sender: mpsc::Sender<Message>,
    ) {
        let shared = Arc::new((self, prefixes, sender));
        let serve = |stream| {
            let shared = shared.clone();
            async move {
                let (server, prefixes, sender) = &*shared;
                let Some(mut socket) = server.accept(stream).await else { return };
                let _presence = server.stats.connected();
                while let Some(Ok(frame)) =
                    socket.next().await.map(|it| it.inspect_err(|it| server.report(it)))
                {
                    let data = (frame.is_text() || frame.is_binary()).then(|| frame.into_data());
                    if let Some(data) =
                        data.filter(|data| prefixes.iter().any(|it| data.starts_with(it.as_bytes())))
                        && sender.send(Message { parts: vec![data] }).await.is_err()
                    {
                        return;
                    }
                }
                server.stats.lost();
            }
        };
        listener.serve(&mut JoinSet::new(), MAX_PUBLISHERS, &shared.0.stats, serve).await;
    }
}
