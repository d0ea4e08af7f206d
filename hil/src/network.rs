//! Listening, and reading frames from peers that may stall.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::Handle;

/// For each protocol.
pub const MAX_CONNECTIONS: usize = 32;
/// A frame that has begun must be read or written in this time.
const FRAME_TIME: Duration = Duration::from_secs(5);
const IDLE_TIME: Duration = Duration::from_secs(600);

/// A bare port stays on this machine.
pub fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.parse().map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
    port.or(text.parse())
        .or(Err("expected a port, or an IP address with a port such as 192.168.0.5:102"))
}

#[derive(Debug, thiserror::Error)]
pub enum BindError {
    #[error("cannot listen on {0}: the port is taken by another program")]
    Taken(SocketAddr),
    #[error(
        "cannot listen on {0}: the port is privileged: choose one above 1023, \
         or give stlc the capability cap_net_bind_service"
    )]
    Privileged(SocketAddr),
    #[error("cannot listen on {0}: {1}")]
    Other(SocketAddr, io::Error),
}

pub fn bind(address: SocketAddr) -> Result<TcpListener, BindError> {
    TcpListener::bind(address).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => BindError::Taken(address),
        ErrorKind::PermissionDenied if cfg!(unix) => BindError::Privileged(address),
        _ => BindError::Other(address, error),
    })
}

/// Talks to one client until either side has had enough.
pub type Protocol = fn(&mut Connection, &Handle) -> Option<()>;

/// Gives each client a thread, for as long as the process lives.
pub(crate) fn serve(listener: TcpListener, handle: Handle, protocol: Protocol) {
    let shared = Arc::new(handle);
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            match stream {
                Ok(stream) if Arc::strong_count(&shared) <= MAX_CONNECTIONS => {
                    let handle = shared.clone();
                    _ = std::thread::Builder::new().spawn(move || {
                        protocol(&mut Connection::new(stream, FRAME_TIME, IDLE_TIME), &handle)
                    });
                }
                Ok(_) => {}
                // Out of file handles, which only time can mend.
                Err(_) => std::thread::sleep(Duration::from_millis(20)),
            }
        }
    });
}

pub struct Connection {
    stream: TcpStream,
    /// What has arrived and is not yet a whole frame.
    buffer: Vec<u8>,
    frame_time: Duration,
    idle_time: Duration,
}

impl Connection {
    pub(crate) fn new(stream: TcpStream, frame_time: Duration, idle_time: Duration) -> Self {
        _ = stream.set_nodelay(true);
        Self { stream, buffer: Vec::new(), frame_time, idle_time }
    }

    /// `measure` gives the frame's length once it can tell, and must refuse one that is too long.
    pub(crate) fn read_frame(
        &mut self,
        measure: impl Fn(&[u8]) -> Result<Option<usize>, &'static str>,
    ) -> io::Result<Vec<u8>> {
        let (mut deadline, mut chunk) = (None, [0; 4096]);
        loop {
            let length = measure(&self.buffer)
                .map_err(|reason| io::Error::new(ErrorKind::InvalidData, reason))?;
            if let Some(length) = length.filter(|&length| length <= self.buffer.len()) {
                return Ok(self.buffer.drain(..length).collect());
            }
            let patience = if self.buffer.is_empty() {
                self.idle_time
            } else {
                time_left(*deadline.get_or_insert(Instant::now() + self.frame_time))?
            };
            self.stream.set_read_timeout(Some(patience))?;
            match self.stream.read(&mut chunk) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(count) => self.buffer.extend(&chunk[..count]),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    return Err(ErrorKind::TimedOut.into());
                }
                Err(error) => return Err(error),
            }
        }
    }

    pub(crate) fn send(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        let deadline = Instant::now() + self.frame_time;
        while !bytes.is_empty() {
            self.stream.set_write_timeout(Some(time_left(deadline)?))?;
            bytes = &bytes[self.stream.write(bytes)?..];
        }
        Ok(())
    }
}

fn time_left(deadline: Instant) -> io::Result<Duration> {
    Some(deadline.saturating_duration_since(Instant::now()))
        .filter(|left| !left.is_zero())
        .ok_or(ErrorKind::TimedOut.into())
}

/// Big-endian fields from a frame. Each is `None` if the frame is too short.
pub(crate) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn word(&mut self) -> Option<u16> {
        self.array().map(u16::from_be_bytes)
    }
}

/// A length or a count as a field.
pub(crate) fn word(number: usize) -> [u8; 2] {
    u16::try_from(number).unwrap_or(u16::MAX).to_be_bytes()
}
