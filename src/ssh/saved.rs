//! `hosts.toml`: a table for each host. An edit keeps comments and order.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use toml_edit::{DocumentMut, Table, value};

use super::Server;
use crate::home::{self, Home};
use crate::text;

pub struct Saved {
    path: PathBuf,
    document: DocumentMut,
    pub servers: Vec<Server>,
}

impl Saved {
    pub fn read(home: &Home) -> Result<Self> {
        let path = home.join("hosts.toml");
        let source = if path.exists() { text::read(&path)? } else { String::new() };
        Self::parse(&path, &source)
    }

    fn parse(path: &Path, source: &str) -> Result<Self> {
        let mut by_name: HashMap<String, Server> =
            toml_edit::de::from_str(source).map_err(|error| {
                let start = error.span().map_or(0, |span| span.start);
                let line = 1 + source.bytes().take(start).filter(|&byte| byte == b'\n').count();
                anyhow!(
                    "{}, line {line}: {}; a host is a [name] with target = \"user@host\" below it",
                    path.display(),
                    text::printable(error.message().trim())
                )
            })?;
        let document: DocumentMut = source.parse()?;
        let mut servers = Vec::new();
        for (name, mut server) in document.iter().filter_map(|(it, _)| by_name.remove_entry(it)) {
            if server.target.is_empty() {
                server.target.clone_from(&name);
            }
            server.name = name;
            server.check().with_context(|| path.display().to_string())?;
            servers.push(server);
        }
        Ok(Self { path: path.into(), document, servers })
    }

    pub fn find(&self, name: &str) -> Option<&Server> {
        self.servers.iter().find(|server| server.name == name)
    }

    pub fn edit(home: &Home, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        home.create()?;
        // The file itself is replaced, so it cannot hold the lock.
        let turn = File::open(home.path())?;
        turn.lock()?;
        let mut saved = Self::read(home)?;
        change(&mut saved)?;
        home::replace_file(&saved.path, saved.document.to_string().as_bytes())
    }

    pub fn add(&mut self, server: &Server) -> Result<()> {
        let Server { name, target, canopy, folder } = server;
        server.check()?;
        ensure!(
            self.find(name).is_none(),
            "there is a host `{name}` already; remove it first, or edit {}",
            self.path.display()
        );
        let mut table = Table::new();
        let fields =
            [("target", Some(target)), ("canopy", canopy.as_ref()), ("folder", folder.as_ref())];
        table.extend(fields.into_iter().filter_map(|(key, text)| Some((key, value(text?)))));
        self.document.insert(name, table.into());
        self.servers.push(server.clone());
        Ok(())
    }

    pub fn remove(&mut self, name: &str) -> Result<()> {
        self.servers.retain(|server| server.name != name);
        let removed = self.document.remove(name).map(drop);
        removed.with_context(|| format!("there is no host `{name}`; see `canopy host list`"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(source: &str) -> Result<Saved> {
        Saved::parse(Path::new("hosts.toml"), source)
    }

    #[test]
    fn an_edit_keeps_comments_and_order() -> Result<()> {
        let mut saved = parse("# mine\n[zoo] # an alias\n\n[old]\ntarget = 'x'\n")?;
        saved.remove("old")?;
        let folder = Some("my café".into());
        saved.add(&Server { folder, ..Server::unsaved("me@a.example") })?;
        let written = saved.document.to_string();
        assert!(written.starts_with("# mine\n[zoo] # an alias\n"), "{written}");
        assert_eq!(parse(&written)?.servers, saved.servers);
        assert_eq!(saved.servers[0], Server::unsaved("zoo"));
        Ok(())
    }

    #[test]
    fn a_fault_is_named() {
        for (source, said) in [
            ("[a]\ntraget = 'x'", "hosts.toml, line 2: unknown field `traget`"),
            ("[a]\n[a]", "hosts.toml, line 2: duplicate key"),
            ("[a]\ntarget = '-oProxyCommand=x'", "is not an SSH target"),
            ("[a]\ntarget = 'ssh a'", "is not an SSH target"),
            ("[a]\ncanopy = \"x\\ny\"", "is not a path"),
            ("['-a']", "cannot name a host"),
            ("[local]", "is this machine"),
        ] {
            let fault = parse(source).err().map(|fault| format!("{fault:#}")).unwrap_or_default();
            assert!(fault.contains(said), "{source}: {fault}");
        }
    }
}
