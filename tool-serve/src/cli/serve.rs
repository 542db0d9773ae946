//! `serve` and `token`.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, anyhow};
use clap::Args;
use clap::builder::UnknownArgumentValueParser;
use serde_json::json;
use tokio::net::TcpListener;

use super::exit::{Ended, Exit, Stop};
use super::hosting::{Hosting, stop_signal};
use super::limits::LimitFlags;
use super::program::Program;
use super::terminal;
use crate::http::{Server, Token};

#[derive(Args, Debug)]
pub struct Serve {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    bind: String,
    #[arg(long, hide = true, value_parser = UnknownArgumentValueParser::suggest_arg("--bind"))]
    port: Option<String>,
    /// Also answer to this Host header; repeatable
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<String>,
    /// Also answer web pages of this origin, such as `https://app.example`; repeatable
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// After SIGTERM, go on serving for this long while /readyz fails
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    shutdown_delay: u64,
    #[command(flatten)]
    hosting: Hosting,
    #[command(flatten)]
    limits: LimitFlags,
    #[cfg(feature = "redis")]
    #[command(flatten)]
    redis: super::redis::RedisFlags,
    #[cfg(feature = "jwt")]
    #[command(flatten)]
    jwt: super::jwt::JwtFlags,
}

pub(super) async fn serve(mut program: Program, flags: Serve) -> Ended {
    let stop = stop_signal()?;
    let listener = TcpListener::bind(&flags.bind).await.with_context(|| {
        format!("cannot listen on {} (an address is like 127.0.0.1:8080)", flags.bind)
    })?;
    let address = listener.local_addr()?;
    let server = server(&mut program, &flags, address).await?;
    terminal::note(&format!("listening on http://{address}"));
    if !address.ip().is_loopback() && flags.allow_host.is_empty() {
        terminal::note("add `--allow-host NAME` for each name that clients will use");
    }
    server.serve(listener, stop).await.map_err(Stop::failure)?;
    Ok(Exit::Success)
}

async fn server(program: &mut Program, flags: &Serve, address: SocketAddr) -> Result<Server, Stop> {
    #[cfg(feature = "redis")]
    let redis = flags.redis.connect(program).await?;
    let mut server = flags
        .limits
        .server(flags.hosting.host(program).await?)
        .shutdown_delay(Duration::from_secs(flags.shutdown_delay))
        .identify_by(program.app.identify.clone());
    if let Some(policy) = program.policy() {
        server = server.policy(policy.clone());
    }
    for host in &flags.allow_host {
        server = server.allow_host(host);
    }
    for origin in &flags.allow_origin {
        server = server.allow_origin(origin);
    }
    #[cfg(feature = "redis")]
    if let Some(redis) = redis {
        server = server.redis(redis);
    }
    #[cfg(feature = "jwt")]
    {
        server = flags.jwt.apply(server, program)?;
    }
    if let Some(change) = program.app.server.take() {
        server = change(server);
    }
    server.check()?;
    if !program.options.names_a_caller() {
        return Ok(server);
    }
    if server.expects_others() || !address.ip().is_loopback() {
        return Err(anyhow!(
            "`--as` and `--grant` would give that account to every client, so they need a loopback address, \
             no tokens or other authenticator, and no `--allow-host` or `--allow-origin`"
        )
        .into());
    }
    Ok(server.anonymous(program.named_caller.clone()))
}

#[derive(Args, Debug)]
pub struct Mint {
    /// The account that the token signs in as
    name: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn token(program: &Program, mint: &Mint) -> Ended {
    if let Some(policy) = program.policy() {
        policy.account(&mint.name)?;
    }
    let Token { secret, hash } = Token::mint();
    if mint.json {
        terminal::print_json(&json!({"account": mint.name, "token": secret, "hash": hash}))?;
    } else {
        terminal::print_data(&secret)?;
        let table = format!("[accounts.{}]", json!(mint.name));
        terminal::note(&format!(
            "the token is shown only now; it works once the policy file has, under {table}:\ntokens = [\"{hash}\"]"
        ));
    }
    Ok(Exit::Success)
}
