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
        let Self { sorted, plain, wall_contacts, tools, manifolds, .. } = self;
        let [mut all, mut points] = [(); 2].map(|()| Array::<ContactReport>::default());
        all.resize(device, self.contacts());
        device.run(
            "describe_contacts",
            sorted.len(),
            &[store, sorted, &plain.pairs, wall_contacts, &all],
        );
        if self.points > 0 {
            points.resize(device, self.points);
            device.run(
                "describe_points",
                manifolds.len(),
                &[store, sorted, tools, manifolds, &points],
            );
        }
        device.wait();
        [all, points].iter().flat_map(|list| list.to_vec(device)).map(Contact::from).collect()
    }

    pub fn deepest(&self, device: &Device, store: &Store) -> Option<Contact> {
        let Self { sorted, plain, wall_contacts, tools, manifolds, .. } = self;
        let mut parts: Vec<ContactReport> = device.reduce(
            "find_deepest",
            sorted.len(),
            &[store, sorted, &plain.pairs, wall_contacts],
        );
        if self.points > 0 {
            parts.extend(device.reduce::<ContactReport>(
                "find_deepest_point",
                manifolds.len(),
                &[store, sorted, tools, manifolds],
            ));
        }
        let real = parts.into_iter().map(Contact::from).filter(|contact| contact.gap.is_finite());
        real.max_by(|a, b| a.overlap().total_cmp(&b.overlap()))
    }

    /// See [`scree_core::backend::Contacts::inherit_overlaps`].
    pub fn inherit_overlaps(&self, device: &Device, store: &mut Store) {
        let Self { sorted, plain, wall_contacts, tools, manifolds, .. } = self;
        store.renew_histories(device, self.contacts(), self.points);
        let (store, points) = (&*store, &manifolds.points_of_grain);
        device.run(
            "inherit_overlaps",
            sorted.len(),
            &[store, sorted, &plain.pairs, wall_contacts, points],
        );
        if self.points > 0 {
            device.run("inherit_points", sorted.len(), &[store, sorted, tools, manifolds]);
        }
    }
}
