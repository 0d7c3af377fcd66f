//! `scree init`. A starter is a `NAME.toml` in one of [`SHELVES`], with whatever it needs in a
//! folder `NAME` beside it.

use super::text::{aligned, shown};
use scree_core::{Error, Result};
use std::fs;
use std::path::Path;

/// Every file under `configs/`, by its path there.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/configs.rs"));

/// The folders under `configs/` that hold starters.
const SHELVES: [&str; 4] = ["", "mechanisms/", "plates/", "soil/"];

/// The files of a shelf, by their paths from it.
fn files_on(shelf: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    FILES.iter().filter_map(move |&(path, content)| Some((path.strip_prefix(shelf)?, content)))
}

/// Each one's shelf, name and scene.
fn starters() -> impl Iterator<Item = (&'static str, &'static str, &'static [u8])> {
    SHELVES.into_iter().flat_map(|shelf| {
        let scenes = files_on(shelf).filter(|(path, _)| !path.contains('/'));
        scenes.filter_map(move |(path, text)| Some((shelf, path.strip_suffix(".toml")?, text)))
    })
}

/// Each starter with the comment on its first line.
pub fn list() -> String {
    let describe = |(_, name, content)| {
        let text = String::from_utf8_lossy(content);
        (name, text.lines().next().unwrap_or("").trim_start_matches(['#', ' ']).to_owned())
    };
    aligned(&starters().map(describe).collect::<Vec<_>>())
}

pub fn write(name: &str, dir: &Path) -> Result<String> {
    let name = name.strip_suffix(".toml").unwrap_or(name);
    let Some((shelf, ..)) = starters().find(|(_, starter, _)| *starter == name) else {
        let names = starters().map(|(_, name, _)| name).collect::<Vec<_>>().join(", ");
        let name = shown(name);
        return Err(Error::BadInput(format!("there is no starter `{name}`; choose from {names}")));
    };
    let scene = format!("{name}.toml");
    let belongs = |path: &str| path == scene || Path::new(path).starts_with(name);
    let files: Vec<_> = files_on(shelf)
        .filter(|(path, _)| belongs(path))
        .map(|(path, content)| (dir.join(path), content))
        .collect();
    for (path, content) in &files {
        if path.exists() && !fs::read(path).is_ok_and(|present| present == *content) {
            return Err(Error::BadInput(format!(
                "{} exists and differs from the starter; move it, or name another folder",
                path.display()
            )));
        }
    }
    for (path, content) in files.iter().filter(|(path, _)| !path.exists()) {
        fs::create_dir_all(path.parent().unwrap_or(dir))
            .and_then(|()| fs::write(path, content))
            .map_err(|error| Error::Failed(format!("cannot write {}: {error}", path.display())))?;
    }
    let scene = dir.join(&scene).display().to_string();
    Ok(format!("wrote {scene}\nnext: scree run {} --out runs/{name}\n", shell_word(&scene)))
}

/// `text` as a shell would take it for one argument.
fn shell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c)) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
