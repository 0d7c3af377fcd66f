//! Steps a close-packed block of spheres on the first GPU, and prints the memory that it takes
//! and the rate of its sweeps against that of a plain copy. `scripts/gpu-check.sh` runs it.
//!
//! Usage: `lattice SPHERES [SUBSTEPS]`

use scree_core::backend::{Environment, Search, SubstepLaw};
use scree_core::halo::NoNeighbours;
use scree_core::{Grain, Vec3};
use scree_formats::scene::Scene;
use scree_gpu::Gpu;
use std::time::Instant;

const RADIUS: f64 = 0.03;

/// The least that a sweep moves in single precision, as `docs/gpu.md` counts it.
const BYTES_PER_CONTACT: f64 = 56.0;
const BYTES_PER_BODY: f64 = 164.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut numbers = std::env::args().skip(1).map(|word| word.parse::<u32>());
    let spheres = numbers.next().ok_or("usage: lattice SPHERES [SUBSTEPS]")??;
    let substeps = numbers.next().unwrap_or(Ok(200))?;

    let gpu = &Gpu::all()?[0];
    let copy_rate = scree_gpu::copy_rate(gpu, if gpu.is_stand_in() { 1 << 20 } else { 1 << 30 })?;
    let scene = tempfile::NamedTempFile::new()?;
    std::fs::write(
        &scene,
        format!(
            "format = 1\nmaterials.m = {{ density = 1750, friction = 0.3 }}\n\
             particles.p = {{ material = 'm', radius = {RADIUS}, positions = [[0, 0, 0]] }}\n\
             [[stages]]\nduration = 1"
        ),
    )?;
    let model = Scene::load(scene.path(), &[])?.model;
    let mut backend = scree_gpu::backend(model.clone(), gpu)?;
    let free = gpu.free_memory()?;
    backend.storage_mut().load(model.columns.snapshot_of(&block(spheres)))?;

    let search = Search { horizon: 0.0, margin: 1e-3, longest: RADIUS, again: false, knock: 0.75 };
    let law = SubstepLaw {
        substep: 1e-4,
        keep: 0.994,
        recovery: 0.005,
        slop: 0.0,
        fastest_push: 0.5,
        slowest_bounce: 0.02,
        ..SubstepLaw::default()
    };
    let halo = &mut NoNeighbours;
    let environment = Environment::of(&model);
    backend.find_contacts(&environment, &search, halo)?;
    let start = Instant::now();
    let found = backend.find_contacts(&environment, &search, halo)?;
    let (contacts, search_seconds) =
        (found.survey().contacts as f64, start.elapsed().as_secs_f64());
    let mut step = found.begin(&law, None);
    step.sweep(1, 1, halo);
    step.measure(halo)?;
    let start = Instant::now();
    step.sweep(substeps, 1, halo);
    step.measure(halo)?;
    let sweep_seconds = start.elapsed().as_secs_f64() / f64::from(substeps);
    if !step.commit(halo)?.motion.kinetic_energy().is_finite() {
        return Err("the state is not finite".into());
    }

    let bytes = BYTES_PER_CONTACT * contacts + BYTES_PER_BODY * f64::from(spheres);
    println!("gpu {}", gpu.name);
    println!("contacts {contacts}");
    println!(
        "bytes_per_body {}",
        free.saturating_sub(gpu.free_memory()?) / u64::from(spheres.max(1))
    );
    println!("search_microseconds {:.0}", 1e6 * search_seconds);
    println!("sweep_microseconds {:.1}", 1e6 * sweep_seconds);
    println!("copy_gigabytes_per_second {:.0}", copy_rate / 1e9);
    println!("sweep_share_of_copy {:.3}", bytes / sweep_seconds / copy_rate);
    Ok(())
}

/// Face-centred cubic and slightly squeezed, so that each has twelve contacts that carry a force.
fn block(spheres: u32) -> Vec<Grain> {
    let side = (f64::from(spheres) / 4.0).cbrt().ceil() as u32;
    let sphere = |index: u32| {
        let (cell, [x, y, z]) =
            (index / 4, [[0, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]][index as usize % 4]);
        let halves = [cell % side * 2 + x, cell / side % side * 2 + y, cell / side / side * 2 + z];
        let position = Vec3::from(halves.map(f64::from)) * (0.999 * RADIUS * 2f64.sqrt());
        Grain::sphere(index.into(), 0, position, RADIUS, 1750.0)
    };
    (0..spheres).map(sphere).collect()
}
