//! A server for `--host`: a real `sshd` on loopback, with keys, a config and a home of its own.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::Mutex;

use super::{Outcome, World, is_running, wait_until};

pub struct Sshd {
    /// The server's user. Commands run in it directly reach the same daemon.
    pub world: World,
    pub port: u16,
    network: Arc<Network>,
}

/// What lies between `ssh` and `sshd`, so that a test can break it.
#[derive(Default)]
struct Network {
    is_down: AtomicBool,
    is_gone: AtomicBool,
    lines: Mutex<Vec<Line>>,
}

struct Line {
    near: TcpStream,
    far: UnixStream,
    loses_all: Arc<AtomicBool>,
    sshd: Child,
}

impl Sshd {
    /// `near` knows it as `alias`, with `options` in its block of the SSH config. Canopy is in the
    /// server's `~/.cargo/bin`, which is not on its PATH.
    pub fn start(near: &World, alias: &str, options: &str) -> Self {
        if rustix::process::geteuid().is_root() {
            // It insists on this folder, which only its service would make.
            std::fs::create_dir_all("/run/sshd").unwrap();
        }
        let world = World::new();
        let key = near.ssh_key();
        let host_key = world.path("host-key");
        Outcome::of(keygen(&world).arg(&host_key)).ok();
        world.write(".profile", &format!("PATH={}\nexport PS1='$ '\n", world.env["PATH"]));
        world.write("login-shell", "/bin/sh");
        world.write("on-login", "");
        std::fs::create_dir_all(world.path(".cargo/bin")).unwrap();
        let binary = world.path(".cargo/bin/canopy");
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_canopy"), binary).unwrap();

        // sshd takes the home and the shell from passwd, so both are replaced.
        let env: Vec<_> = world.env.iter().map(|(name, is)| format!("\"{name}={is}\"")).collect();
        let config = format!(
            "HostKey {}\nAuthorizedKeysFile {}.pub\nBanner {}\nStrictModes no\nUsePAM no\n\
             PermitUserRC no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n\
             SetEnv {}\nForceCommand cd \"$HOME\" && . ./on-login && SHELL=$(cat login-shell) && \
             exec \"$SHELL\" -c \"$SSH_ORIGINAL_COMMAND\"\n",
            host_key.display(),
            key.display(),
            world.write("banner", "Authorised use only\n").display(),
            env.join(" "),
        );
        let files = (world.write("sshd_config", &config), world.path("sshd.log"));

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let network = Arc::<Network>::default();
        let served = network.clone();
        std::thread::spawn(move || served.serve(&listener, &files));

        let known = format!("[127.0.0.1]:{port} {}", world.read("host-key.pub"));
        near.write("ssh/known_hosts", &(near.read("ssh/known_hosts") + &known));
        near.add_ssh_host(alias, port, options);
        Self { world, port, network }
    }

    /// Closes every connection, and each new one until `mend`.
    pub fn cut(&self) {
        self.network.is_down.store(true, SeqCst);
        for mut line in self.network.lines.lock().drain(..) {
            let _ = (line.near.shutdown(Shutdown::Both), line.far.shutdown(Shutdown::Both));
            line.sshd.wait().unwrap();
        }
    }

    /// How many connections have been made since the last `cut`.
    pub fn connections(&self) -> usize {
        self.network.lines.lock().len()
    }

    pub fn mend(&self) {
        self.network.is_down.store(false, SeqCst);
    }

    /// The connections that are open stay so, and carry nothing more.
    pub fn fall_silent(&self) {
        self.network.lines.lock().iter().for_each(|line| line.loses_all.store(true, SeqCst));
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("sshd log:\n{}", self.world.read("sshd.log"));
        }
        self.cut();
        self.network.is_gone.store(true, SeqCst);
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

impl Network {
    fn serve(&self, listener: &TcpListener, (config, log): &(PathBuf, PathBuf)) {
        for near in listener.incoming().flatten().take_while(|_| !self.is_gone.load(SeqCst)) {
            let mut lines = self.lines.lock();
            if self.is_down.load(SeqCst) {
                continue;
            }
            near.set_nodelay(true).unwrap();
            let (far, inside) = UnixStream::pair().unwrap();
            let mut command = Command::new("/usr/sbin/sshd");
            command.env_clear().arg("-i").arg("-f").arg(config).arg("-E").arg(log);
            command.stdin(OwnedFd::from(inside.try_clone().unwrap())).stdout(OwnedFd::from(inside));
            let sshd = command.stderr(Stdio::null()).spawn().unwrap();
            let loses_all = Arc::<AtomicBool>::default();
            let ends = || (near.try_clone().unwrap(), far.try_clone().unwrap(), loses_all.clone());
            let (from, to, loses) = ends();
            std::thread::spawn(move || {
                carry(from, &to, &loses).then(|| to.shutdown(Shutdown::Both))
            });
            let (to, from, loses) = ends();
            std::thread::spawn(move || {
                carry(from, &to, &loses).then(|| to.shutdown(Shutdown::Both))
            });
            lines.push(Line { near, far, loses_all, sshd });
        }
    }
}

/// Tells whether the end gets through too.
fn carry(mut from: impl Read, mut to: impl Write, loses_all: &AtomicBool) -> bool {
    let mut buffer = [0; 32 << 10];
    while let Ok(count @ 1..) = from.read(&mut buffer)
        && (loses_all.load(SeqCst) || to.write_all(&buffer[..count]).is_ok())
    {}
    !loses_all.load(SeqCst)
}

fn keygen(world: &World) -> Command {
    let mut command = world.program(which::which("ssh-keygen").unwrap());
    command.args(["-q", "-t", "ed25519", "-N", "", "-f"]);
    command
}

impl World {
    /// Makes it at first, with an `ssh` that reads this world's config: the real one goes by passwd.
    fn ssh_key(&self) -> PathBuf {
        let key = self.path("ssh/key");
        if !key.exists() {
            let (config, pids) = (self.write("ssh/config", ""), self.path("ssh/pids"));
            Outcome::of(keygen(self).arg(&key)).ok();
            let [ssh, config, pids] =
                [which::which("ssh").unwrap(), config, pids].map(|it| it.display().to_string());
            self.add_script("ssh", &format!("echo $$ >>{pids}\nexec {ssh} -F {config} \"$@\""));
        }
        key
    }

    /// The first value of an option wins, so `options` override the rest.
    pub fn add_ssh_host(&self, alias: &str, port: u16, options: &str) {
        let block = format!(
            "Host {alias}\n{options}\nHostName 127.0.0.1\nPort {port}\nIdentitiesOnly yes\n\
             IdentityFile {}\nUserKnownHostsFile {}\nGlobalKnownHostsFile /dev/null\n\
             KexAlgorithms curve25519-sha256\nUpdateHostKeys no\n",
            self.ssh_key().display(),
            self.path("ssh/known_hosts").display(),
        );
        self.write("ssh/config", &(self.read("ssh/config") + &block));
    }

    /// Waits until every `ssh` that was started here has gone.
    #[track_caller]
    pub fn await_no_ssh(&self) {
        let runs = |pid: &str| is_running(pid.parse().unwrap());
        wait_until("every ssh to end", || !self.read("ssh/pids").lines().any(runs));
    }
}
