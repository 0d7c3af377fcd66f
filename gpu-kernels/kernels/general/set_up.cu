// From encounters to patches: history, the survey, and masses. This is solver-core's contact/ and
// cpu-kernels' solver/general/set_up.rs.
#include "../collision/encounters.cuh"
#include "../search/shapes.cuh"
#include "../solver/materials.cuh"
#include "law.cuh"

// A point takes over a history only from within this share of its body's radius.
constexpr double SAME_PLACE = 0.77;

// See `Spot::nudge` on the host.
constexpr double UNNUDGED = 0.3;

// Gives each history that a body has of `partner` to the nearest spot within `range`. The body is
// the holder for `end` 0, and for 1 the partner. Returns whether it had any.
DEVICE bool recall(const Store& store, u32 slot, u32 end, u64 partner, double range,
                   const Encounters& encounters, const Encounter& met) {
    Row row = store.rows[slot];
    bool any = false;
#pragma unroll 1
    for (u32 held = row.start, last = row.start + row.count; held + 1 < last; held++) {
        const Memory &memory = store.memories[held], &place = store.memories[held + 1];
        if (memory.partner != partner || place.partner != PLACE) continue;
        any = true;
        u32 heir = NONE;
        double least = range * range, sign = end == 0 ? 1 : -1;
#pragma unroll 1
        for (u32 at = 0; at < met.count; at++) {
            double distance = squared(encounters.spot(met, at).arms[end] - place.force);
            if (distance < least) heir = at, least = distance;
        }
        if (heir == NONE) continue;
        Past& past = encounters.spot(met, heir).past;
        past.force = past.force + memory.force * sign;
        if (held + 2 < last && store.memories[held + 2].partner == TORQUE)
            past.torque = past.torque + store.memories[held + 2].force * sign;
        past.rebound = fmaxf(past.rebound, memory.rebound);
        past.inherited = fmaxf(past.inherited, memory.inherited);
        past.set = fmaxf(past.set, place.inherited);
    }
    return any;
}

struct Survey {
    double overlap, inherited_overlap, impact_rate, swerve, whirl, springiness;
};

DEVICE Survey join(const Survey& a, const Survey& b) {
    return {fmax(a.overlap, b.overlap),
            fmax(a.inherited_overlap, b.inherited_overlap),
            fmax(a.impact_rate, b.impact_rate),
            fmax(a.swerve, b.swerve),
            fmax(a.whirl, b.whirl),
            fmax(a.springiness, b.springiness)};
}

// One of a pair, at the start of a step. An anchor has no mobility here, and a radius of 1 m.
struct Party {
    Vec3 velocity, spin;
    // Whether a turn leaves its surface where it is.
    bool round;
    u32 material;
    double thickness, per_mass, leverage, per_radius;

    DEVICE static Party of(const Store& store, const Materials& materials, const Body& body) {
        const Build* build = store.build_of(body);
        return {body.velocity,
                body.spin,
                !build,
                materials.of_kind[body.kind],
                store.thickness_of(body),
                1 / body.mass,
                build ? build->leverage : 1,
                1 / body.radius};
    }
};

// Brings a spot's history up to date, and counts it in `survey`.
DEVICE void review(Spot& spot, const Party& holder, const Party& partner, const Laws& laws,
                   double swerve, double horizon, Survey& survey) {
    Vec3 own = cross(holder.spin, spot.arms[0]), other = cross(partner.spin, spot.arms[1]);
    Vec3 slip = (partner.velocity + other) - (holder.velocity + own);
    spot.parting = dot(spot.normal, slip);
    Past& past = spot.past;
    double overlap = -spot.true_gap - past.set,
           diameter = fmin(holder.thickness, partner.thickness);
    past.inherited = fminf(past.inherited, float(fmax(overlap, 0.0)));
    overlap -= past.inherited;
    survey.inherited_overlap = fmax(survey.inherited_overlap, past.inherited / diameter);
    if (laws.stiffness < infinity()) {
        double mobility = holder.leverage * holder.per_mass + partner.leverage * partner.per_mass;
        survey.springiness = fmax(survey.springiness, laws.stiffness * mobility);
        return;
    }
    if (dot(past.force, spot.normal) + laws.cohesion >= YIELDING * laws.crushing) {
        past.set += float(fmax(overlap, 0.0));
        overlap = 0;
    }
    survey.overlap = fmax(survey.overlap, overlap / diameter);

    // Arms and normals are kept through the step, and really turn.
    // A knock spins a grain up within the step, but not an anchor.
    auto whirl = [&](const Party& party, Vec3 swing, Vec3 arm) {
        bool knocked = party.per_mass > 0 && spot.parting < 0;
        double turning = norm(party.spin) * (norm(swing) + norm(slip));
        return party.round ? 0
                           : fmax(turning, knocked ? norm(slip) * -spot.parting / norm(arm) : 0);
    };
    spot.whirl = whirl(holder, own, spot.arms[0]) + whirl(partner, other, spot.arms[1]);
    double left = spot.gap + past.inherited + past.set + spot.parting * horizon;
    if (left < 0.5 * (swerve + spot.whirl) * horizon * horizon) {
        survey.swerve = fmax(survey.swerve, swerve / diameter);
        survey.whirl = fmax(survey.whirl, spot.whirl / diameter);
    }
    if (left < 0) survey.impact_rate = fmax(survey.impact_rate, -spot.parting / diameter);
}

