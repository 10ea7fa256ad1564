//! The private connection between a guard and the crate's socket.
//!
//! The crate takes no stream from its caller, so it is made to connect to a socket that listens only until it
//! has done so. One connection is greeted, and is used only once the crate has had that greeting, so no other
//! process can take its place.

use std::io;

use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::guard::{Role, hello};
use super::net::{PATIENCE, Stream};

/// Connects our socket, which has this role, to a new stream that has greeted it as a peer would.
pub(super) async fn open(socket: &mut impl zeromq::Socket, role: Role) -> io::Result<Stream> {
    let (door, endpoint) = Door::open().await?;
    let accept = async {
        let mut stream = door.accept().await?;
        stream.write.write_all(&hello(role.other())).await?;
        Ok(stream)
    };
    let connect = async { socket.connect(&endpoint).await.map_err(io::Error::other) };
    Ok(timeout(PATIENCE, async { tokio::try_join!(accept, connect) }).await??.0)
}

/// Where the crate connects to: a Unix socket, which turns away every other process.
#[cfg(unix)]
struct Door {
    listener: tokio::net::UnixListener,
    _folder: Option<tempfile::TempDir>,
}

#[cfg(unix)]
impl Door {
    async fn open() -> io::Result<(Self, String)> {
        use std::hash::{BuildHasher, RandomState};

        // On Linux an abstract name needs no writable disk, and cannot be left behind.
        let folder = if cfg!(target_os = "linux") { None } else { Some(tempfile::tempdir()?) };
        let path = match &folder {
            Some(folder) => folder.path().join("link").display().to_string(),
            None => format!("\0gramline-{:016x}", RandomState::new().hash_one(0)),
        };
        Ok((
            Self { listener: tokio::net::UnixListener::bind(&path)?, _folder: folder },
            format!("ipc://{path}"),
        ))
    }

    async fn accept(&self) -> io::Result<Stream> {
        loop {
            let (stream, _) = self.listener.accept().await?;
            if stream.peer_cred()?.pid().is_some_and(|pid| pid as u32 == std::process::id()) {
                return Ok(Stream::unix(stream));
            }
        }
    }
}

/// Where the crate connects to: a port on loopback.
#[cfg(not(unix))]
struct Door(tokio::net::TcpListener);

#[cfg(not(unix))]
impl Door {
    async fn open() -> io::Result<(Self, String)> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let endpoint = format!("tcp://{}", listener.local_addr()?);
        Ok((Self(listener), endpoint))
    }

    async fn accept(&self) -> io::Result<Stream> {
        Stream::tcp(self.0.accept().await?.0)
    }
}
