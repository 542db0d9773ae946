//! Fetching the keys that sign tokens.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;
use tool_serve::http::axum::{self, Router, response::Redirect, routing::get};

use crate::clients::{Served, eventually, file_of, refusal_to_serve};
use crate::issuers::{AUDIENCE, ISSUER, Issuer, serve};
use crate::mounted::serving;

#[tokio::test(flavor = "multi_thread")]
async fn keys_at_a_url_rotate() {
    let old = Issuer::new("old");
    let new = Issuer::new("new");
    let (publish, published) = tokio::sync::watch::channel(old.jwks());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(
            listener,
            Router::new().route("/", get(async move || published.borrow().clone())),
        )
        .into_future(),
    );
    let server = serve(url, "--rate-limit 0");
    let status =
        |issuer: &Issuer| server.bearing(&issuer.token(json!({}))).call("whoami", "").status;
    assert_eq!([status(&old), status(&new)], [200, 401]);
    publish.send_replace(new.jwks());
    eventually(|| status(&new) == 200);
    assert_eq!(status(&old), 401);
}

fn flags(url: &str) -> String {
    format!("--jwt-issuer {ISSUER} --jwt-audience {AUDIENCE} --jwt-keys {url}")
}

#[tokio::test(flavor = "multi_thread")]
async fn a_redirect_is_named_and_not_followed() {
    let moved = serving(Router::new().route("/", get(async || Redirect::permanent("/keys")))).await;
    let said = refusal_to_serve(&flags(&format!("http://{}/", moved.address)));
    assert!(said.contains(r#"it redirects (308) to "/keys""#), "{said}");
}

/// Serves the text over TLS. Gives its URL, and the certificate of the authority that vouches for it.
fn behind_a_private_authority(text: String) -> anyhow::Result<(String, String)> {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "A private authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
    let key = KeyPair::generate()?;
    let certificate = CertificateParams::new(["127.0.0.1".into()])?.signed_by(&key, &authority)?;
    let config =
        ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(
                vec![certificate.der().clone()],
                PrivateKeyDer::Pkcs8(key.serialize_der().into()),
            )?;
    let config = Arc::new(config);
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("https://{}/", listener.local_addr()?);
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut stream = StreamOwned::new(
                ServerConnection::new(config.clone()).expect("a sound config"),
                stream,
            );
            BufReader::new(&mut stream).lines().map_while(Result::ok).find(String::is_empty);
            drop(write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{text}", text.len()));
        }
    });
    Ok((url, authority.pem()))
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only there can a variable name the system's store")]
fn keys_come_from_a_server_whose_authority_is_in_the_systems_store() {
    let issuer = Issuer::new("a");
    let (url, authority) = behind_a_private_authority(issuer.jwks()).unwrap();
    assert!(refusal_to_serve(&flags(&url)).contains("cannot fetch"));
    let store = file_of(authority);
    let server =
        Served::with_variables(&flags(&url), &[("SSL_CERT_FILE", store.path().to_str().unwrap())]);
    assert_eq!(server.bearing(&issuer.token(json!({}))).call("whoami", "").status, 200);
}
