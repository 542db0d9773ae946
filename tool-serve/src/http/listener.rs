//! Accepting connections, serving HTTP on each, and stopping.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use socket2::SockRef;
use tokio::net::{TcpListener, TcpStream};
use tower_service::Service;

use super::load::{Connection, Connections};
use super::site::Site;
use crate::call::alarm::Alarm;

/// Room for a token with hundreds of groups.
const MAX_HEADER_BYTES: usize = 64 << 10;
/// A stalled upload keeps its connection's buffer full.
const BUFFER_BYTES: usize = 128 << 10;
/// With a shorter queue, a burst from one client makes others wait a second to connect.
const BACKLOG: i32 = 4096;

/// Serves until `stop` ends, and then finishes the calls in flight.
pub(super) async fn serve(
    site: &Site,
    router: Router,
    listener: TcpListener,
    stop: impl Future<Output = ()>,
) -> std::io::Result<()> {
    SockRef::from(&listener).listen(BACKLOG)?;
    let settings = &site.settings;
    let mut connections = Connections::new(
        settings.capacity.connections(),
        settings.capacity.connections_per_caller(),
        settings.proxies.clone(),
    );
    let mut protocol = http1::Builder::new();
    protocol
        .timer(TokioTimer::new())
        .header_read_timeout(settings.read_timeout)
        .max_header_size(MAX_HEADER_BYTES)
        .max_buf_size(BUFFER_BYTES);
    let watched = GracefulShutdown::new();
    let accepting = async {
        loop {
            let (stream, peer) = accept(&listener, &mut connections).await;
            tune(&stream, settings.read_timeout);
            let connection = Connection::new();
            let service = service_fn({
                let router = router.clone();
                let connection = connection.clone();
                move |mut request: hyper::Request<_>| {
                    request.extensions_mut().insert(ConnectInfo(peer));
                    request.extensions_mut().insert(connection.clone());
                    router.clone().call(request)
                }
            });
            let served = watched.watch(protocol.serve_connection(TokioIo::new(stream), service));
            connections.add(peer.ip(), connection, async { drop(served.await) });
        }
    };
    // Probes, cancellations and answers to questions still arrive while the calls finish.
    let finishing = async {
        stop.await;
        site.host.announce_shutdown();
        tokio::time::sleep(settings.shutdown_delay).await;
        site.is_closed.store(true, Ordering::Relaxed);
        site.host.drained().await
    };
    let all_ended = tokio::select! {
        () = accepting => false,
        all_ended = finishing => all_ended,
    };
    drop(listener);
    connections.close_all_idle();
    #[cfg(feature = "mcp")]
    site.end_of_sessions.cancel();
    if tokio::time::timeout(settings.read_timeout, watched.shutdown()).await.is_err() {
        tracing::warn!(target: "tool_serve", "stopping although some answers have not been read (`--read-timeout`)");
    }
    // A request that was still being read may have begun its call since.
    if all_ended {
        site.host.drained().await;
    }
    Ok(())
}

/// The next connection for which there is room.
async fn accept(listener: &TcpListener, connections: &mut Connections) -> (TcpStream, SocketAddr) {
    static FAILING: Alarm = Alarm::new();
    loop {
        match listener.accept().await {
            Ok((stream, peer)) => {
                if connections.make_room(peer.ip()).await {
                    return (stream, peer);
                }
            }
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset
                ) => {}
            // Mostly, the tools have used up the file descriptors.
            Err(error) => {
                FAILING.raise(format_args!("cannot accept a connection: {error}"));
                if !connections.close_idlest(None).await {
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }
}

/// A socket that refuses an option has been closed already.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn tune(stream: &TcpStream, timeout: Duration) {
    drop(stream.set_nodelay(true));
    #[cfg(target_os = "linux")]
    {
        // Ends a connection whose client has stopped reading.
        drop(SockRef::from(stream).set_tcp_user_timeout(Some(timeout)));
        // The system would take megabytes of each unread answer, where they count against nobody.
        drop(SockRef::from(stream).set_tcp_notsent_lowat(256 << 10));
    }
}
