// The contacts as they stand: for messages, for tests, and to note the input's own overlaps.
#include "report.cuh"

template <class Each>
DEVICE void each_contact(const Store& store, const Sorted& sorted, const Pairs& pairs,
                         const WallContacts& wall_contacts, u32 grain, Each each) {
    const Grain& body = store.bodies[sorted.slots[grain]];
    for (u32 pair = pairs.starts[grain]; pair < pairs.starts[grain + 1]; pair++) {
        const Grain& other = store.bodies[sorted.slots[pairs.ends[pair].partner]];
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

KERNEL describe_contacts(Store store, Sorted sorted, Pairs pairs, WallContacts wall_contacts,
                         Array<ContactReport> all) {
    FOR_EACH(grain, sorted.slots.length) {
        u32 next = contacts_before(pairs, wall_contacts, grain);
        each_contact(store, sorted, pairs, wall_contacts, grain,
                     [&](const ContactReport& one) { all[next++] = one; });
    }
}

KERNEL find_deepest(Store store, Sorted sorted, Pairs pairs, WallContacts wall_contacts,
                    Array<ContactReport> results) {
    ContactReport deepest = {0, 0, {}, infinity(), 1};
    FOR_EACH(grain, sorted.slots.length) {
        each_contact(store, sorted, pairs, wall_contacts, grain,
                     [&](const ContactReport& one) { deepest = join(deepest, one); });
    }
    reduce_block(deepest, results);
}

KERNEL inherit_overlaps(Store store, Sorted sorted, Pairs pairs, WallContacts wall_contacts,
                        Array<u32> points) {
    FOR_EACH(grain, sorted.slots.length) {
        Row row = new_row(pairs, wall_contacts, points, grain);
        each_contact(store, sorted, pairs, wall_contacts, grain, [&](const ContactReport& one) {
            u64 partner = one.partner >= ID_LIMIT ? wall_partner(one.normal) : one.partner;
            if (one.gap < 0)
                store.contacts[row.start + row.count++] = {partner, {}, 0, float(-one.gap)};
        });
        store.rows[sorted.slots[grain]] = row;
    }
}