// Seats a patch of `count` spots, whose pins begin at `pin`.
DEVICE void seat(const Patches& patches, u32 index, Ends ends, u32 pin, const Spot& first,
                 u32 count, const Party& holder, const Party& partner, const Materials& materials,
                 Vec3 center) {
    u32 pair = holder.material * u32(materials.count) + partner.material;
    double per_unit = holder.per_mass + partner.per_mass;
    patches.list[index] = {
        ends,
        pin,
        count,
        {0, 0},
        Real(materials.friction(materials.surfaces[pair], center + first.arms[0])),
        Real(1 / per_unit),
        Real(1 / fmin(holder.thickness, partner.thickness)),
        0};
    if (patches.laws.length == 0) return;
    const Laws& laws = materials.laws[pair];
    patches.laws[index] = {Real(laws.rolling * materials.friction_scale),
                           Real(laws.spinning * materials.friction_scale),
                           Real(laws.cohesion * per_unit),
                           Real(laws.cohesion_range),
                           Real(laws.stiffness < infinity() ? laws.stiffness * per_unit : 0),
                           Real(laws.damping),
                           Real(laws.crushing * per_unit)};
}

DEVICE void pin_down(const Patches& patches, u32 at, const Spot& spot, const Party& holder,
                     const Party& partner, double restitution, double max_overlap) {
    double per_unit = holder.per_mass + partner.per_mass;
    const Past& past = spot.past;
    double allowance = max_overlap * fmin(holder.thickness, partner.thickness);
    double excess = -(spot.gap + past.inherited + past.set) - UNNUDGED * allowance;
    double nudge = excess > 0 ? fmin(excess, allowance) * sqrt(spot.whirl / allowance) : 0;
    patches.pins[at] = {
        {cast<Real>(spot.normal), Real(spot.gap + past.inherited)},
        {{cast<Real>(spot.arms[0] * holder.per_radius), 0},
         {cast<Real>(spot.arms[1] * partner.per_radius), 0}},
        {{}, Real(nudge)},
        {cast<Real>(past.force * per_unit), patches.laws.length > 0 ? past.set : 0}};
    if (patches.torques.length > 0) patches.torques[at] = {cast<Real>(past.torque * per_unit), 0};
    if (patches.bounces.length > 0)
        patches.bounces[at] = {Real(restitution), Real(spot.parting), past.rebound, 0};
}

KERNEL seat_patches(Store store, Sites sites, Encounters encounters, Pairs pairs, Walls walls,
                    Array<Tool> tools, Seam seam, Materials materials, Patches patches,
                    double horizon, Array<Survey> results) {
    Survey survey = {};
    FOR_EACH(index, encounters.list.length) {
        Encounter met = encounters.list[index];
        if (met.count == 0) continue;
        u32 slot = sites.slots[met.holder], other = met.is_pair() ? sites.slots[met.other] : slot;
        const Body& body = store.bodies[slot];
        double range = SAME_PLACE * fmin(body.radius, store.bodies[other].radius);
        if (!recall(store, slot, 0, name_of(store, sites, tools, met), range, encounters, met) &&
            met.is_pair())
            recall(store, other, 1, body.id, range, encounters, met);

        Party holder = Party::of(store, materials, body), partner;
        u32 patch = patches.first_anchored() + encounters.anchored_before[index];
#pragma unroll 1
        for (u32 first = 0, end; first < met.count; first = end, patch++) {
            Ends ends = {met.holder, encounters.spot(met, first).wall};
            for (end = first; end < met.count && encounters.spot(met, end).wall == ends.partner;)
                end++;
            if (met.is_pair()) {
                partner = Party::of(store, materials, store.bodies[other]);
                patch = pairs.seats[encounters.pairs_before[index]], ends.partner = met.other;
                // A contact with a ghost acts on a copy of its holder.
                if (other >= store.owned)
                    ends.holder = sites.slots.length + seam.of_site[met.holder];
            } else if (met.is_tool()) {
                const Tool& tool = tools[met.other - TOOL];
                partner = {tool.velocity,
                           tool.spin,
                           tool.round != 0,
                           tool.material,
                           tool.thickness,
                           0,
                           0,
                           1};
                ends.partner = tool.anchor;
            } else {
                // The step already limits how far a wall turns.
                partner = {{}, {}, true, materials.of_wall[ends.partner], infinity(), 0, 0, 1};
                if (u32 movement = walls.list[ends.partner].movement; movement != NONE) {
                    partner.velocity = walls.strides[movement].linear[0];
                    partner.spin = walls.strides[movement].angular[0];
                }
            }
            u32 pin = encounters.points_before[index],
                pair = materials.pair(body, partner.material);
            seat(patches, patch, ends, pin + first, encounters.spot(met, first), end - first,
                 holder, partner, materials, body.position);
#pragma unroll 1
            for (u32 at = first; at < end; at++) {
                Spot& spot = encounters.spot(met, at);
                review(spot, holder, partner, materials.laws[pair], met.swerve, horizon, survey);
                pin_down(patches, pin + at, spot, holder, partner,
                         materials.surfaces[pair].restitution, materials.max_overlap);
            }
        }
    }
    reduce_block(survey, results);
}

