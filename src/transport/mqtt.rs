//! A client that publishes to an MQTT 3.1.1 broker, at most once and not retained.
//!
//! Nothing is kept for a broker that is away: by its return a label would be stale.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use rumqttc::{AsyncClient, ConnectionError, Event, EventLoop, MqttOptions, Outgoing, QoS};
use tokio::time::{sleep, timeout};

use super::endpoint::Login;
use super::jobs::{Job, Jobs, Share};
use super::net::PATIENCE;
use super::{MAX_MESSAGE_BYTES, Stats};

/// The pause before another try to connect.
const RETRY: Duration = Duration::from_millis(500);
/// The messages handed to the crate ahead of the network.
const HANDED: usize = 16;
/// The variable that holds the password, where the endpoint names a user alone.
const PASSWORD_VARIABLE: &str = "GRAMLINE_MQTT_PASSWORD";

/// Publishes until told to close, and says whether the broker took the last messages.
pub(super) async fn publish(
    host: String,
    port: u16,
    login: Option<Login>,
    mut jobs: Jobs,
    stats: Arc<Stats>,
) -> bool {
    let id = format!("gramline{:012x}", RandomState::new().hash_one(0) >> 16);
    let mut options = MqttOptions::new(id, if host.contains(':') { format!("[{host}]") } else { host }, port);
    options.set_keep_alive(PATIENCE).set_max_packet_size(1024, 2 * MAX_MESSAGE_BYTES);
    if let Some(Login { user, password }) = login {
        options.set_credentials(
            user,
            password.or_else(|| std::env::var(PASSWORD_VARIABLE).ok()).unwrap_or_default(),
        );
    }
    let load = jobs.load.clone();
    loop {
        let (client, mut events) = tokio::select! {
            connected = connect(&options, &stats) => connected,
            () = jobs.discard() => return false,
        };
        let _present = (stats.connected(), Share::new(&load.subscribers, 1));
        let mut run = std::pin::pin!(run(&mut events));
        let linger = tokio::select! {
            linger = forward(&mut jobs, &client, &stats) => linger,
            _ = &mut run => {
                stats.lost();
                continue;
            }
        };
        let close = async { tokio::try_join!(async { Ok(client.disconnect().await) }, run) };
        return timeout(linger, close).await.is_ok_and(|closed| closed.is_ok());
    }
}

/// Tries until the broker accepts. Each try has a new client, so that no old message is sent.
async fn connect(options: &MqttOptions, stats: &Stats) -> (AsyncClient, EventLoop) {
    loop {
        let (client, mut events) = AsyncClient::new(options.clone(), HANDED);
        events.network_options.set_tcp_nodelay(true);
        stats.unreachable(&match events.poll().await {
            Ok(_) => return (client, events),
            Err(ConnectionError::Io(error)) => error,
            Err(ConnectionError::ConnectionRefused(code)) => {
                io::Error::new(io::ErrorKind::PermissionDenied, format!("the broker refused us: {code:?}"))
            }
            Err(ConnectionError::NetworkTimeout) => io::ErrorKind::TimedOut.into(),
            // The crate's words could quote what a peer echoes, which is the password.
            Err(_) => io::Error::new(io::ErrorKind::InvalidData, "it is no MQTT 3.1.1 broker without TLS"),
        });
        sleep(RETRY).await;
    }
}

/// Works the connection until it is closed by us, or fails.
async fn run(events: &mut EventLoop) -> Result<(), ConnectionError> {
    while events.poll().await? != Event::Outgoing(Outgoing::Disconnect) {}
    Ok(())
}

/// Hands over messages until told to close, and gives the time to linger.
async fn forward(jobs: &mut Jobs, client: &AsyncClient, stats: &Stats) -> Duration {
    loop {
        match jobs.next().await {
            Job::Close { linger } => return linger,
            Job::Send { topic, .. } if topic.len() > u16::MAX.into() => {
                stats.unsent(&"its topic is too long")
            }
            Job::Send { topic, payload } => {
                let topic = String::from_utf8_lossy(&topic);
                if let Err(error) = client.publish_bytes(topic, QoS::AtMostOnce, false, payload).await {
                    stats.unsent(&error);
                }
            }
        }
    }
}
