//! Keeps one session, and runs its clients' commands in turn.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use webtiller::internal::sys::{LocalListener, LocalStream};

use clap::Parser;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::json;
use tokio::sync::{Mutex, OnceCell, mpsc, oneshot};
use webtiller::internal::make_private;
use webtiller::{Error, ErrorKind, Result, Session};
use webtiller_server::Viewer;

use super::{Reply, Request, build, enter_folder, send, unusable};
use crate::arguments::{Arguments, Command};
use crate::browser::{Launch, OneBrowser};
use crate::output::{self, Output};
use crate::signals;
use crate::{BAD_USAGE, INTERRUPTED, commands};

const DEFAULT_IDLE: Duration = Duration::from_mins(30);
/// For the `open` that has started the host.
const FIRST_REQUEST: Duration = Duration::from_secs(10);
const MAX_REQUEST_BYTES: u64 = 16 << 20;
/// A client that has stopped reading must not hold up the others for good.
const WRITE_TIMEOUT: Duration = Duration::from_mins(10);
const MAX_STEPS: usize = 2000;

struct Client {
    request: Request,
    stream: Arc<LocalStream>,
    gone: oneshot::Receiver<()>,
}

struct Host {
    name: String,
    build: String,
    turn: Mutex<()>,
    open: RefCell<Option<(Session, Launch)>>,
    /// Keeps the secrets of the latest `open` that named some.
    secrets: RefCell<Option<Box<dyn Send>>>,
    idle_limit: Cell<Duration>,
    viewer: OnceCell<Viewer>,
}

/// Returns at once if the session has a host.
pub async fn serve(name: &str) -> Result<()> {
    let (socket, mut signals) = (format!("{name}.sock"), signals::watch()?);
    let (folder, lock) = (enter_folder()?, File::create(format!("{name}.lock")).map_err(unusable)?);
    if lock.try_lock().is_err() {
        return Ok(());
    }
    let _ = std::fs::remove_file(&socket);
    let mut clients = accept(LocalListener::bind(&socket).map_err(unusable)?);
    make_private(Path::new(&socket)).map_err(unusable)?;
    let host = Host {
        name: name.to_owned(),
        build: build(),
        turn: Mutex::default(),
        open: RefCell::default(),
        secrets: RefCell::default(),
        idle_limit: Cell::new(FIRST_REQUEST),
        viewer: OnceCell::new(),
    };
    let (socket, mut serving) = (folder.join(socket), FuturesUnordered::new());
    let (mut last_used, mut interventions, mut last) = (Instant::now(), 0, None);
    loop {
        tokio::select! {
            Some(client) = clients.recv() => serving.push(host.answer(client)),
            Some((stream, status)) = serving.next() => {
                if host.session().is_none() && serving.is_empty() {
                    last = Some((stream, status));
                    break;
                }
                let _ = send(&stream, &Reply::Exit(status));
                last_used = Instant::now();
            }
            () = signals.next() => break,
            () = tokio::time::sleep(Duration::from_secs(1)) => {
                let now = host.session().map_or(0, |session| session.interventions());
                if !serving.is_empty() || std::mem::replace(&mut interventions, now) != now {
                    last_used = Instant::now();
                }
                // Without its socket, no command could ever close it.
                if last_used.elapsed() > host.idle_limit.get() || socket.symlink_metadata().is_err() {
                    break;
                }
            }
        }
    }
    drop(serving);
    // Before the last client is let go, so that its next command finds no host that is ending.
    let _ = std::fs::remove_file(socket);
    last.iter().for_each(|(stream, status)| drop(send(stream, &Reply::Exit(*status))));
    host.close().await
}

fn accept(listener: LocalListener) -> mpsc::UnboundedReceiver<Client> {
    let (arrivals, clients) = mpsc::unbounded_channel();
    let listen = move |stream: Arc<LocalStream>, arrivals: mpsc::UnboundedSender<Client>| {
        let mut lines = BufReader::new((&*stream).take(MAX_REQUEST_BYTES)).lines();
        let (request, (_present, gone)) =
            (serde_json::from_str(&lines.next()?.ok()?).ok()?, oneshot::channel());
        stream.set_write_timeout(Some(WRITE_TIMEOUT)).ok()?;
        arrivals.send(Client { request, stream: stream.clone(), gone }).ok()?;
        lines.next().map(drop)
    };
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let arrivals = arrivals.clone();
            std::thread::spawn(move || listen(Arc::new(stream), arrivals));
        }
    });
    clients
}

impl Host {
    fn session(&self) -> Option<Session> {
        self.open.borrow().as_ref().map(|(session, _)| session.clone())
    }

