//! Unix sockets, for `ipc://`.

use std::ffi::OsString;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use socket2::{Domain, SockAddr, Socket, Type};
use tokio::net::{UnixListener, UnixStream};

pub(super) async fn connect(path: &Path) -> io::Result<UnixStream> {
    UnixStream::connect(system_path(path)).await
}

/// As in libzmq, a path that starts with `@` is a name in Linux's abstract namespace.
fn system_path(path: &Path) -> PathBuf {
    match path.to_str().and_then(|path| path.strip_prefix('@')) {
        Some(name) => OsString::from(format!("\0{name}")).into(),
        None => path.to_owned(),
    }
}

/// Removes its file when dropped, unless another process has put its own there.
pub(super) struct Listener {
    listener: UnixListener,
    /// The file and its inode, if it has one.
    file: Option<(PathBuf, u64)>,
}

impl Listener {
    pub(super) fn bind(path: &Path) -> io::Result<Self> {
        let path = system_path(path);
        if let Ok(found) = fs::symlink_metadata(&path) {
            if !found.file_type().is_socket() {
                return Err(io::Error::other("a file that is not a socket has that name"));
            }
            if is_abandoned(&path)? {
                fs::remove_file(&path)?;
            }
        }
        let listener = UnixListener::bind(&path)?;
        Ok(Self { listener, file: fs::symlink_metadata(&path).ok().map(|made| (path, made.ino())) })
    }

    pub(super) async fn accept(&self) -> io::Result<UnixStream> {
        Ok(self.listener.accept().await?.0)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some((path, inode)) = &self.file
            && fs::symlink_metadata(path).is_ok_and(|found| found.ino() == *inode)
        {
            // If it stays, the next listener clears it.
            let _ = fs::remove_file(path);
        }
    }
}

/// Whether nobody listens on a socket file, as after `kill -9`.
fn is_abandoned(path: &Path) -> io::Result<bool> {
    let probe = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    probe.set_nonblocking(true)?;
    let answer = probe.connect(&SockAddr::unix(path)?);
    Ok(answer.is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused))
}
