//! Confinement is for good, so each case runs in a new process of this same program.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::{Command, Stdio};

use webtiller_sandbox::confinement;

const NAME: &str = "a_confined_process_reaches_no_file_socket_or_program";
const CASE: &str = "CONFINEMENT_CASE";

/// Prints whether the layer was granted, and then the names of the attempts that worked.
fn attempt(layer: &str, folder: &Path, tcp: &str, udp: &str) -> io::Result<()> {
    let (mut held, program) = (File::open(folder.join("file"))?, std::env::current_exe()?);
    let is_granted = match layer {
        "landlock" => confinement::landlock(),
        "seccomp" => confinement::seccomp(),
        _ => false,
    };
    let attempts = [
        ("read", fs::read(folder.join("file")).is_ok()),
        ("write", fs::write(folder.join(layer), "").is_ok()),
        ("list", fs::read_dir(folder).is_ok()),
        ("run", Command::new(program).arg("--list").stdout(Stdio::piped()).output().is_ok()),
        ("held", held.read(&mut [0]).is_ok()),
        ("tcp", TcpStream::connect(tcp).is_ok()),
        ("udp", UdpSocket::bind("127.0.0.1:0").and_then(|own| own.send_to(b"x", udp)).is_ok()),
        ("unix", UnixStream::connect(folder.join("socket")).is_ok()),
    ];
    let worked: Vec<_> = attempts.iter().filter(|it| it.1).map(|it| it.0).collect();
    write!(io::stderr(), "{is_granted}: {}", worked.join(" "))?;
    std::process::exit(0)
}

#[test]
fn a_confined_process_reaches_no_file_socket_or_program() -> io::Result<()> {
    let case = std::env::var(CASE).unwrap_or_default();
    if let [layer, folder, tcp, udp] = case.lines().collect::<Vec<_>>()[..] {
        return attempt(layer, folder.as_ref(), tcp, udp);
    }
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("file"), "text")?;
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0")?, UdpSocket::bind("127.0.0.1:0")?);
    let _unix = UnixListener::bind(folder.path().join("socket"))?;
    let under = |layer: &str| -> io::Result<String> {
        let (tcp, udp) = (tcp.local_addr()?, udp.local_addr()?);
        let case = format!("{layer}\n{}\n{tcp}\n{udp}", folder.path().display());
        let mut child = Command::new(std::env::current_exe()?);
        let said = child.args(["--exact", NAME]).env(CASE, case).output()?.stderr;
        Ok(String::from_utf8_lossy(&said).into_owned())
    };
    let free = under("nothing")?;
    assert_eq!(free, "false: read write list run held tcp udp unix");
    assert_eq!(under("seccomp")?, "true: ");
    // A kernel may lack Landlock, and only newer ones have it cover sockets. It must say which.
    let landlock = under("landlock")?;
    assert!(landlock.starts_with("true: held") || landlock == free, "{landlock}");
    Ok(())
}
