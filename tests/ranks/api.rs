//! A program that drives a simulation under `mpirun`.

use super::{WORKER, workers};
use crate::api::{AFLOAT, SHORT, write_save_and_resume};
use crate::common::*;
use scree::{Backend, Run, Span, World};

#[test]
fn a_program_on_two_ranks_has_the_commands_hash_and_reads_and_writes_by_id() {
    if std::env::var_os(WORKER).is_some() {
        let world = World::join().unwrap();
        let start = |run: Run| run.backend(Backend::Cpu).start_on(&world).unwrap();
        let mut simulation = start(Run::in_memory(SCENE).set(SHORT));
        simulation.advance_by(Span::AllStages).unwrap();
        println!("{} has {}", world.rank(), simulation.state_hash().unwrap());
        return write_save_and_resume(|| start(Run::new("afloat.toml", "afloat").resume()));
    }
    let case = Case::new(REFUELLING).on_ranks(2);
    case.write("afloat.toml", AFLOAT);
    let summary = case.run(&["--set", SHORT, "--backend", "cpu"]);
    let mut command = workers(2, std::thread::current().name().unwrap());
    let exit = Exit::from(command.current_dir(case.path("")).output().unwrap()).expect(0);
    for rank in 0..2 {
        let line = format!("{rank} has {}", summary["state_hash"].as_str().unwrap());
        assert!(exit.stdout.contains(&line), "{}", exit.stdout);
    }
}
