//! The planes that cut space into one box for each rank.

use scree_core::Vec3;
use scree_core::geometry::Aabb;
use scree_core::model::Domain;
use serde::{Deserialize, Serialize};

/// A Cartesian grid of boxes. Ranks count along z first, then y, then x.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Partition {
    /// On each axis, the rising positions of the planes between boxes.
    pub cuts: [Vec<f64>; 3],
}

impl Partition {
    pub fn grid(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.cuts[axis].len() + 1)
    }

    pub fn ranks(&self) -> usize {
        self.grid().iter().product()
    }

    /// The least distance between two cuts, m.
    pub fn narrowest(&self) -> f64 {
        self.cuts
            .iter()
            .flat_map(|cuts| cuts.windows(2))
            .map(|two| two[1] - two[0])
            .fold(f64::INFINITY, f64::min)
    }

    pub fn rank_at(&self, [x, y, z]: [usize; 3]) -> usize {
        let [_, along_y, along_z] = self.grid();
        (x * along_y + y) * along_z + z
    }

    pub fn place_of(&self, rank: usize) -> [usize; 3] {
        let [_, along_y, along_z] = self.grid();
        [rank / along_z / along_y, rank / along_z % along_y, rank % along_z]
    }

    /// The rank whose box holds a position that has been wrapped into the domain.
    pub fn owner(&self, position: &Vec3) -> usize {
        self.rank_at([0, 1, 2].map(|a| self.cuts[a].partition_point(|&cut| cut <= position[a])))
    }

    /// A rank's half-open box, endless where it has no neighbour.
    pub fn home(&self, domain: &Domain, rank: usize) -> Aabb {
        let mut home = Aabb::EVERYWHERE;
        for (axis, place) in self.place_of(rank).into_iter().enumerate() {
            if domain.periodic[axis] {
                home.min[axis] = domain.bounds.min[axis];
                home.max[axis] = domain.bounds.max[axis];
            }
            if place > 0 {
                home.min[axis] = self.cuts[axis][place - 1];
            }
            if let Some(&cut) = self.cuts[axis].get(place) {
                home.max[axis] = cut;
            }
        }
        home
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_on_a_cut_belongs_to_the_box_above_it() {
        let partition = Partition { cuts: [vec![0.5], vec![], vec![0.25, 0.75]] };
        let bounds = Aabb { min: Vec3::zeros(), max: Vec3::repeat(1.0) };
        let domain = Domain { bounds, periodic: [true; 3] };
        assert_eq!(partition.ranks(), 6);
        for rank in 0..6 {
            assert_eq!(partition.rank_at(partition.place_of(rank)), rank);
            assert_eq!(partition.owner(&partition.home(&domain, rank).min), rank);
        }
    }
}
