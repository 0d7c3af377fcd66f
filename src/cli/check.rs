//! `scree check`.

use super::text::{aligned, shown};
use scree_core::mechanism::Mechanism;
use scree_core::model::{Kind, Stage, Until};
use scree_simulation::run::{Preview, size_in_words};
use std::path::Path;

pub fn describe(path: &Path, preview: &Preview) -> String {
    let Preview { scene, bodies, plan, input_overlap, memory, grid: [x, y, z] } = preview;
    let model = &scene.model;
    let kinds = model.kinds.iter().map(|kind| format!("{} {}", kind.count(), shown(&kind.name)));
    let kinds = kinds.collect::<Vec<_>>().join(", ");
    let mut rows = vec![
        (
            "bodies",
            if kinds.is_empty() { bodies.to_string() } else { format!("{bodies} ({kinds})") },
        ),
        ("walls", model.walls.len().to_string()),
        ("inlets", model.inlets.len().to_string()),
        ("outlets", model.outlets.len().to_string()),
    ];
    rows.extend(model.kinds.iter().filter_map(|kind| Some(("grains", describe_grains(kind)?))));
    let Mechanism { parts, joints, motors, .. } = &model.mechanism;
    let counts = [("parts", parts.len()), ("joints", joints.len()), ("motors", motors.len())];
    rows.extend(
        counts.iter().filter(|_| !parts.is_empty()).map(|(key, count)| (*key, count.to_string())),
    );
    rows.extend(model.plates.iter().map(|it| {
        let ([x, y], mass) = (it.plate.mesh.elements, it.plate.mass());
        ("plate", format!("{}: {x} x {y} elements, {mass:.3e} kg", shown(&it.name)))
    }));
    rows.extend(model.stages.iter().map(|stage| ("stage", describe_stage(stage))));
    rows.extend([
        ("step", format!("{:.3e} s in {} substeps, at the start", plan.step, plan.substeps)),
        ("max overlap", format!("{} of a diameter", model.solver.max_overlap)),
        ("input overlap", format!("{input_overlap:.2e} of a diameter")),
        ("ranks", format!("{x} x {y} x {z}")),
        ("memory", format!("about {} for these bodies", size_in_words(memory.bytes))),
    ]);
    format!("{} is valid\n{}", path.display(), aligned(&rows))
}

/// For a kind that is not of equal spheres.
fn describe_grains(kind: &Kind) -> Option<String> {
    let largest = kind.radius.filter(|_| kind.shape.is_some() || kind.sizes.is_some())?;
    let diameter = |radius: f64| (6.0 / std::f64::consts::PI * kind.volume(radius)).cbrt();
    let least = kind.sizes.as_ref().map(|sizes| format!("{:.3e} to ", diameter(sizes.smallest())));
    Some(format!(
        "{}: {}{:.3e} m in diameter by volume, {:.3e} kg on average",
        shown(&kind.name),
        least.unwrap_or_default(),
        diameter(largest),
        kind.density * kind.mean_volume()
    ))
}

fn describe_stage(stage: &Stage) -> String {
    let condition = stage.until.map(|until| match until {
        Until::Settled { .. } => "until settled".into(),
        Until::Packed { fraction } => format!("until packed to {fraction}"),
        Until::Removed { count } => format!("until {count} have left"),
        Until::Day { day } => format!("until day {day}"),
        Until::Days { days } => format!("until {days} days have passed"),
    });
    let ends =
        stage.duration.map(|seconds| format!("for {seconds} s")).into_iter().chain(condition);
    format!("{}, {}", shown(&stage.name), ends.collect::<Vec<_>>().join(" or "))
}