// Gives every record its turning, and stands the anchors still.
KERNEL start_turning(Store store, Sites sites, Seam seam, Records records, Patches patches) {
    FOR_EACH(record, records.turns.length) {
        u32 count = sites.slots.length,
            site = record < count ? record : seam.shared[record - count].body;
        const Body& body = store.bodies[sites.slots[site]];
        Turning turning = {{TURNING, TURNING, TURNING}, {}};
        if (const Build* build = store.build_of(body)) {
            auto column = [&](Vec3 axis) {
                return cast<Real>(
                    body.orientation.apply(build->turning * body.orientation.undo(axis)));
            };
            Real3 x = column({1, 0, 0}), y = column({0, 1, 0}), z = column({0, 0, 1});
            turning = {{x.x, y.y, z.z}, {y.z, x.z, x.y}};
        }
        patches.turnings[record] = turning;
        records.turns[record] = {};
    }
    FOR_EACH(anchor, patches.anchors.length) patches.anchors[anchor] = {{{}, {{}, 1}}, {}, {}};
}

// For the host, the anchor of each patch that has one, and the number of its points.
KERNEL pack_anchored(Patches patches, Array<Ends> all) {
    FOR_EACH(index, all.length) {
        const Patch& patch = patches.list[patches.first_anchored() + index];
        all[index] = {patch.ends.partner, patch.count};
    }
}

// How easily a part gives way at a point.
DEVICE Ease ease_of(const Mobility& mobility, const Pin& pin, double unit) {
    Matrix axes = around(cast<double>(pin.normal.vector));
    Vec3 arm = cast<double>(pin.arms[1].vector);
    auto form = [&](const Load& a, const Load& b) {
        Load kicked = mobility * b;
        return Real(unit * (dot(a.force, kicked.force) + dot(a.torque, kicked.torque)));
    };
    auto across = [&](const Load& s, const Load& t) {
        return greater({form(s, s), form(t, t), form(s, t)});
    };
    auto push = [&](Vec3 along) { return Load{along, cross(arm, along)}; };
    Load kicked = mobility * push(axes.z);
    return {cast<Real>((kicked.force + cross(kicked.torque, arm)) * unit),
            across(push(axes.x), push(axes.y)), across({{}, axes.x}, {{}, axes.y}),
            form({{}, axes.z}, {{}, axes.z})};
}

// Before the warm start: finds the masses, and makes impulses of the forces. The patches on a seam
// are weighed when their copies come. `mobilities` are those of the last anchors, if parts are
// near.
KERNEL weigh_patches(Patches patches, Records records, Array<Mobility> mobilities, Law law) {
    FOR_EACH(index, patches.list.length) {
        Patch patch = patches.list[index];
#pragma unroll 1
        for (u32 at = patch.first; at < patch.first + patch.count; at++) {
            Pin& pin = patches.pins[at];
            pin.impulse.vector = pin.impulse.vector * law.substep;
            if (patches.torques.length > 0)
                patches.torques[at].vector = patches.torques[at].vector * law.substep;
            if (patches.bounces.length > 0)
                begin_bounce(patches.bounces[at], pin.normal.extra, law);
        }
        if (patch.ends.holder >= records.before.length) continue;
        Bench bench(patches, records, index);
        take_shares(patches, index, bench);
        u32 first_part = patches.anchors.length - mobilities.length;
        bool on_part = bench.anchored && patch.ends.partner >= first_part;
#pragma unroll 1
        for (u32 at = patch.first; at < patch.first + patch.count; at++) {
            Ease own = {};
            if (on_part)
                own = ease_of(mobilities[patch.ends.partner - first_part], patches.pins[at],
                              patch.unit);
            if (own.sliding > 0 || !is_zero(own.response)) patches.list[index].yielding = 1;
            weigh(patches, bench, at, own);
        }
    }
}
