//! Brings the parts together before a run.

use super::build::finite;
use super::flight::turned;
use super::joint::halves;
use super::prediction::slack;
use super::{Clock, Control, Machine, State};
use crate::pass::{Partner, Search};
use crate::{Model, Result};

/// In radians, or in units of an island's size.
const TOGETHER: f64 = 1e-12;

const MOST_ITERATIONS: usize = 500;

/// This many of them, at the end, close only the tree.
const LETTING_GO: usize = 20;

/// The most that one iteration turns a part, rad.
const STRIDE: f64 = 0.2;

/// The deepest overlap that parts may begin with, over the lesser thickness.
const DEEPEST_OVERLAP: f64 = 0.2;

/// Moves the free parts as little as it takes to close the joints and to bring the first stage's
/// motors to their positions, and gives them the velocities that those allow. The model must
/// have everything else.
pub fn assemble(model: &mut Model) -> Result<()> {
    let mut state = State::new(model);
    let clocks: Vec<Clock> = state.running.iter().map(|&runs| (0.0, runs)).collect();
    for motor in model.mechanism.motors.iter().filter(|motor| motor.control == Control::Position) {
        finite([motor.signal.at(0.0)], (&motor.origin, &motor.name), 0.0)?;
    }
    // What is away at first is put together too, so that it can come on.
    let (first, mut on) = (state.on.clone(), model.mechanism.all_on());
    let present =
        model.mechanism.completed(super::Switches { parts: first.parts.clone(), ..on.clone() });
    for (joint, is_on) in on.joints.iter_mut().enumerate() {
        *is_on = first.joints[joint] || !present.joints[joint];
    }
    on.motors = first.motors.clone();
    state.on = model.mechanism.completed(on);
    close_joints(model, &mut state, &clocks)?;

    state.on = first;
    for (motor, own) in model.mechanism.motors.iter().zip(&mut state.motors) {
        if motor.control == Control::Speed {
            own.origin = state.joints[motor.joint].coordinate;
        }
    }
    let machine = Machine::new(model, &state);
    machine.take_up_speeds(model, &mut state, &clocks);
    refuse_overlaps(model, &machine, &state, &clocks)?;
    for (part, start) in
        model.mechanism.parts.iter_mut().zip(&state.parts).filter(|it| it.0.is_free())
    {
        part.start = *start;
    }
    model
        .mechanism
        .joints
        .iter_mut()
        .zip(&state.joints)
        .for_each(|(it, own)| it.start = own.coordinate);
    Ok(())
}

/// Newton's method, in the metric of the mass.
fn close_joints(model: &Model, state: &mut State, clocks: &[Clock]) -> Result<()> {
    let (mechanism, machine) = (&model.mechanism, Machine::new(model, state));
    // Far from the origin, or along a long chain, rounding leaves more.
    let together = machine.layout.islands.iter().fold(TOGETHER, |most, island| {
        let places = island.nodes.iter().map(|node| state.parts[node.part].position.amax());
        most.max(8.0 * f64::EPSILON * places.fold(0.0, f64::max) / island.size)
    });
    for iteration in 0.. {
        let now = machine.now(model, state, clocks);
        let (ends, sample) = (now.ends(&state.parts), now.start());
        let (screws, mut parts) = (now.screws(&state.parts, &ends), state.parts.clone());
        let last = iteration == MOST_ITERATIONS;
        let fault =
            now.fault(&sample, if last { slack(model) } else { together.min(slack(model)) });
        if fault.is_some() {
            // Loops that will not close are let go, so that the blame falls on the joints left open.
            let hopeless = iteration > MOST_ITERATIONS - LETTING_GO;
            let blur = if hopeless { f64::INFINITY } else { slack(model) };
            let errors = |equation| [-sample.error(mechanism, equation), 0.0];
            let (reductions, _) =
                now.configuration(&state.parts, &screws).reduce_all(|_| blur, errors);
            for set in machine.layout.sets() {
                let nodes = machine.layout.islands[set.clone()].iter().flat_map(|it| &it.nodes);
                let moves = reductions[set].iter().flat_map(|it| it.forced()).map(halves);
                let share = moves
                    .clone()
                    .fold(1.0, |least: f64, [_, turn]| least.min(STRIDE / turn.norm()));
                for (node, [shift, turn]) in nodes.zip(moves) {
                    parts[node.part].position += shift * share;
                    parts[node.part].orientation =
                        turned(&parts[node.part].orientation, &(turn * share));
                }
            }
        }
        state
            .joints
            .iter_mut()
            .zip(&sample.poses)
            .for_each(|(own, it)| own.coordinate = it.coordinate);
        match fault {
            None => break,
            Some(fault) if last => return Err(fault.error(mechanism, "")),
            Some(_) => state.parts = parts,
        }
    }
    Ok(())
}

fn refuse_overlaps(
    model: &Model,
    machine: &Machine,
    state: &State,
    clocks: &[Clock],
) -> Result<()> {
    let search = Search { horizon: 0.0, margin: 0.0, longest: 0.0, again: false, knock: 0.0 };
    let contacts = machine.now(model, state, clocks).search(&search, &[]).contacts;
    let Some(contact) =
        contacts.iter().find(|contact| -contact.point.gap > DEEPEST_OVERLAP * contact.diameter)
    else {
        return Ok(());
    };
    let part = &model.mechanism.parts[contact.holder];
    let other = match contact.partner {
        Partner::Part(other) => format!("body `{}`", model.mechanism.parts[other].name),
        Partner::Wall(wall) => format!("wall `{}`", model.walls[wall].name),
        Partner::Grain(id) => format!("particle {id}"),
    };
    Err(part.origin.error(format!(
        "body `{}` starts {:.3e} m deep in {other}; move it, or let them pass through each other \
         with `groups` and `ignores`",
        part.name, -contact.point.gap
    )))
}
