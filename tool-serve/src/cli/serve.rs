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
    /// Calls a second for each account, or each address if anonymous; 0 for no limit
    #[arg(long, value_name = "N", default_value_t = 1000)]
    rate_limit: u32,
    /// How long a client may take to send its headers, and its body
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    read_timeout: u64,
    /// Share handles, approvals, sessions and rate limits with other replicas
    #[cfg(feature = "redis")]
    #[arg(long, value_name = "URL", env = "TOOL_REDIS_URL", hide_env_values = true)]
    redis: Option<String>,
    #[command(flatten)]
    hosting: Hosting,
    #[cfg(feature = "jwt")]
    #[command(flatten)]
    jwt: JwtFlags,
}

#[cfg(feature = "jwt")]
#[derive(Args, Debug)]
#[command(next_help_heading = "JSON Web Tokens")]
struct JwtFlags {
    /// Take tokens from this issuer; the policy's scopes give their permissions
    #[arg(long, value_name = "URL", requires_all = ["jwt_audience", "jwt_keys"])]
    jwt_issuer: Option<String>,
    /// This server's URL, which a token must name
    #[arg(long, value_name = "URL", requires = "jwt_issuer")]
    jwt_audience: Option<String>,
    /// The issuer's JWKS, JWK or public key in PEM
    #[arg(long, value_name = "FILE_OR_URL", requires = "jwt_issuer")]
    jwt_keys: Option<String>,
    /// The claim that names the tenant
    #[arg(long, value_name = "CLAIM", requires = "jwt_issuer")]
    jwt_tenant_claim: Option<String>,
}

#[cfg(feature = "jwt")]
impl JwtFlags {
    fn apply(&self, server: Server, program: &Program) -> anyhow::Result<Server> {
        use crate::http::{Jwt, JwtKeys};
        let (Some(issuer), Some(audience), Some(keys)) =
            (&self.jwt_issuer, &self.jwt_audience, &self.jwt_keys)
        else {
            return Ok(server);
        };
        let policy = program.policy().cloned().unwrap_or_default();
        if policy.scopes().next().is_none() {
            terminal::warning("the policy has no `[scopes]`, so a token gives no permissions");
        }
        let keys = if keys.contains("://") { JwtKeys::url(keys) } else { JwtKeys::file(keys) };
        let mut jwt = Jwt::new(issuer, audience, keys.context("`--jwt-keys`")?, &policy);
        if let Some(claim) = &self.jwt_tenant_claim {
            jwt = jwt.tenant_claim(claim);
        }
        Ok(server.authenticator(jwt))
    }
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
    let redis = match &flags.redis {
        Some(url) => Some(crate::http::Redis::new(url, &program.app.name).context("`--redis`")?),
        None => None,
    };
    #[cfg(feature = "redis")]
    if let Some(redis) = redis.clone() {
        program.change_registry(|registry| registry.store(redis));
    }
    let identify = program.app.identify.clone();
    let mut server = Server::new(flags.hosting.host(program).await?)
        .rate_limit(flags.rate_limit)
        .read_timeout(Duration::from_secs(flags.read_timeout))
        .identify(move |account| identify(account));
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
