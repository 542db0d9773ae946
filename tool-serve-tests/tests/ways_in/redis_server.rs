//! A Redis of a test's own, and a proxy before it that can fail.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use crate::clients::{Process, eventually};

pub struct RedisServer {
    process: Option<Process>,
    folder: TempDir,
    flags: String,
}

impl RedisServer {
    pub fn start(flags: &str) -> Self {
        let mut server =
            Self { process: None, folder: TempDir::new().expect("a folder"), flags: flags.into() };
        server.restart();
        server
    }

    fn socket(&self) -> PathBuf {
        self.folder.path().join("redis")
    }

    pub fn url(&self) -> String {
        format!("unix://{}", self.socket().display())
    }

    pub fn stop(&mut self) {
        self.process = None;
    }

    pub fn restart(&mut self) {
        self.stop();
        let mut command = Command::new("redis-server");
        command.args(["--port", "0", "--save", "", "--unixsocket"]).arg(self.socket());
        command
            .args(self.flags.split_whitespace())
            .current_dir(self.folder.path())
            .stdout(Stdio::null());
        self.process = Some(Process(command.spawn().expect("redis-server is installed")));
        eventually(|| UnixStream::connect(self.socket()).is_ok());
    }

    /// What `redis-cli` prints.
    pub fn ask(&self, line: &str) -> String {
        let output =
            Command::new("redis-cli").arg("-s").arg(self.socket()).args(line.split(' ')).output();
        String::from_utf8_lossy(&output.expect("redis-cli is installed").stdout).trim().to_owned()
    }

    pub fn used_bytes(&self) -> usize {
        let info = self.ask("INFO memory");
        info.lines()
            .find_map(|line| line.strip_prefix("used_memory:")?.parse().ok())
            .expect("a size")
    }
}

#[derive(Clone)]
pub struct Proxy {
    pub address: String,
    target: Arc<Mutex<PathBuf>>,
    links: Arc<Mutex<Vec<Arc<Link>>>>,
    loses_next_swap: Arc<AtomicBool>,
}

struct Link {
    client: TcpStream,
    is_silent: AtomicBool,
    closes_at_next_answer: AtomicBool,
}

impl Proxy {
    pub fn before(server: &RedisServer) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let proxy = Self {
            address: listener.local_addr().expect("an address").to_string(),
            target: Arc::new(server.socket().into()),
            links: Arc::default(),
            loses_next_swap: Arc::default(),
        };
        let accepting = proxy.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                drop(accepting.link(client));
            }
        });
        proxy
    }

    fn link(&self, client: TcpStream) -> std::io::Result<()> {
        let redis = UnixStream::connect(&*self.target.lock().expect("no panic"))?;
        let link =
            Arc::new(Link { client, is_silent: false.into(), closes_at_next_answer: false.into() });
        self.links.lock().expect("no panic").push(link.clone());
        let commands = (link.clone(), redis.try_clone()?, self.loses_next_swap.clone());
        std::thread::spawn(move || {
            let (link, redis, loses_next_swap) = commands;
            link.pump(&link.client, &redis, |bytes| {
                let is_swap = String::from_utf8_lossy(bytes).contains(":sizes:");
                if is_swap && loses_next_swap.swap(false, Ordering::SeqCst) {
                    link.closes_at_next_answer.store(true, Ordering::SeqCst);
                }
                true
            });
        });
        std::thread::spawn(move || {
            link.pump(&redis, &link.client, |_| !link.closes_at_next_answer.load(Ordering::SeqCst));
        });
        Ok(())
    }

    /// As after a failover: open connections stay with the old server.
    pub fn point_to(&self, server: &RedisServer) {
        *self.target.lock().expect("no panic") = server.socket();
    }

    /// As a firewall does that has forgotten them.
    pub fn silence_open_connections(&self) {
        for link in self.links.lock().expect("no panic").iter() {
            link.is_silent.store(true, Ordering::SeqCst);
        }
    }

    pub fn close_open_connections(&self) {
        for link in self.links.lock().expect("no panic").drain(..) {
            drop(link.client.shutdown(Shutdown::Both));
        }
    }

    /// Redis carries it out, and the connection closes in place of the answer.
    pub fn lose_the_answer_to_the_next_swap(&self) {
        self.loses_next_swap.store(true, Ordering::SeqCst);
    }
}

impl Link {
    fn pump(&self, mut from: impl Read, mut to: impl Write, goes_on: impl Fn(&[u8]) -> bool) {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer)
            && goes_on(&buffer[..length])
            && (self.is_silent.load(Ordering::SeqCst) || to.write_all(&buffer[..length]).is_ok())
        {
        }
        drop(self.client.shutdown(Shutdown::Both));
    }
}
