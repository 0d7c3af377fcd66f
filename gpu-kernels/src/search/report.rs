//! The contacts that were found, as they stand.

use super::Found;
use crate::device::{Array, Device};
use crate::store::Store;
use bytemuck::{Pod, Zeroable};
use scree_core::Vec3;
use scree_core::backend::{Contact, Partner};
use scree_core::state::{ID_LIMIT, Other, PartnerKey};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ContactReport {
    body: u64,
    /// A [`PartnerKey`], but for a wall [`ID_LIMIT`] plus its index.
    partner: u64,
    normal: Vec3,
    gap: f64,
    diameter: f64,
}

impl From<ContactReport> for Contact {
    fn from(ContactReport { body, partner, normal, gap, diameter }: ContactReport) -> Self {
        let partner = match PartnerKey(partner).other() {
            Other::Grain(id) => Partner::Grain(id),
            Other::Part(part) => Partner::Part(part),
            _ => Partner::Wall((partner - ID_LIMIT) as usize),
        };
        Self { body, partner, normal, gap, diameter }
    }
}

impl Found {
    pub fn describe(&self, device: &Device, store: &Store) -> Vec<Contact> {
        let Self { plain, wall_contacts, tools, manifolds, seam, tally, .. } = self;
        let [mut all, mut points] = [(); 2].map(|()| Array::<ContactReport>::default());
        all.resize(device, tally.own_pairs as usize + tally.wall_contacts as usize);
        device.run(
            "describe_contacts",
            store.slots(),
            &[store, &plain.pairs, wall_contacts, seam, &all],
        );
        if tally.own_points > 0 {
            points.resize(device, tally.own_points as usize);
            device.run(
                "describe_points",
                tally.manifolds as usize,
                &[store, tools, manifolds, seam, &points],
            );
        }
        device.wait();
        [all, points].iter().flat_map(|list| list.to_vec(device)).map(Contact::from).collect()
    }

    pub fn deepest(&self, device: &Device, store: &Store) -> Option<Contact> {
        let Self { plain, wall_contacts, tools, manifolds, seam, tally, .. } = self;
        let mut parts: Vec<ContactReport> = device.reduce(
            "find_deepest",
            store.slots(),
            &[store, &plain.pairs, wall_contacts, seam],
        );
        if tally.points > 0 {
            parts.extend(device.reduce::<ContactReport>(
                "find_deepest_point",
                tally.manifolds as usize,
                &[store, tools, manifolds, seam],
            ));
        }
        let real = parts.into_iter().map(Contact::from).filter(|contact| contact.gap.is_finite());
        real.max_by(|a, b| a.overlap().total_cmp(&b.overlap()))
    }

    /// See [`scree_core::backend::Contacts::inherit_overlaps`].
    pub fn inherit_overlaps(&self, device: &Device, store: &mut Store) {
        let Self { plain, wall_contacts, tools, manifolds, seam, tally, .. } = self;
        self.renew_histories(device, store);
        let (store, points) = (&*store, &manifolds.points_of_grain);
        device.run(
            "inherit_overlaps",
            store.owned(),
            &[store, &plain.pairs, wall_contacts, points, seam],
        );
        if tally.points > 0 {
            device.run("inherit_points", store.owned(), &[store, tools, manifolds, seam]);
        }
    }
}
