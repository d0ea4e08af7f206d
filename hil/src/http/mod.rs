//! The live page and its JSON API, over HTTP/1.1.

mod api;
mod exchange;

use std::net::IpAddr;

use serde_json::json;

use crate::network::Connection;
use crate::{Handle, Refusal};
use exchange::ExchangeError;

const MAX_HEAD_BYTES: usize = 16 << 10;
const MAX_BODY_BYTES: usize = 64 << 10;
const JSON: &str = "application/json";

const FILES: [(&str, &str, &str); 3] = [
    ("/", "text/html", include_str!("page.html")),
    ("/page.css", "text/css", include_str!("page.css")),
    ("/page.js", "text/javascript", include_str!("page.js")),
];

/// The status, the content type and the body.
type Response = (&'static str, &'static str, String);

struct Head {
    method: String,
    path: String,
    headers: Vec<(String, String)>,
    length: usize,
}

impl Head {
    fn parse(bytes: &[u8]) -> Result<Option<Self>, &'static str> {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(bytes).or(Err("this is not HTTP"))? {
            httparse::Status::Partial if bytes.len() > MAX_HEAD_BYTES => {
                Err("the headers are too long")
            }
            httparse::Status::Partial => Ok(None),
            httparse::Status::Complete(length) => Ok(Some(Self {
                method: request.method.unwrap_or_default().to_owned(),
                path: request.path.unwrap_or_default().split('?').take(1).collect(),
                headers: request
                    .headers
                    .iter()
                    .map(|header| {
                        (
                            header.name.to_ascii_lowercase(),
                            String::from_utf8_lossy(header.value).to_ascii_lowercase(),
                        )
                    })
                    .collect(),
                length,
            })),
        }
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| &**value)
    }

    fn frame_length(&self) -> Result<usize, &'static str> {
        let body = self.header("content-length").map_or(Ok(0), str::parse).ok();
        let body = body.filter(|&length| {
            length <= MAX_BODY_BYTES && self.header("transfer-encoding").is_none()
        });
        Ok(self.length + body.ok_or("a body needs a Content-Length of at most 65536")?)
    }

    /// Another site can point a name of its own at this machine, but cannot own an IP address or `localhost`.
    fn is_from_a_stranger(&self) -> bool {
        let Some(host) = self.header("host") else { return true };
        let name = host
            .rsplit_once(':')
            .filter(|(_, port)| port.parse::<u16>().is_ok())
            .map_or(host, |(name, _)| name);
        let is_ours =
            name == "localhost" || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        !is_ours
            || self
                .header("origin")
                .is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
    }
}

pub fn talk(connection: &mut Connection, handle: &Handle) -> Option<()> {
    loop {
        let (response, is_last) = match connection
            .read_frame(|bytes| Head::parse(bytes)?.map(|head| head.frame_length()).transpose())
        {
            Ok(frame) => {
                let head = Head::parse(&frame).ok()??;
                (
                    respond(&head, &frame[head.length..], handle)?,
                    head.header("connection") == Some("close"),
                )
            }
            Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
                (failure("400 Bad Request", &error.to_string()), true)
            }
            Err(_) => return None,
        };
        let (status, content_type, body) = response;
        let text = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {content_type}; charset=utf-8\r\nContent-Length: {}\r\n\
             Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n\
             Content-Security-Policy: default-src 'self'; img-src data:; frame-ancestors 'none'\r\n\r\n{body}",
            body.len()
        );
        connection.send(text.as_bytes()).ok().filter(|()| !is_last)?;
    }
}

fn failure(status: &'static str, message: &str) -> Response {
    (status, JSON, json!({ "error": message }).to_string())
}

fn respond(head: &Head, body: &[u8], handle: &Handle) -> Option<Response> {
    if head.is_from_a_stranger() {
        return Some(failure(
            "403 Forbidden",
            "use an IP address or localhost, and no other site's page",
        ));
    }
    let outcome = match (&*head.method, &*head.path) {
        ("GET", path)
            if let Some(&(_, content_type, text)) = FILES.iter().find(|file| file.0 == path) =>
        {
            return Some(("200 OK", content_type, text.to_owned()));
        }
        ("GET", "/api/io") => Ok(api::io(&handle.ask(|station| station.cpu().program().clone())?)),
        ("GET", "/api/status") => Ok(api::status(handle)?),
        // A form on another site cannot send this type.
        ("POST", "/api/exchange")
            if !head.header("content-type").is_some_and(|kind| kind.starts_with(JSON)) =>
        {
            return Some(failure("415 Unsupported Media Type", "send application/json"));
        }
        ("POST", "/api/exchange") => exchange::perform(body, handle)?,
        _ => {
            return Some(failure(
                "404 Not Found",
                "there are GET /api/io, GET /api/status and POST /api/exchange",
            ));
        }
    };
    Some(match outcome {
        Ok(value) => ("200 OK", JSON, value.to_string()),
        Err(error @ ExchangeError::Refused(Refusal::ReadOnly)) => {
            failure("403 Forbidden", &error.to_string())
        }
        Err(error) => failure("400 Bad Request", &error.to_string()),
    })
}
