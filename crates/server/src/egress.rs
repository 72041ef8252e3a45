//! A SOCKS5 proxy that connects only to public addresses.
//!
//! It resolves each name itself and connects to what it has checked, so neither a redirect, a
//! script's request nor a name that changes its answer gets past it.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream, lookup_host};

const CONNECT_BY_NAME: [u8; 4] = [5, 1, 0, 3];
const GRANTED: u8 = 0;
const REFUSED: u8 = 2;

pub async fn start() -> io::Result<SocketAddr> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?;
    tokio::spawn(async move {
        loop {
            match listener.accept().await {
                Ok((browser, _)) => drop(tokio::spawn(relay(browser, is_public))),
                // Out of descriptors, most likely.
                Err(_) => tokio::time::sleep(std::time::Duration::from_millis(100)).await,
            }
        }
    });
    Ok(address)
}

async fn read(socket: &mut TcpStream, count: u8) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count.into()];
    socket.read_exact(&mut bytes).await.map(|_| bytes)
}

/// Chromium always gives a name, even for an address.
async fn relay(mut browser: TcpStream, is_allowed: fn(IpAddr) -> bool) -> io::Result<()> {
    let methods = read(&mut browser, 2).await?[1];
    read(&mut browser, methods).await?;
    browser.write_all(&[5, 0]).await?;
    if read(&mut browser, 4).await? != CONNECT_BY_NAME {
        return Ok(());
    }
    let length = browser.read_u8().await?;
    let name = String::from_utf8_lossy(&read(&mut browser, length).await?).into_owned();
    let port = browser.read_u16().await?;
    let found = lookup_host((name.trim_matches(['[', ']']), port)).await.into_iter().flatten();
    let allowed: Vec<_> = found.filter(|address| is_allowed(address.ip())).collect();
    let site = TcpStream::connect(&*allowed).await;
    browser
        .write_all(&[5, if site.is_ok() { GRANTED } else { REFUSED }, 0, 1, 0, 0, 0, 0, 0, 0])
        .await?;
    let mut site = site?;
    site.set_nodelay(true).and(browser.set_nodelay(true))?;
    copy_bidirectional(&mut browser, &mut site).await.map(drop)
}

pub async fn is_public_host(name: &str) -> bool {
    lookup_host((name.trim_matches(['[', ']']), 0))
        .await
        .is_ok_and(|mut found| found.all(|address| is_public(address.ip())))
}

fn is_public(address: IpAddr) -> bool {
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
    use super::*;

    #[test]
    fn only_public_addresses_are_public() {
        let judged = |text: &str| text.parse().is_ok_and(is_public);
        let private = "0.0.0.0 10.1.2.3 127.0.0.2 169.254.1.1 172.31.0.1 192.168.0.1 100.64.0.1 224.0.0.1 255.255.255.255 \
            :: ::1 ::ffff:10.0.0.1 fd00::1 fe80::1 64:ff9b::a00:1 2002:a00:1::";
        assert_eq!(private.split(' ').find(|text| judged(text)), None);
        assert!(["203.0.114.1", "172.32.0.1", "2600::1"].into_iter().all(judged));
    }

    #[tokio::test]
    async fn an_allowed_address_is_relayed() -> io::Result<()> {
        let (site, proxy) =
            (TcpListener::bind("127.0.0.1:0").await?, TcpListener::bind("127.0.0.1:0").await?);
        let mut browser = TcpStream::connect(proxy.local_addr()?).await?;
        tokio::spawn(relay(proxy.accept().await?.0, |address| address.is_loopback()));
        let port = site.local_addr()?.port().to_be_bytes();
        browser
            .write_all(&[&[5, 1, 0][..], &CONNECT_BY_NAME, b"\x09127.0.0.1", &port, b"hi"].concat())
            .await?;
        assert_eq!(read(&mut site.accept().await?.0, 2).await?, b"hi");
        assert_eq!(read(&mut browser, 12).await?[3], GRANTED);
        Ok(())
    }
}
