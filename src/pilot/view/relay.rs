//! Fetches a stream's skeletons from the daemon's page, which a browser may not read from another page.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const PATIENCE: Duration = Duration::from_secs(1);
/// The longest answer that is read.
const BYTES: u64 = 4 << 20;

/// The body of the daemon's `/scenes` for one stream, if it answers in time.
pub(super) async fn scenes(daemon: Option<SocketAddr>, stream: &str) -> Option<String> {
    let daemon = daemon?;
    let query = form_urlencoded::Serializer::new(String::new()).append_pair("stream", stream).finish();
    // HTTP/1.0, so that the body is simply all that follows the headers.
    let request = format!("GET /scenes?{query} HTTP/1.0\r\nHost: {daemon}\r\n\r\n");
    let exchange = async {
        let (mut socket, mut answer) = (TcpStream::connect(daemon).await?, String::new());
        socket.write_all(request.as_bytes()).await?;
        socket.take(BYTES).read_to_string(&mut answer).await.map(|_| answer)
    };
    let answer = tokio::time::timeout(PATIENCE, exchange).await.ok()?.ok()?;
    let (head, body) = answer.split_once("\r\n\r\n")?;
    (head.split(' ').nth(1) == Some("200")).then(|| body.into())
}
