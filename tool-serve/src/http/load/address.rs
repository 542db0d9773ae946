//! The address by which an anonymous caller is told from others.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use anyhow::anyhow;
use axum::extract::ConnectInfo;
use axum::http::request::Parts;
use ipnet::IpNet;

/// The proxies whose word is taken for a client's address.
#[derive(Clone, Default)]
pub(in crate::http) struct Proxies(Vec<IpNet>);

impl Proxies {
    pub(in crate::http) fn add(&mut self, text: &str) -> anyhow::Result<()> {
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        self.0.push(network.map_err(|_| {
            anyhow!(
                "the proxy `{text}` is not an address like 10.0.0.7, or a network like 10.0.0.0/8"
            )
        })?);
        Ok(())
    }

    pub(super) fn contains(&self, address: IpAddr) -> bool {
        self.0.iter().any(|network| network.contains(&address.to_canonical()))
    }

    /// `None` if the application's server does not say who is connected.
    pub(super) fn client_of(&self, request: &Parts) -> Option<IpAddr> {
        let mut client = request.extensions.get::<ConnectInfo<SocketAddr>>()?.ip();
        // Each proxy appends its own peer. Whatever stands further left, the client has made up.
        let lists = request.headers.get_all("x-forwarded-for").iter().rev();
        let mut hops = lists.flat_map(|list| list.as_bytes().rsplit(|byte| *byte == b','));
        while self.contains(client)
            && let Some(hop) = hops.next().and_then(address_in)
        {
            client = hop;
        }
        Some(customer(client))
    }
}

/// Some proxies add the port.
fn address_in(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().ok().or_else(|| Some(hop.parse::<SocketAddr>().ok()?.ip()))
}

/// One customer has a whole /64 of IPv6.
pub(super) fn customer(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}
