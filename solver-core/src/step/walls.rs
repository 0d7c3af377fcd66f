//! Which walls are on, and where their movements have them.

use super::coupled::Limits;
use crate::backend::{Environment, WallLoad};
use crate::mechanism::Clock;
use crate::model::{Movement, Pose, Trajectory, Wall};
use crate::{Error, Model, Result};

/// A wall turns by at most this many times the target overlap in a step, in radians. Contacts keep
/// their normals through a step, so a body that slides along it is off by the turn times its travel.
const TURN: f64 = 2.0;

pub(super) struct Walls {
    /// For each movement.
    pub clocks: Vec<Clock>,
    /// As of the last search.
    pub environment: Environment,
}

impl Walls {
    /// Says which movements go on.
    pub fn switch(&mut self, on: &[bool]) {
        self.clocks.iter_mut().zip(on).for_each(|((_, runs), &on)| *runs = on);
    }

    /// A step of at most `longest` in which no wall shifts by more than `travel`.
    pub fn limits(
        &self,
        movements: &[Movement],
        longest: f64,
        [travel, target]: [f64; 2],
    ) -> Limits {
        let running = movements.iter().zip(&self.clocks).filter(|(_, (_, runs))| *runs);
        let each =
            running.map(|(it, &(time, _))| it.limits(time, longest, [travel, TURN * target]));
        let (longest, to_corner) =
            each.fold((longest, f64::INFINITY), |all, one| (all.0.min(one.0), all.1.min(one.1)));
        Limits { longest, to_corner }
    }

    /// Works out the trajectories of the next `seconds`, and refuses a formula that has no value in them.
    pub fn look_ahead(&mut self, movements: &[Movement], seconds: f64) -> Result<()> {
        let trajectories = &mut self.environment.trajectories;
        for ((movement, &(time, runs)), trajectory) in
            movements.iter().zip(&self.clocks).zip(trajectories)
        {
            let times =
                [0.0, 0.5, 1.0].map(|share| time + if runs { share * seconds } else { 0.0 });
            if !movement
                .signals
                .iter()
                .all(|(it, ..)| times.iter().all(|&at| it.at(at).is_finite()))
            {
                let name = &movement.name;
                return Err(Error::BadInput(format!(
                    "a formula of motion `{name}` has no finite value near t = {time:.6}"
                )));
            }
            *trajectory = movement.trajectory(time, if runs { seconds } else { 0.0 });
        }
        Ok(())
    }

    /// As of the last search, rad/s.
    pub fn fastest_spin(&self) -> f64 {
        self.environment.trajectories.iter().map(|it| it.angular[0].norm()).fold(0.0, f64::max)
    }

    /// What the walls have done on the bodies in the `seconds` since that search, under these mean loads, J.
    pub fn work(&self, walls: &[Wall], loads: &[WallLoad], seconds: f64) -> f64 {
        let power = |(wall, load): (&Wall, &WallLoad)| {
            let Trajectory { pivot, linear, angular, .. } =
                self.environment.trajectories[wall.movement?];
            let [velocity, spin] =
                [linear, angular].map(|[rate, gain]| rate + gain * (0.5 * seconds));
            Some(load.force.dot(&velocity) + (load.torque - pivot.cross(&load.force)).dot(&spin))
        };
        walls.iter().zip(loads).filter_map(power).fold(0.0, |work, power| work - power * seconds)
    }

    pub fn tick(&mut self, seconds: f64) {
        self.clocks.iter_mut().filter(|(_, runs)| *runs).for_each(|(time, _)| *time += seconds);
    }
}

/// At the start of a run.
pub(crate) fn first_clocks(model: &Model) -> Vec<Clock> {
    let runs = |movement: usize| model.stages.first().is_none_or(|it| it.movements[movement]);
    (0..model.movements.len()).map(|movement| (0.0, runs(movement))).collect()
}

pub(super) fn poses(movements: &[Movement], clocks: &[Clock]) -> Vec<Pose> {
    movements.iter().zip(clocks).map(|(movement, &(time, _))| movement.pose(time)).collect()
}
