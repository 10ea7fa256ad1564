//! The private connection between a guard and the crate's socket.
//!
//! The crate takes no stream from its caller, so it is made to connect to a Unix socket that listens only
//! until it has done so, and that turns away every other process.

use std::hash::{BuildHasher, RandomState};
use std::io;

use tokio::io::AsyncWriteExt;
use tokio::net::{UnixListener, UnixStream};

use super::guard::{Role, hello};
use super::net::Stream;

/// Connects our socket, which has this role, to a new stream that has greeted it as a peer would.
pub(super) async fn open(socket: &mut impl zeromq::Socket, role: Role) -> io::Result<Stream> {
    // On Linux an abstract name needs no writable disk, and cannot be left behind.
    let folder = if cfg!(target_os = "linux") { None } else { Some(tempfile::tempdir()?) };
    let path = match &folder {
        Some(folder) => folder.path().join("link").display().to_string(),
        None => format!("\0gramline-{:016x}", RandomState::new().hash_one(0)),
    };
    let listener = UnixListener::bind(&path)?;
    let accept = async {
        let mut stream = accept_ourselves(&listener).await?;
        stream.write_all(&hello(role.other())).await?;
        Ok(Stream::unix(stream))
    };
    let connect = async { socket.connect(&format!("ipc://{path}")).await.map_err(io::Error::other) };
    Ok(tokio::try_join!(accept, connect)?.0)
}

async fn accept_ourselves(listener: &UnixListener) -> io::Result<UnixStream> {
    loop {
        let (stream, _) = listener.accept().await?;
        if stream.peer_cred()?.pid().is_some_and(|pid| pid as u32 == std::process::id()) {
            return Ok(stream);
        }
    }
}
