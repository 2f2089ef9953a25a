//! Where a URL leads, judged from its text alone.

use crate::config::PolicySettings;
use crate::workflow::script::{self, PartKind};
use std::net::{Ipv4Addr, Ipv6Addr};
use url::{Host, Url};

/// Names that only a local resolver knows, and services whose names resolve to any address asked.
const PRIVATE_DOMAINS: &str = "
    arpa cluster consul corp default docker home internal intra intranet lan local localdomain
    localhost private svc metadata.goog
    1u.ms backname.io lacolhost.com local.gd localho.st localhost.direct localtest.me lvh.me nip.io
    rbndr.us sslip.io traefik.me vcap.me xip.io";

#[derive(Debug, PartialEq)]
pub(super) enum Destination {
    Host(Address),
    File,
    /// A run decides, or parsers could disagree.
    Unknown,
    Nowhere,
}

#[derive(Debug, PartialEq)]
pub(super) struct Address {
    pub host: String,
    port: Option<u16>,
    is_private: bool,
}

impl Destination {
    /// Of a parameter's value, which may be an expression.
    pub fn of(value: &str) -> Self {
        if !value.starts_with('=') {
            return Self::of_url(value);
        }
        let mut known = String::new();
        for part in script::split(value) {
            let text = &value[part.span];
            if part.kind != PartKind::Text {
                known.extend(script::expression_reach(text).map(|(_, reach)| reach.prefix));
                return Self::of_start(&known);
            }
            known += text;
        }
        Self::of_url(&known)
    }

    /// Of a URL that goes on. Until a slash ends the host, an `@` or a dot could still change it.
    pub fn of_start(start: &str) -> Self {
        let rest = start.split_once("://").map(|(_, rest)| rest.trim_start_matches('/'));
        let is_settled = rest.is_some_and(|rest| rest.contains(['/', '?', '#']));
        if is_settled { Self::of_url(start) } else { Self::Unknown }
    }

    fn of_url(text: &str) -> Self {
        let text = text.trim();
        let rest = text.split_once("//").map_or(text, |(_, rest)| rest);
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        let url = match Url::parse(text) {
            _ if text.is_empty() => return Self::Nowhere,
            _ if authority.contains('\\') => return Self::Unknown,
            Ok(url) if url.scheme() == "data" => return Self::Nowhere,
            Ok(url) if url.scheme() == "file" || url.scheme().contains("unix") => {
                return Self::File;
            }
            Ok(url) if url.has_host() => Ok(url),
            _ => Url::parse(&format!("http://{text}")),
        };
        url.ok().as_ref().and_then(Address::of).map_or(Self::Unknown, Self::Host)
    }
}

impl Address {
    /// Whether it is private, and not on the admin's list.
    pub fn is_closed(&self, settings: &PolicySettings) -> bool {
        self.is_private
            && !settings.allowed_hosts.iter().any(|it| it.matches(&self.host, self.port))
    }

    fn of(url: &Url) -> Option<Self> {
        // Only under the web's own schemes has `0x7f.1` been read as an address already.
        let host = Host::parse(url.host_str()?.trim_end_matches('.')).ok()?;
        let is_private = match &host {
            Host::Domain(name) => is_private_name(name),
            Host::Ipv4(address) => is_private_v4(*address),
            Host::Ipv6(address) => is_private_v6(*address),
        };
        Some(Self { host: host.to_string(), port: url.port_or_known_default(), is_private })
    }
}

/// Whether a request holds this host as a URL or a name. Part of a longer name does not count.
pub(super) fn is_named_in(goal: &str, host: &str) -> bool {
    let is_break = |letter: char| letter.is_whitespace() || "\"'`<>(),;*".contains(letter);
    // Some scripts put no space between a word and an address.
    let words = goal.split(is_break).chain(goal.split(|it: char| is_break(it) || !it.is_ascii()));
    words.map(|word| word.trim_end_matches(['.', ':', '!', '?'])).any(|word| {
        let is_address = word.contains("://")
            || word.eq_ignore_ascii_case("localhost")
            || word.contains(['.', ':']) && !word.contains('@') && !word.starts_with('/');
        is_address && matches!(Destination::of_url(word), Destination::Host(it) if it.host == host)
    })
}

fn is_private_name(name: &str) -> bool {
    let is_under = |domain| {
        name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    // As in `10.0.0.1.example.com` and `ip-10-0-0-1.example.com`.
    let numbers: Vec<_> = name.split(['.', '-']).map(|label| label.parse().ok()).collect();
    let spells_one = numbers.windows(4).any(|four| match *four {
        [Some(a @ 1..224), Some(b), Some(c), Some(d)] => is_private_v4(Ipv4Addr::new(a, b, c, d)),
        _ => false,
    });
    !name.contains('.')
        || name.starts_with("localhost.")
        || PRIVATE_DOMAINS.split_whitespace().any(is_under)
        || spells_one
}

fn is_private_v4(address: Ipv4Addr) -> bool {
    let is_special = matches!(
        address.octets(),
        // "This network", carrier NAT, protocol use, benchmarks, multicast and above, Azure's host.
        [0, ..]
            | [100, 64..128, ..]
            | [192, 0, 0, _]
            | [198, 18 | 19, ..]
            | [224..=255, ..]
            | [168, 63, 129, 16]
    );
    address.is_loopback() || address.is_private() || address.is_link_local() || is_special
}

/// All but global unicast, and within that the tunnels that carry an IPv4 address.
fn is_private_v6(address: Ipv6Addr) -> bool {
    matches!(address.segments(), [0..=0x1fff | 0x2002 | 0x4000..=0xffff, ..] | [0x2001, 0, ..])
}
