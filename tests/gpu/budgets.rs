//! What a step asks of the driver and of the kernels, as the stand-in counts it.

use super::rig::StandIn;
use crate::common::*;
use serde_json::Value;

/// A small core that refuels with exposure. Its bed is poured on the CPU.
const CORE: &str = r#"
format = 1
materials.graphite = { density = 1750, friction = 0.33 }
regions.fill = { shape = "cylinder", radius = 0.3, z = [0.1, 1.3] }
particles.fuel = { material = "graphite", radius = 0.03, count = 900, region = "fill" }
fuel = { pebbles_per_day = 125, exposure = 1.5 }
outlets.discharge = { region = { shape = "cylinder", radius = 0.15, z = [-0.2, -0.1] }, rate = 200, to = "top" }
inlets.top = { region = { shape = "cylinder", radius = 0.25, z = [0.9, 1.1] }, velocity = [0, 0, -1] }
[walls]
vessel = { material = "graphite", shape = "revolved", profile = [[0.15, -0.2], [0.15, 0], [0.3, 0.1], [0.3, 2]] }
floor = { material = "graphite", shape = "plane", point = [0, 0, -0.2], normal = [0, 0, 1] }
[[stages]]
duration = 0.7
without = ["discharge", "top"]
[[stages]]
duration = 100
"#;

/// What some steps have added, for the rank that has the most of each.
struct Counts {
    /// For each rank, before those steps and after them.
    runs: [Vec<Value>; 2],
    summaries: [Value; 2],
}

impl Counts {
    /// Of the steps from `first` to `end` after the case's checkpoint, or after its start. Opening and
    /// closing a run cost the same whatever its length, so two runs are made.
    fn of(case: &Case, [first, end]: [u32; 2], options: &[&str]) -> Self {
        let resumes = case.path(OUT).exists();
        let run = |steps: u32| {
            let (out, file) = (format!("out-{steps}"), case.path(format!("counts-{steps}")));
            let steps = steps.to_string();
            let mut arguments = vec!["run", SCENE, "--out", &out, "--max-steps", &steps];
            if resumes {
                let mut copy = std::process::Command::new("cp");
                assert!(
                    copy.arg("-R")
                        .args([OUT, &out].map(|it| case.path(it)))
                        .status()
                        .unwrap()
                        .success()
                );
                arguments.push("--resume");
            }
            let mut command = case
                .command(&[&arguments, options, &["--backend", "cuda", "--threads", "1"]].concat());
            StandIn::Plain.serve(&mut command).env("SCREE_STAND_IN_COUNTS", &file);
            Exit::from(command.output().unwrap()).expect(0);
            let read = |path| std::fs::read_to_string(path).unwrap();
            let mut ranks: Vec<Value> = read(file).lines().map(|it| it.parse().unwrap()).collect();
            ranks.sort_by_key(|counts| counts["rank"].as_u64());
            (ranks, read(case.path(out).join("summary.json")).parse().unwrap())
        };
        let [(before, first), (after, last)] = [first, end].map(run);
        Self { runs: [before, after], summaries: [first, last] }
    }

    fn get(&self, key: &str) -> f64 {
        let added = |(before, after): (&Value, &Value)| number(&after[key]) - number(&before[key]);
        self.runs[0].iter().zip(&self.runs[1]).map(added).fold(0.0, f64::max)
    }

    /// The same of a number in the summary, by its JSON pointer.
    fn summed(&self, pointer: &str) -> f64 {
        let [before, after] =
            self.summaries.each_ref().map(|it| number(it.pointer(pointer).unwrap()));
        after - before
    }
}

/// Forty steps of refuelling, once pebbles are landing on the bed.
fn refuelling(case: Case) -> Counts {
    let until = CORE.replace("duration = 100", "duration = 0.2");
    case.write(SCENE, until.clone());
    case.run(&["--backend", "cpu"]);
    case.write(SCENE, until + "[[stages]]\nduration = 100\n");
    let counts = Counts::of(&case, [5, 45], &[]);
    assert!(counts.summed("/removed") > 30.0 && counts.summed("/inserted") > 30.0);
    counts
}

#[test]
fn a_step_of_refuelling_keeps_its_budgets() {
    let counts = refuelling(Case::new(CORE));
    let each = |key| counts.get(key) / 40.0;
    let (launches, waits) = (each("launches"), each("blocking_calls") + each("event_waits"));
    // Fetching the bodies once would take 122 kB.
    let bytes = each("bytes_down") + each("bytes_up");
    println!("{launches} launches, {waits} waits and {bytes} bytes a step");
    assert!(launches <= 15.0 && waits <= 3.0 && bytes <= 20e3);
}

#[cfg(feature = "mpi")]
#[test]
fn a_sweep_on_two_ranks_has_one_exchange_and_one_wait() {
    let counts = refuelling(Case::new(CORE).on_ranks(2));
    let sweeps = counts.summed("/timing/sweeps");
    assert!(sweeps > 200.0);
    assert_eq!([counts.get("event_waits"), counts.summed("/traffic/0/sweep_swaps")], [sweeps; 2]);
    println!("{} other waits a step", counts.get("blocking_calls") / 40.0);
    assert!(counts.get("blocking_calls") <= 10.0 * 40.0);
}

/// A block of 1,000 small spheres that touch, at rest, and one of this radius far from it.
fn block_and_boulder(radius: f64) -> Case {
    let place =
        |index: u32| [index % 10, index / 10 % 10, index / 100].map(|it| 0.02 * f64::from(it));
    Case::new(&format!(
        "format = 1\ngravity = [0, 0, 0]\nmaterials.m = {{ density = 1750, friction = 0.3 }}\n\
         particles.small = {{ material = 'm', radius = 0.01, positions = {:?} }}\n\
         particles.large = {{ material = 'm', radius = {radius}, positions = [[-0.5, 0, 0]] }}\n\
         [[stages]]\nduration = 100",
        (0..1000).map(place).collect::<Vec<_>>()
    ))
}

/// With one grid, each small sphere would try all the others at a ratio of 16.
#[test]
fn a_large_sphere_adds_little_to_the_search_for_small_ones() {
    // So small a skin is outrun in every step.
    let flying = format!("particles.small.velocities={:?}", vec![[0.0, 0.0, 5.0]; 1000]);
    let options = ["--set", &flying, "--set", "solver.substeps=1"];
    let [even, wide] =
        [0.01, 0.16].map(|radius| Counts::of(&block_and_boulder(radius), [2, 5], &options));
    println!("{} against {} accesses", wide.get("accesses"), even.get("accesses"));
    assert!(wide.get("accesses") < 2.0 * even.get("accesses"));
}

/// Colouring its pairs afresh would take two grid barriers for each of over twenty rounds.
#[test]
fn a_bed_at_rest_keeps_its_pairs_and_their_colours() {
    let options = ["--set", "solver.substeps=1"];
    let counts = Counts::of(&block_and_boulder(0.01), [2, 3], &options);
    // The search has about twenty-five, and the warm start and the sweep one for each colour.
    println!("{} grid barriers, {} accesses", counts.get("grid_barriers"), counts.get("accesses"));
    assert!(counts.get("grid_barriers") < 60.0);
}
