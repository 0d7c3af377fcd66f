//! Which keys may change once a run has begun.

/// For messages.
pub(super) const OPERATION: &str = "gravity, [coolant], a `friction`, a `surface_velocity`, \
    `fuel.exposure`, `fuel.pebbles_per_day`, and the rates, mixes and routes of inlets and outlets";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Nothing may change it.
    Fixed,
    /// The solver, the output, plots, a file of burnups, and stages that have not begun.
    Setting,
    /// A part of [`scree_core::model::Operation`], which a stage may change too.
    Operation,
    /// The signal of a motor, a load, a brake, a clutch or a gearbox.
    Signal,
}

/// That of the value under a path of keys.
pub(super) fn role(keys: &[impl AsRef<str>]) -> Role {
    match keys.iter().map(AsRef::as_ref).collect::<Vec<_>>()[..] {
        // All frames have the same arrays.
        ["output", "stress"] => Role::Fixed,
        ["solver" | "output" | "plots" | "stages", ..] | ["fuel", "burnup", ..] => Role::Setting,
        ["gravity" | "coolant", ..]
        | ["materials" | "material_pairs", _, "friction", ..]
        | ["fuel", "exposure" | "pebbles_per_day", ..]
        | ["walls", _, "surface_velocity", ..]
        | ["inlets", _, "rate" | "velocity" | "mix" | "count", ..]
        | ["inlets", _, "mass_rate" | "mix_by" | "mass", ..]
        | ["outlets", _, "rate" | "to" | "wait" | "routes" | "measurement_error", ..] => {
            Role::Operation
        }
        ["motors", _, "position" | "speed" | "force" | "throttle" | "interpolation", ..]
        | ["joints" | "shafts", _, "brake" | "torque" | "gear", ..]
        | ["loads", _, "force" | "torque" | "pressure", ..] => Role::Signal,
        _ => Role::Fixed,
    }
}

/// Whether a change under one path of keys may touch the value under the other.
pub(super) fn overlap(one: &[String], other: &[String]) -> bool {
    // A stage goes by its name or by its index.
    one.iter().zip(other).all(|(a, b)| a == b) || one[0] == "stages" && other[0] == "stages"
}
