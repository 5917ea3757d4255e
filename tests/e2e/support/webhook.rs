//! A server on loopback that notes what is posted to it.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::eventually;

pub struct Webhook {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Clone)]
pub struct Post {
    pub head: String,
    pub body: String,
    pub at: Instant,
}

#[derive(Default)]
struct State {
    posts: Vec<Post>,
    statuses: VecDeque<Option<u16>>,
}

impl Webhook {
    pub fn serve() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/secret-topic", listener.local_addr().unwrap());
        let hook = Self { url, state: Arc::default() };
        let state = hook.state.clone();
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let mut reader = BufReader::new(&stream);
                let lines = reader.by_ref().lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
                let mut body = String::new();
                reader
                    .take(length.map_or(0, |it| it.parse().unwrap()))
                    .read_to_string(&mut body)
                    .unwrap();
                let mut state = state.lock().unwrap();
                state.posts.push(Post { head: head.join("\n"), body, at: Instant::now() });
                match state.statuses.pop_front().unwrap_or(Some(200)) {
                    Some(status) => {
                        drop(write!(stream, "HTTP/1.1 {status} So\r\nLocation: /\r\n\r\n"))
                    }
                    None => unanswered.push(stream),
                }
            }
        });
        hook
    }

    /// For the next posts, after which it says 200 again. With `None`, one gets no answer.
    pub fn answer_with(&self, statuses: &[Option<u16>]) {
        self.state.lock().unwrap().statuses.extend(statuses);
    }

    /// Waits for at least so many, and gives all.
    #[track_caller]
    pub fn posts(&self, count: usize) -> Vec<Post> {
        eventually(|| match self.state.lock().unwrap().posts.clone() {
            posts if posts.len() >= count => Ok(posts),
            posts => Err(format!("{count} posts in {posts:#?}")),
        })
    }

    #[track_caller]
    pub fn first_lines(&self, count: usize) -> Vec<String> {
        self.posts(count).iter().map(|post| post.body.lines().next().unwrap().into()).collect()
    }
}
