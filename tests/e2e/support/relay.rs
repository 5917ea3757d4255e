//! `canopy relay` on loopback with a GitHub of its own, and real coturn if a test wants it.

use std::fs::File;
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::process::{Child, Command};

use serde_json::{Value, json};

use super::{GitHub, Http, Socket, World, eventually, wait_until};

pub struct Relay {
    pub url: String,
    pub github: GitHub,
    pub process: Child,
    pub coturn: Option<Coturn>,
    arguments: Vec<String>,
    world: World,
}

impl Relay {
    pub const TURN_SECRET: &str = "test-turn-secret";

    pub fn start(arguments: &[&str]) -> Self {
        let (github, mut world) = (GitHub::serve(), World::new());
        let variables = [
            ("CANOPY_GITHUB_API", github.url.as_str()),
            ("CANOPY_GITHUB_CLIENT_SECRET", GitHub::CLIENT_SECRET),
            ("CANOPY_TURN_SECRET", Self::TURN_SECRET),
        ];
        world.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
        let arguments: Vec<_> = arguments.iter().map(ToString::to_string).collect();
        let (process, url) = launch(&world, "127.0.0.1:0", &arguments);
        Self { url, github, process, coturn: None, arguments, world }
    }

    /// With `--turn-only`.
    pub fn with_coturn() -> Self {
        let coturn = Coturn::start();
        let url = format!("turn:127.0.0.1:{}?transport=udp", coturn.port);
        let mut relay = Self::start(&["--turn", &url, "--turn-only"]);
        relay.coturn = Some(coturn);
        relay
    }

    pub fn kill(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }

    /// On the same port.
    pub fn start_again(&mut self) {
        self.process = launch(&self.world, self.place(), &self.arguments).0;
    }

    /// Its address and port.
    pub fn place(&self) -> &str {
        self.url.split_once("//").unwrap().1
    }

    pub fn log(&self) -> String {
        self.world.read("relay.log")
    }

    /// Goes through the web flow as a browser would, and gives the session's cookie.
    pub fn cookie(&self, login: &str) -> String {
        self.web_flow(login, "").cookie("cr_session")
    }

    /// The answer of `/auth/callback`.
    pub fn web_flow(&self, login: &str, query: &str) -> Http {
        let begun = Http::get(&format!("{}/auth/login{query}", self.url), &[]);
        let granted = Http::get(&format!("{}&as={login}", begun.header("location")), &[]);
        Http::get(&granted.header("location"), &[("Cookie", &begun.cookie("cr_oauth_state"))])
    }

    /// Points a world at this relay. Its daemon must not have started yet.
    pub fn adopt(&self, world: &mut World) {
        world.env.insert("CANOPY_GITHUB_API".into(), self.github.url.clone());
        for (key, value) in [
            ("remote.listen", "127.0.0.1:0"),
            ("remote.relay_url", &self.url),
            ("remote.github_client_id", GitHub::CLIENT_ID),
        ] {
            world.canopy(&["config", "set", key, value]).ok();
        }
    }

    /// Takes an adopted world through the device flow.
    pub fn sign_in(&self, world: &World, login: &str) {
        let begun = Socket::open(world).call(json!({"t": "remote_login"}));
        self.github.enter_code(begun["user_code"].as_str().expect("a code"), login);
        world.await_remote(|remote| remote["login"] == login && remote["sign_in"].is_null());
    }

    /// A world whose daemon is online at this relay, as that login's.
    pub fn host(&self, login: &str) -> World {
        let mut world = World::new();
        self.adopt(&mut world);
        self.sign_in(&world, login);
        world.canopy(&["config", "set", "remote.enabled", "true"]).ok();
        world.await_remote(|remote| remote["phase"] == "online");
        world
    }
}

fn launch(world: &World, listen: &str, arguments: &[String]) -> (Child, String) {
    let log = File::create(world.path("relay.log")).unwrap();
    let fixed = ["relay", "--listen", listen, "--github-client-id", GitHub::CLIENT_ID];
    let mut command = world.command(&fixed);
    let process = command.args(arguments).stderr(log.try_clone().unwrap()).stdout(log).spawn();
    let url = eventually(|| {
        let log = world.read("relay.log");
        let line =
            log.split_inclusive('\n').find(|it| it.starts_with("Listening") && it.ends_with('\n'));
        let words: Vec<_> = line.ok_or(&log)?.split_whitespace().collect();
        let scheme = if arguments.contains(&"--certificate".into()) { "https" } else { "http" };
        Ok(format!("{scheme}://{}", words[2]))
    });
    (process.unwrap(), url)
}

impl Drop for Relay {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("relay log:\n{}", self.log());
        }
        self.kill();
    }
}

impl World {
    /// Waits until `remote_status` is as wanted, and gives it.
    #[track_caller]
    pub fn await_remote(&self, wanted: impl Fn(&Value) -> bool) -> Value {
        let mut socket = Socket::open(self);
        eventually(|| {
            let remote = socket.call(json!({"t": "remote_status"}));
            if wanted(&remote) { Ok(remote) } else { Err(remote.to_string()) }
        })
    }
}

pub struct Coturn {
    pub port: u16,
    process: Child,
    folder: tempfile::TempDir,
}

impl Coturn {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let port = eventually(|| {
            let place = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
            UdpSocket::bind(place).map(|_| place.port()).map_err(|taken| taken.to_string())
        });
        let settings = format!(
            "-n --listening-ip=127.0.0.1 --relay-ip=127.0.0.1 --listening-port={port} \
             --use-auth-secret --static-auth-secret={} --realm=canopy.test --allow-loopback-peers \
             --no-cli --no-tls --no-dtls --no-rfc5780 --relay-threads=1 --verbose \
             --log-file=stdout --pidfile=turn.pid --userdb=turn.db",
            Relay::TURN_SECRET
        );
        let log = File::create(folder.path().join("turn.log")).unwrap();
        let mut command = Command::new(which::which("turnserver").expect("coturn is installed"));
        command.env_clear().current_dir(&folder).args(settings.split(' '));
        let process = command.stderr(log.try_clone().unwrap()).stdout(log).spawn().unwrap();
        let coturn = Self { port, process, folder };
        wait_until("coturn listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        coturn
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("turn.log")).unwrap_or_default()
    }
}

impl Drop for Coturn {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("coturn log:\n{}", self.log());
        }
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
