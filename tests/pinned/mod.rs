//! The exact final state of six small scenes, on the CPU and on the stand-in for a GPU.
//!
//! Moving or renaming code leaves these hashes as they are. A change of numerics renews them, with
//! `SCREE_RENEW_HASHES=1`, in a commit of its own that says why. They hold for x86-64 with glibc.

use crate::common::{Case, Exit};
use crate::gpu::StandIn;
use std::fs;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pinned");

fn check(name: &str, ranks: usize) {
    let case = Case::new(&fs::read_to_string(format!("{FOLDER}/{name}.toml")).unwrap());
    let case = if ranks > 1 { case.on_ranks(ranks) } else { case };
    let line = |backend: &str| {
        let mut run = case.run_command(&["--force", "--backend", backend]);
        Exit::from(StandIn::Plain.serve(&mut run).output().unwrap()).expect(0);
        let summary = case.summary();
        let [backend, hash] = ["backend", "state_hash"].map(|key| summary[key].as_str().unwrap());
        format!("{backend} {hash} after {} steps\n", summary["steps"])
    };
    let (found, path) = (line("cpu") + &line("cuda"), format!("{FOLDER}/{name}.hash"));
    if std::env::var_os("SCREE_RENEW_HASHES").is_some() {
        fs::write(&path, &found).unwrap();
    }
    assert_eq!(found, fs::read_to_string(path).unwrap());
}

#[test]
fn spheres() {
    check("spheres", 1);
}

#[test]
fn shapes() {
    check("shapes", 1);
}

#[test]
fn laws() {
    check("laws", 1);
}

#[test]
fn mechanism() {
    check("mechanism", 1);
}

#[test]
fn refuelling() {
    check("refuelling", 1);
}

#[cfg(feature = "mpi")]
#[test]
fn two_ranks() {
    check("two-ranks", 2);
}
