//! What moves between the records of grains and the lanes of a batch.

/// Contacts in a batch, and grains in a cluster.
pub(crate) const LANES: usize = 16;

pub(crate) type Lanes<T> = [T; LANES];

/// The holders and the partners of a batch, each as four times its record's index, which an
/// address can scale to either size of record for free.
pub(crate) type Ends = [Lanes<u32>; 2];

pub(crate) const END_SCALE: usize = 4;

/// A batch's partners as its holders see them. A wall has all zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub(crate) struct Relative<T> {
    /// The partner's less the holder's.
    pub velocity: [Lanes<T>; 3],
    /// Likewise.
    pub shift: [Lanes<T>; 3],
    /// The sum of the two surface spins.
    pub spin: [Lanes<T>; 3],
    /// The sum of the two inverse masses.
    pub mobility: Lanes<T>,
}

/// Changes of impulse. Times an inverse mass, they change a record.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct Kick<T> {
    /// For the partner's velocity; the holder's takes the opposite.
    pub linear: [Lanes<T>; 3],
    /// For both surface spins.
    pub angular: [Lanes<T>; 3],
}

/// Of a change in a contact's relative velocity, what each grain of equal mass takes.
pub(crate) const fn even_share(wall: bool) -> f64 {
    if wall { 1.0 } else { 0.5 }
}
