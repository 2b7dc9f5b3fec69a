//! An HTTP server on loopback that answers as a test tells it to, and keeps what it was asked.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }
}

pub enum Reply {
    Answer {
        status: u16,
        headers: String,
        media_type: &'static str,
        body: Vec<u8>,
    },
    /// Say nothing until the client gives up.
    Hang,
    /// Send the first half of this answer's body, and close the connection.
    CutOff(Box<Reply>),
}

impl<T: ToString> From<(u16, T)> for Reply {
    fn from((status, body): (u16, T)) -> Self {
        let body = body.to_string().into_bytes();
        Self::Answer { status, headers: String::new(), media_type: "application/json", body }
    }
}

impl Reply {
    pub fn file(body: Vec<u8>, media_type: &'static str) -> Self {
        Self::Answer { status: 200, headers: String::new(), media_type, body }
    }

    pub fn with(mut self, header: &str) -> Self {
        if let Self::Answer { headers, .. } = &mut self {
            *headers += &format!("{header}\r\n");
        }
        self
    }
}

/// What a faulty server makes of the right answer.
pub type Fault = fn(Reply) -> Reply;

type Handler = dyn Fn(&Request) -> Reply + Send + Sync;

pub struct Mock {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    /// It also plays a proxy for plain http, in that it answers a request for any URL itself.
    pub fn start(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::listen(None, Arc::new(handler))
    }

    /// `pem` holds a certificate and its key.
    pub fn start_tls(pem: &[u8], handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
        let builder = rustls::ServerConfig::builder_with_provider(Arc::new(
            rustls::crypto::aws_lc_rs::default_provider(),
        ));
        let (chain, key) =
            (vec![CertificateDer::from_pem_slice(pem).unwrap()], PrivateKeyDer::from_pem_slice(pem).unwrap());
        let config = builder
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, key);
        Self::listen(Some(Arc::new(config.unwrap())), Arc::new(handler))
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    fn listen(tls: Option<Arc<rustls::ServerConfig>>, handler: Arc<Handler>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url =
            format!("http{}://{}", if tls.is_some() { "s" } else { "" }, listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        let accept = move |stream: TcpStream| {
            let (tls, handler, log) = (tls.clone(), Arc::clone(&handler), Arc::clone(&log));
            stream.set_nodelay(true).unwrap();
            thread::spawn(move || match tls {
                Some(config) => serve(
                    rustls::StreamOwned::new(rustls::ServerConnection::new(config).unwrap(), stream),
                    &*handler,
                    &log,
                ),
                None => serve(stream, &*handler, &log),
            });
        };
        thread::spawn(move || listener.incoming().flatten().for_each(accept));
        Self { url, requests }
    }
}

/// Plays an HTTPS proxy that connects each client to `mock`, whichever host it asks for.
pub fn tunnel_to(mock: &Mock) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, target) =
        (format!("http://{}", listener.local_addr().unwrap()), mock.url.replace("https://", ""));
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            assert_eq!(read_request(&mut BufReader::new(&client)).unwrap().method, "CONNECT");
            client.write_all(b"HTTP/1.1 200 X\r\n\r\n").unwrap();
            let server = TcpStream::connect(&target).unwrap();
            for (mut from, mut to) in
                [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)]
            {
                thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    url
}

/// Plays a SOCKS5 proxy that answers each request for `vault.invalid` itself.
pub fn socks_proxy(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("socks5://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut message = [0; 512];
            assert!(stream.read(&mut message).unwrap() > 2);
            stream.write_all(&[5, 0]).unwrap();
            // The request has five bytes, then the host's name, and then two bytes for the port.
            let length = stream.read(&mut message).unwrap();
            assert_eq!(&message[5..length - 2], b"vault.invalid");
            stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
            serve(stream, &handler, &Mutex::default());
        }
    });
    url
}

fn serve(stream: impl Read + Write, handler: &Handler, log: &Mutex<Vec<Request>>) -> Option<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let request = read_request(&mut stream)?;
        log.lock().unwrap().push(request.clone());
        let (reply, is_cut_off) = match handler(&request) {
            Reply::CutOff(reply) => (*reply, true),
            reply => (reply, false),
        };
        let Reply::Answer { status, headers, media_type, body } = reply else { continue };
        let length = body.len();
        let head = format!(
            "HTTP/1.1 {status} X\r\n{headers}content-type: {media_type}\r\ncontent-length: {length}\r\n\r\n"
        );
        let body = if request.method == "HEAD" {
            &[]
        } else {
            &body[..if is_cut_off { length / 2 } else { length }]
        };
        stream.get_mut().write_all(&[head.as_bytes(), body].concat()).ok()?;
        stream.get_mut().flush().ok().filter(|()| !is_cut_off)?;
    }
}

fn read_request(stream: &mut impl BufRead) -> Option<Request> {
    let head: Vec<String> =
        stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut words = head.first()?.split(' ').map(str::to_owned);
    let pairs = head[1..].iter().filter_map(|line| line.split_once(':'));
    let headers: BTreeMap<_, _> =
        pairs.map(|(name, value)| (name.to_lowercase(), value.trim().to_owned())).collect();
    let mut body = String::new();
    stream
        .take(headers.get("content-length").map_or(0, |length| length.parse().unwrap()))
        .read_to_string(&mut body)
        .ok()?;
    Some(Request { method: words.next()?, path: words.next()?, headers, body })
}

/// Vault's transit engine as its API reference describes it, with a cipher that changes nothing.
pub fn transit(request: &Request) -> Reply {
    let body = request.json();
    let data = match body["ciphertext"].as_str() {
        Some(ciphertext) => serde_json::json!({ "plaintext": ciphertext.trim_start_matches("vault:v1:") }),
        None => {
            serde_json::json!({ "ciphertext": format!("vault:v1:{}", body["plaintext"].as_str().unwrap()) })
        }
    };
    (200, serde_json::json!({ "data": data })).into()
}
