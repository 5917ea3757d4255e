//! A web server on loopback, with the pages that a test puts on it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

pub struct Site {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// By path, the status with any further header, and the body.
    pages: BTreeMap<String, (String, Arc<[u8]>)>,
    asked: Vec<String>,
}

impl Site {
    pub fn serve() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let state = site.state.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                // A browser opens connections that it may never use.
                let state = state.clone();
                std::thread::spawn(move || {
                    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                    let head: String = lines.take_while(|line| !line.is_empty()).collect();
                    let Some(path) = head.split(' ').nth(1) else { return };
                    state.lock().unwrap().asked.push(path.into());
                    let page = state.lock().unwrap().pages.get(path).cloned();
                    let (status, body) = page.unwrap_or(("404 Not Found".into(), Arc::default()));
                    let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\n\r\n");
                    let _ =
                        stream.write_all(head.as_bytes()).and_then(|()| stream.write_all(&body));
                });
            }
        });
        site
    }

    pub fn put(&self, path: &str, status: &str, body: impl ToString) {
        let page = (status.into(), body.to_string().as_bytes().into());
        self.state.lock().unwrap().pages.insert(path.into(), page);
    }

    pub fn file(&self, path: &str, body: impl AsRef<[u8]>) {
        self.state
            .lock()
            .unwrap()
            .pages
            .insert(path.into(), ("200 OK".into(), body.as_ref().into()));
    }

    /// How many requests there have been for this path.
    pub fn asked(&self, path: &str) -> usize {
        self.state.lock().unwrap().asked.iter().filter(|asked| *asked == path).count()
    }
}
