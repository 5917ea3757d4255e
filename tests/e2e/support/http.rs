//! A blocking client of http and https, which takes any certificate, as a person past the warning.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use reqwest::Url;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, ClientConnection, DigitallySignedStruct, Error, SignatureScheme};
use serde_json::Value;

use super::PATIENCE;

pub struct Http {
    pub status: u16,
    /// Names are in lower case.
    headers: Vec<(String, String)>,
    pub body: BufReader<Box<dyn Read + Send>>,
    /// The server's, as DER.
    pub certificate: Vec<u8>,
}

impl Http {
    pub fn get(url: &str, headers: &[(&str, &str)]) -> Self {
        Self::ask("GET", url, headers, "")
    }

    /// It speaks HTTP/1.0, whose bodies need no decoding, and follows no redirect.
    pub fn ask(method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> Self {
        let (origin, target) = url.split_at(url[8..].find('/').unwrap() + 8);
        let origin = Url::parse(origin).unwrap();
        let mut request = format!("{method} {target} HTTP/1.0\r\n");
        if headers.iter().all(|(name, _)| *name != "Host") {
            request += &format!("Host: {}\r\n", origin.authority());
        }
        request.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        request += &format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let mut stream = TcpStream::connect(origin.authority()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        if origin.scheme() == "http" {
            stream.write_all(request.as_bytes()).unwrap();
            return Self::read(Box::new(stream), Vec::new());
        }
        let mut stream = rustls::StreamOwned::new(trusting_connection(), stream);
        stream.write_all(request.as_bytes()).and_then(|()| stream.flush()).unwrap();
        let certificate = stream.conn.peer_certificates().unwrap()[0].to_vec();
        Self::read(Box::new(stream), certificate)
    }

    fn read(stream: Box<dyn Read + Send>, certificate: Vec<u8>) -> Self {
        let mut body = BufReader::new(stream);
        let lines = body.by_ref().lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let headers = head.iter().filter_map(|line| line.split_once(": "));
        let headers = headers.map(|(name, value)| (name.to_lowercase(), value.into())).collect();
        Self { status: head[0][9..12].parse().unwrap(), headers, body, certificate }
    }

    /// All of that name, a line each.
    pub fn header(&self, name: &str) -> String {
        let found = self.headers.iter().filter(|(it, _)| it == name);
        found.map(|(_, value)| value.as_str()).collect::<Vec<_>>().join("\n")
    }

    /// The `name=value` of a cookie that it sets.
    pub fn cookie(&self, name: &str) -> String {
        let set = self.header("set-cookie");
        set.split([';', '\n']).find(|pair| pair.starts_with(name)).unwrap().into()
    }

    pub fn text(self) -> String {
        std::io::read_to_string(self.body).unwrap()
    }

    pub fn json(self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    /// Such as `404 no_socket`.
    pub fn refusal(self) -> String {
        let status = self.status;
        format!("{status} {}", self.json()["error"].as_str().unwrap())
    }
}

fn trusting_connection() -> ClientConnection {
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = config.unwrap().dangerous().with_custom_certificate_verifier(Arc::new(Trusting));
    ClientConnection::new(Arc::new(config.with_no_client_auth()), "localhost".try_into().unwrap())
        .unwrap()
}

#[derive(Debug)]
struct Trusting;

impl ServerCertVerifier for Trusting {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ECDSA_NISTP256_SHA256, SignatureScheme::ECDSA_NISTP384_SHA384]
    }
}
