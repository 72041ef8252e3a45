//! Which addresses one session's pages may connect to.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::net::IpAddr;

use serde_json::Value;
use url::{Host, Url};

/// The fields in which a caller says where to go.
const NAMING_FIELDS: [&str; 5] = ["url", "task", "instruction", "variables", "allowed_domains"];
const MAX_NAMED_HOSTS: usize = 10_000;
const MAX_REPORTED: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Public,
    /// Any address, but while an agent runs, a private one only if the caller has named it.
    Named,
}

#[derive(Default)]
struct NamedHost {
    ports: HashSet<u16>,
    /// A public site must not get in by pointing its name at a private address later.
    was_public: bool,
}

pub struct Rules {
    pub reach: Reach,
    named: HashMap<String, NamedHost>,
    pub agents: usize,
    /// Since the present agent began.
    pub refused: BTreeSet<String>,
}

impl Rules {
    pub fn new(reach: Reach) -> Self {
        Self { reach, named: HashMap::new(), agents: 0, refused: BTreeSet::new() }
    }

    pub fn admits_private(&self, host: &str, port: u16) -> bool {
        let is_named =
            || self.named.get(host).is_some_and(|it| !it.was_public && it.ports.contains(&port));
        self.reach == Reach::Named && (self.agents == 0 || is_named())
    }

    pub fn note_public(&mut self, host: &str) {
        self.named.get_mut(host).into_iter().for_each(|it| it.was_public = true);
    }

    pub fn note_refusal(&mut self, host: &str, port: u16) {
        if self.agents > 0 && self.refused.len() < MAX_REPORTED {
            self.refused.insert(format!("{host}:{port}"));
        }
    }

    /// Takes the addresses in a caller's request for named.
    pub fn note_request(&mut self, request: &Value, is_naming: bool) {
        match request {
            Value::Object(fields) => fields.iter().for_each(|(name, value)| {
                self.note_request(value, is_naming || NAMING_FIELDS.contains(&name.as_str()))
            }),
            Value::Array(items) => items.iter().for_each(|item| self.note_request(item, is_naming)),
            Value::String(text) if is_naming => {
                for (host, port) in text.split_whitespace().filter_map(address_in) {
                    if self.named.len() < MAX_NAMED_HOSTS {
                        let ports = port.map_or(vec![80, 443], |port| vec![port]);
                        self.named.entry(host).or_default().ports.extend(ports);
                    }
                }
            }
            _ => {}
        }
    }
}

fn address_in(word: &str) -> Option<(String, Option<u16>)> {
    let word = word.trim_matches(|each| "\"'`<>().,;:!?".contains(each));
    let whole = if word.contains("://") { word.to_owned() } else { format!("http://{word}") };
    let url =
        Url::parse(&whole).ok().filter(|_| word.contains(['.', ':']) || word == "localhost")?;
    let host = url.host_str()?;
    // A number such as 10.5 would otherwise be 10.0.0.5.
    let is_meant = !matches!(url.host()?, Host::Ipv4(_)) || word.contains(host);
    is_meant.then(|| (host.trim_matches(['[', ']']).to_owned(), url.port()))
}

pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_reserved = matches!(
                address.octets(),
                [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
            );
            !(is_reserved
                || address.is_private()
                || address.is_loopback()
                || address.is_link_local())
        }
        // Global unicast, but for the ranges that wrap an address of version 4.
        IpAddr::V6(address) => match address.segments() {
            [0x2001, 0, ..] | [0x2002, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_public_addresses_are_public() {
        let judged = |text: &str| text.parse().is_ok_and(is_public);
        let private = "0.0.0.0 10.1.2.3 127.0.0.2 169.254.1.1 172.31.0.1 192.168.0.1 100.64.0.1 224.0.0.1 255.255.255.255 \
            :: ::1 ::ffff:10.0.0.1 fd00::1 fe80::1 64:ff9b::a00:1 2002:a00:1::";
        assert_eq!(private.split(' ').find(|text| judged(text)), None);
        assert!(["203.0.114.1", "172.32.0.1", "2600::1"].into_iter().all(judged));
    }

    #[test]
    fn an_agent_reaches_only_what_its_caller_named() {
        let mut rules = Rules::new(Reach::Named);
        assert!(rules.admits_private("localhost", 9000));
        let task = "Pay 10.5 at (localhost:3000/pay), then open wiki.test and https://[::1]:8443.";
        rules.note_request(
            &json!({"task": task, "action": {"url": "rebound.test", "value": "typed.test"}}),
            false,
        );
        rules.note_public("rebound.test");
        rules.agents = 1;
        for (host, port, is_admitted) in [
            ("localhost", 3000, true),
            ("wiki.test", 443, true),
            ("::1", 8443, true),
            ("localhost", 9000, false),
            ("10.0.0.5", 80, false),
            ("pay", 80, false),
            ("typed.test", 80, false),
            ("rebound.test", 80, false),
        ] {
            assert_eq!(rules.admits_private(host, port), is_admitted, "{host}:{port}");
        }
    }
}