    async fn close(&self) -> Result<()> {
        let Some((session, _)) = self.open.take() else { return Ok(()) };
        self.viewer.get().inspect(|viewer| viewer.forget(&self.name));
        session.stop().await
    }

    /// `None` for the request of another version, unless that only closes the session.
    fn arguments_of(&self, request: &Request) -> Option<Arguments> {
        let parsed = Arguments::try_parse_from(&request.arguments).ok();
        parsed
            .filter(|_| request.build == self.build)
            .or_else(|| request.closes.then(Arguments::closing))
    }

    /// Returns the exit status, which the client has yet to be sent.
    async fn answer(&self, Client { request, stream, gone }: Client) -> (Arc<LocalStream>, u8) {
        let status = match self.arguments_of(&request) {
            None => {
                let text = "error: another version of webtiller has opened the session; close it, and open it again\n";
                let _ = send(&stream, &Reply::Err(text.to_owned()));
                BAD_USAGE
            }
            // It takes no turn, so that a long command can be watched.
            Some(Arguments { command: Command::View, json, .. }) => self.view(&stream, json).await,
            Some(arguments) => tokio::select! {
                status = self.take_turn(arguments, &request, &stream) => status,
                _ = gone => INTERRUPTED,
            },
        };
        (stream, status)
    }

    async fn view(&self, stream: &LocalStream, json: bool) -> u8 {
        let viewer = self.viewer.get_or_try_init(Viewer::start).await;
        let url = viewer
            .and_then(|viewer| Ok(viewer.show(&self.name, &self.session().ok_or_else(closed)?)));
        let (replies, status) = match url {
            Ok(url) if json => (vec![Reply::Out(format!("{}\n", json!({"viewer_url": url})))], 0),
            Ok(url) => (vec![Reply::Out(format!("{url}\n")), Reply::Browse(url)], 0),
            Err(error) => (vec![Reply::Err(format!("error: {error}\n"))], BAD_USAGE),
        };
        replies.iter().for_each(|reply| drop(send(stream, reply)));
        status
    }

    async fn take_turn(
        &self,
        arguments: Arguments,
        request: &Request,
        stream: &Arc<LocalStream>,
    ) -> u8 {
        let _turn = self.turn.lock().await;
        let _printing = output::print_to(stream.clone(), arguments.verbose);
        let output = Output { json: arguments.json, is_brief: true };
        let mut outcome = self.run(request, output).await;
        if let Err(error) = &mut outcome
            && error.kind() == ErrorKind::BrowserGone
        {
            let _ = self.close().await;
            *error = Error::new(
                error.kind(),
                "the session's browser has ended; start another with: webtiller open URL",
            );
        }
        if let Some(session) = self.session().filter(|session| session.offset() > MAX_STEPS) {
            session.keep_latest_steps(MAX_STEPS / 2);
        }
        output.status_of(outcome)
    }

    async fn run(&self, request: &Request, output: Output) -> Result<u8> {
        std::env::set_current_dir(&request.folder).map_err(unusable)?;
        // They are read again, now that a relative path means what it did to the client.
        let mut command = self.arguments_of(request).ok_or_else(closed)?.command;
        let idle = if let Command::Open(open) = &command { Some(open.idle_minutes) } else { None };
        let Some(browser) = command.browser() else { return self.close().await.map(|()| 0) };
        browser.take_secrets_from(request.secrets.clone());
        if let Some(minutes) = idle {
            self.open(browser).await?;
            minutes.inspect(|minutes| self.idle_limit.set(*minutes));
        }
        let (session, launch) = self.open.borrow().clone().ok_or_else(closed)?;
        let secrets = browser.work_in(session, &launch)?;
        if let (Some(_), Some(_)) = (idle, &secrets) {
            self.secrets.replace(secrets);
        }
        Box::pin(commands::run(command, output)).await
    }

    /// Starts the session, unless there is one whose browser still runs.
    async fn open(&self, browser: &OneBrowser) -> Result<()> {
        if let Some(session) = self.session() {
            match session.cookies().await {
                Err(error) if error.kind() == ErrorKind::BrowserGone => drop(self.close().await),
                _ => return Ok(()),
            }
        }
        let session = browser.settings()?.start().await?;
        self.viewer.get().inspect(|viewer| drop(viewer.show(&self.name, &session)));
        self.open.replace(Some((session, browser.launch().clone())));
        self.idle_limit.set(DEFAULT_IDLE);
        Ok(())
    }
}

fn closed() -> Error {
    Error::new(
        ErrorKind::InvalidArgument,
        "the session has been closed; start one with: webtiller open URL",
    )
}
