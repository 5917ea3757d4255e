//! Starting a headless process without copying the keeper's memory, which halves what that costs.
//! The standard library has no way to ask `posix_spawn` for a new session.

use std::ffi::{CString, OsStr, c_char, c_int, c_short};
use std::fs::File;
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::{io, ptr};

use rustix::process::Pid;

use super::{Launch, family};

/// `streams` are its input, output and error. `signals` get their default action.
pub fn start(launch: &Launch, streams: [File; 3], signals: &[c_int]) -> io::Result<Pid> {
    let text = |text: &OsStr| CString::new(text.as_bytes());
    let (program, cwd) = (text(launch.program.as_ref())?, text(launch.cwd.as_ref())?);
    let args = launch.args.iter().map(|arg| text(arg.as_ref()));
    let args: Vec<_> = [Ok(program.clone())].into_iter().chain(args).collect::<Result<_, _>>()?;
    let env = launch.env.iter().map(|(name, value)| (name.as_str(), value));
    let env = env.filter(|(name, _)| *name != family::MARK).chain([(family::MARK, &launch.key)]);
    let env = env.map(|(name, value)| CString::new(format!("{name}={value}")));
    let env: Vec<_> = env.collect::<Result<_, _>>()?;
    let (mut actions, mut attributes) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    let (actions, attributes) = (actions.as_mut_ptr(), attributes.as_mut_ptr());
    let (mut defaults, mut pid) = (MaybeUninit::uninit(), 0);
    let flags = libc::POSIX_SPAWN_SETSID as c_short | libc::POSIX_SPAWN_SETSIGDEF as c_short;
    // SAFETY: each object is initialised before use and destroyed once, and every pointer is to a
    // value that outlives the call.
    let codes = unsafe {
        libc::posix_spawn_file_actions_init(actions);
        libc::posix_spawnattr_init(attributes);
        libc::sigemptyset(defaults.as_mut_ptr());
        signals.iter().for_each(|&signal| _ = libc::sigaddset(defaults.as_mut_ptr(), signal));
        libc::posix_spawnattr_setsigdefault(attributes, defaults.as_ptr());
        libc::posix_spawnattr_setflags(attributes, flags);
        let mut codes = vec![libc::posix_spawn_file_actions_addchdir_np(actions, cwd.as_ptr())];
        for (number, stream) in (0..).zip(&streams) {
            codes.push(libc::posix_spawn_file_actions_adddup2(actions, stream.as_raw_fd(), number));
        }
        if codes.iter().all(|&code| code == 0) {
            let (args, env) = (pointers(&args), pointers(&env));
            let (program, args, env) = (program.as_ptr(), args.as_ptr(), env.as_ptr());
            codes.push(libc::posix_spawn(&mut pid, program, actions, attributes, args, env));
        }
        libc::posix_spawnattr_destroy(attributes);
        libc::posix_spawn_file_actions_destroy(actions);
        codes
    };
    let code = codes.into_iter().find(|&code| code != 0).unwrap_or(0);
    Pid::from_raw(pid).filter(|_| code == 0).ok_or_else(|| io::Error::from_raw_os_error(code))
}

fn pointers(texts: &[CString]) -> Vec<*mut c_char> {
    texts.iter().map(|text| text.as_ptr().cast_mut()).chain([ptr::null_mut()]).collect()
}
