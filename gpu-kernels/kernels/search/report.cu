// The contacts as they stand: for messages, for tests, and to note the input's own overlaps.
#include "report.cuh"

template <class Each>
DEVICE void each_contact(const Store& store, const Pairs& pairs, const WallContacts& wall_contacts,
                         u32 grain, Each each) {
    Body body = store.body(grain);
    for (u32 pair = pairs.starts[grain]; pair < pairs.starts[grain + 1]; pair++) {
        Body other = store.body(pairs.ends[pair].partner);
        Ray apart = direction(other.position - body.position);
        double gap = apart.distance - (body.radius + other.radius);
        each(ContactReport{body.id, other.id, apart.normal, gap,
                           2 * fmin(body.radius, other.radius)});
    }
    for (u32 index = 0; index < wall_contacts.count(grain); index++) {
        const WallContact& contact = wall_contacts.of(grain, index);
        double gap = contact.distance - body.radius;
        each(ContactReport{body.id, ID_LIMIT + contact.wall, contact.normal, gap, 2 * body.radius});
    }
}

// A contact on a seam is told by the rank that owns its holder.
KERNEL describe_contacts(Store store, Pairs pairs, WallContacts wall_contacts, Seam seam,
                         Array<ContactReport> all) {
    FOR_EACH(grain, seam.copied) {
        u32 next = contacts_before(pairs, wall_contacts, grain);
        each_contact(store, pairs, wall_contacts, grain,
                     [&](const ContactReport& one) { all[next++] = one; });
    }
}

KERNEL find_deepest(Store store, Pairs pairs, WallContacts wall_contacts, Seam seam,
                    Array<ContactReport> results) {
    ContactReport deepest = {0, 0, {}, infinity(), 1};
    FOR_EACH(grain, seam.copied) {
        each_contact(store, pairs, wall_contacts, grain,
                     [&](const ContactReport& one) { deepest = join(deepest, one); });
    }
    reduce_block(deepest, results);
}

KERNEL inherit_overlaps(Store store, Pairs pairs, WallContacts wall_contacts, Array<u32> points,
                        Seam seam) {
    FOR_EACH(grain, store.owned) {
        Row row = new_row(pairs, wall_contacts, points, seam, grain);
        FOR_EACH_COPY(copy, grain) {
            each_contact(store, pairs, wall_contacts, copy, [&](const ContactReport& one) {
                if (one.gap >= 0) return;
                u64 partner = one.partner >= ID_LIMIT ? wall_partner(one.normal) : one.partner;
                store.colours[row.start + row.count] = NONE;
                store.contacts[row.start + row.count++] = {partner, {}, 0, float(-one.gap)};
            });
        }
        store.rows[grain] = row;
    }
}

// Where `new_row` begins those of grains that have copies.
KERNEL place_rows(Pairs pairs, WallContacts wall_contacts, Array<u32> points, Seam seam,
                  Array<u32> barrier) {
    FOR_EACH(grain, seam.owned) {
        u32 contacts = wall_contacts.count(grain), held = 0;
        FOR_EACH_COPY(copy, grain) {
            contacts += pairs.starts[copy + 1] - pairs.starts[copy];
            if (points.length > 0) held += points[copy + 1] - points[copy];
        }
        seam.row_starts[grain] = contacts, seam.point_starts[grain] = held;
    }
    scan_grid(seam.row_starts, seam.owned, barrier);
    scan_grid(seam.point_starts, seam.owned, barrier);
}
