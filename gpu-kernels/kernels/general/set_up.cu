// From manifolds to general constraints: history, the survey, and masses. This is solver-core's
// contact/ and cpu-kernels' solver/general/set_up.rs.
#include "../collision/manifolds.cuh"
#include "../search/shapes.cuh"
#include "../search/spheres.cuh"
#include "../solver/materials.cuh"
#include "../solver/survey.cuh"
#include "masses.cuh"

// A point takes over a history only from within this share of its body's radius.
constexpr double SAME_PLACE = 0.77;

// See `ContactPoint::nudge` on the host.
constexpr double UNNUDGED = 0.6;

// Gives each history that a body has of `partner` to the nearest point within `range`. The body is
// the holder for `end` 0, and for 1 the partner. Returns whether it had any.
DEVICE bool recall(const Store& store, u32 slot, u32 end, u64 partner, double range,
                   const Manifolds& manifolds, const Manifold& met) {
    Row row = store.rows[slot];
    bool any = false;
#pragma unroll 1
    for (u32 held = row.first_point; held < row.first_point + row.points; held++) {
        const PointHistory& old = store.points[held];
        if (old.partner != partner) continue;
        any = true;
        u32 nearest = NONE;
        double least = range * range, sign = end == 0 ? 1 : -1;
#pragma unroll 1
        for (u32 at = 0; at < met.count; at++) {
            double distance = squared(manifolds.point(met, at).arms[end] - old.arm);
            if (distance < least) nearest = at, least = distance;
        }
        if (nearest == NONE) continue;
        Past& past = manifolds.point(met, nearest).past;
        past.force = past.force + old.past.force * sign;
        past.torque = past.torque + old.past.torque * sign;
        past.rebound = merged(past.rebound, old.past.rebound);
        past.inherited = fmaxf(past.inherited, old.past.inherited);
        past.set = fmaxf(past.set, old.past.set);
    }
    return any;
}

// One of a pair, at the start of a step. An anchor has no mobility here, and a radius of 1 m.
struct PairSide {
    Vec3 velocity, spin;
    // Whether a turn leaves its surface where it is.
    bool round;
    u32 material;
    double thickness, per_mass, leverage, per_radius;

    DEVICE static PairSide of(const Store& store, const Materials& materials, const Body& body) {
        const Inertia* inertia = store.inertia_of(body);
        return {body.velocity,
                body.spin,
                !inertia,
                materials.of_kind[body.kind],
                store.thickness_of(body),
                1 / body.mass,
                inertia ? inertia->leverage : 1,
                1 / body.radius};
    }
};

DEVICE double seen_gap(const ContactPoint& point) {
    return point.gap + point.past.inherited + point.past.set;
}

// Whether it is of two spheres with a spring. That needs the true gap, so its normal is not aimed
// but follows all the way.
DEVICE bool are_sprung_spheres(const Store& store, const Materials& materials, const Manifold& met) {
    if (!met.is_pair()) return false;
    Body body = store.body(met.holder), other = store.body(met.other);
    return materials.laws[materials.pair(body, materials.of_kind[other.kind])].stretches() &&
           !store.inertia_of(body) && !store.inertia_of(other);
}

// These are described in solver-core's contact/spring.rs.
constexpr double PRELOAD = 5, EARTH = 9.81;

DEVICE double preload(const Laws& laws, double mobility, double diameter) {
    double energy = PRELOAD * EARTH * diameter / mobility;
    if (laws.is_hertzian()) return pow(3.75 * energy / (laws.modulus * sqrt(diameter)), 0.4);
    return laws.stretches() ? sqrt(2 * energy / laws.stiffness) : 0;
}

// Brings a point's history up to date, and counts it in `survey`. Returns its slip.
DEVICE Vec3 review(ContactPoint& point, const PairSide& holder, const PairSide& partner,
                   const Laws& laws, const Materials& materials, double centripetal, double horizon,
                   Survey& survey) {
    Vec3 own = cross(holder.spin, point.arms[0]), other = cross(partner.spin, point.arms[1]);
    Vec3 slip = (partner.velocity + other) - (holder.velocity + own);
    point.parting = dot(point.normal, slip);
    Past& past = point.past;
    double overlap = -point.true_gap - past.set,
           diameter = fmin(holder.thickness, partner.thickness);
    bool compliant = laws.stiffness < infinity() || laws.is_hertzian();
    double mobility = holder.leverage * holder.per_mass + partner.leverage * partner.per_mass;
    double load = materials.is_cold ? preload(laws, mobility, diameter) : 0;
    past.inherited = fminf(past.inherited, float(fmax(overlap - load, 0.0)));
    overlap -= past.inherited;
    if (compliant) survey.indentation = fmax(survey.indentation, overlap / diameter);
    survey.inherited_overlap = fmax(survey.inherited_overlap, past.inherited / diameter);
    if (laws.stiffness < infinity()) {
        double stiffest = fmax(laws.stiffness, laws.stretches() ? laws.tangential_stiffness : 0);
        survey.springiness = fmax(survey.springiness, stiffest * mobility);
        if (!laws.stretches()) return slip;
    } else if (dot(past.force, point.normal) + laws.cohesion >= YIELDING * laws.crushing) {
        past.set += float(fmax(overlap, 0.0));
    } else if (!laws.is_hertzian()) {
        survey.overlap = fmax(survey.overlap, overlap / diameter);
    }

    // A knock spins a grain up within the step, but not an anchor.
    auto whirl_of = [&](const PairSide& side, Vec3 swing, Vec3 arm) {
        bool knocked = side.per_mass > 0 && point.parting < 0;
        double turning = norm(side.spin) * (norm(swing) + norm(slip));
        return side.round ? 0
                          : fmax(turning, knocked ? norm(slip) * -point.parting / norm(arm) : 0);
    };
    double whirl = whirl_of(holder, own, point.arms[0]) + whirl_of(partner, other, point.arms[1]);
    double seen = seen_gap(point), left = seen + point.parting * horizon;
    double allowance = materials.max_overlap * diameter, excess = fmin(-seen - UNNUDGED * allowance, allowance);
    point.nudge = excess > 0 ? excess * sqrt(whirl / allowance) : 0;
    if (left < 0.5 * (centripetal + whirl) * horizon * horizon) {
        survey.centripetal = fmax(survey.centripetal, centripetal / diameter);
        survey.whirl = fmax(survey.whirl, whirl / diameter);
    }
    if (left < 0) survey.impact_rate = fmax(survey.impact_rate, -point.parting / diameter);
    return slip;
}

// Sets up a constraint of `count` points, whose points begin at `first_point`.
DEVICE void set_up_constraint(const GeneralConstraints& general, u32 index, Ends ends,
                              u32 first_point, const ContactPoint& first, u32 count,
                              const PairSide& holder, const PairSide& partner,
                              const Materials& materials, Vec3 center) {
    u32 pair = holder.material * u32(materials.count) + partner.material;
    double per_unit = holder.per_mass + partner.per_mass;
    general.list[index] = {
        ends,
        first_point,
        count,
        {0, 0},
        Real(materials.friction(materials.surfaces[pair], center + first.arms[0])),
        Real(1 / per_unit),
        Real(1 / fmin(holder.thickness, partner.thickness)),
        0};
    // Only a wall is endlessly thick.
    Real own = !holder.round, other = !partner.round || partner.thickness == infinity();
    general.followed[index] = {{cast<Real>(partner.velocity - holder.velocity),
                                {cast<Real>(holder.spin * (own / holder.per_radius)),
                                 cast<Real>(partner.spin * (other / partner.per_radius))},
                                {Real(holder.per_radius), Real(partner.per_radius)}},
                               {own, other}};
    if (general.rolled.length > 0) general.rolled[index] = {};
    if (general.laws.length == 0) return;
    const Laws& laws = materials.laws[pair];
    general.laws[index] = {Real(laws.rolling * materials.friction_scale),
                           Real(laws.spinning * materials.friction_scale),
                           Real(laws.cohesion * per_unit),
                           Real(laws.cohesion_range),
                           Real(laws.stiffness < infinity() ? laws.stiffness * per_unit
 : laws.is_hertzian() * per_unit),
                           Real(laws.damping),
                           Real(laws.crushing * per_unit)};
}

DEVICE void set_up_point(const GeneralConstraints& general, u32 at, const ContactPoint& point,
                         const PairSide& holder, const PairSide& partner, double restitution) {
    double per_unit = holder.per_mass + partner.per_mass;
    const Past& past = point.past;
    general.points[at] = {
        {cast<Real>(point.normal), Real(point.gap + past.inherited)},
        {{cast<Real>(point.arms[0] * holder.per_radius), 0},
         {cast<Real>(point.arms[1] * partner.per_radius), 0}},
        {{}, Real(point.nudge)},
        {cast<Real>(past.force * per_unit), general.laws.length > 0 ? past.set : 0}};
    general.first_gaps[at] = general.points[at].normal.extra;
    if (general.summed.length > 0) general.summed[at] = {};
    if (general.torques.length > 0) general.torques[at] = {cast<Real>(past.torque * per_unit), 0};
    if (general.impacts.length > 0)
        general.impacts[at] = {Real(restitution), 0, 0, 0, Real(energy_of(past.rebound))};
}

KERNEL set_up_general(Store store, Manifolds manifolds, Pairs pairs, Walls walls, Array<Tool> tools,
                      Materials materials, GeneralConstraints general, double horizon,
                      Array<Tally> tallies, Array<Vec3> belts) {
    Survey survey = {};
    FOR_EACH(index, tallies[0].overflow ? 0 : tallies[0].manifolds) {
        Manifold met = manifolds.list[index];
        if (met.count == 0) continue;
        u32 slot = met.holder, other = met.is_pair() ? met.other : slot;
        Body body = store.body(slot);
        if (are_sprung_spheres(store, materials, met)) {
            auto [normal, gap, true_gap] = between_spheres(body, store.body(other), 0);
            ContactPoint& point = manifolds.point(met, 0);
            point.normal = normal, point.gap = gap;
            point.arms[0] = normal * body.radius, point.arms[1] = normal * -store.body(other).radius;
        }
        double range = SAME_PLACE * fmin(body.radius, store.body(other).radius);
        if (!recall(store, slot, 0, name_of(store, tools, met), range, manifolds, met) &&
            met.is_pair())
            recall(store, other, 1, body.id, range, manifolds, met);

        PairSide holder = PairSide::of(store, materials, body), partner;
        u32 constraint = tallies[0].touching + manifolds.anchored_before[index];
#pragma unroll 1
        for (u32 first = 0, end; first < met.count; first = end, constraint++) {
            Ends ends = {met.holder, manifolds.point(met, first).wall};
            for (end = first; end < met.count && manifolds.point(met, end).wall == ends.partner;)
                end++;
            if (met.is_pair()) {
                partner = PairSide::of(store, materials, store.body(other));
                constraint = pairs.constraints[manifolds.pairs_before[index]],
                ends.partner = met.other;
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
                    partner.velocity = walls.trajectories[movement].linear[0];
                    partner.spin = walls.trajectories[movement].angular[0];
                }
            }
            if (belts.length > 0 && !met.is_pair())
                general.belts[constraint] = {cast<Real>(met.is_tool() ? Vec3{} : belts[ends.partner]), 0};
            u32 first_point = manifolds.points_before[index],
                pair = materials.pair(body, partner.material);
            set_up_constraint(general, constraint, ends, first_point + first,
                              manifolds.point(met, first), end - first, holder, partner, materials,
                              body.position);
#pragma unroll 1
            for (u32 at = first; at < end; at++) {
                ContactPoint& point = manifolds.point(met, at);
                Vec3 slip = review(point, holder, partner, materials.laws[pair],
                                   materials, met.centripetal, horizon, survey);
                if (general.springs.length > 0) {
                    Real3 running = {};
                    if (belts.length > 0 && !met.is_pair())
                        running = along_surface(general.belts[constraint].vector,
                                                cast<Real>(point.normal));
                    general.springs[first_point + at] = {{}, {}, 0, {}, cast<Real>(slip) + running};
                }
                set_up_point(general, first_point + at, point, holder, partner,
                             materials.surfaces[pair].restitution);
                double level = LEVEL * fmin(holder.thickness, partner.thickness);
#pragma unroll 1
                for (u32 other = first; general.impacts.length > 0 && other < end; other++)
                    general.impacts[first_point + at].points +=
                        fabs(manifolds.point(met, other).gap - point.gap) < level;
            }
        }
    }
    add_survey(survey, tallies[0]);
}

// Gives every record its turning, and stands the anchors still.
KERNEL start_turning(Store store, Records records, GeneralConstraints general) {
    FOR_EACH(record, records.turns.length) {
        Body body = store.body(record);
        Turning turning = {{TURNING, TURNING, TURNING}, {}};
        if (const Inertia* inertia = store.inertia_of(body)) {
            auto column = [&](Vec3 axis) {
                return cast<Real>(
                    body.orientation.apply(inertia->turning * body.orientation.undo(axis)));
            };
            Real3 x = column({1, 0, 0}), y = column({0, 1, 0}), z = column({0, 0, 1});
            turning = {{x.x, y.y, z.z}, {y.z, x.z, x.y}};
        }
        general.turnings[record] = turning;
        records.turns[record] = {};
    }
    FOR_EACH(anchor, general.anchors.length) general.anchors[anchor] = {{{}, {{}, 1}}, {}, {}};
}

// For the host, the anchor of each constraint that has one, and the number of its points.
KERNEL pack_anchored(GeneralConstraints general, Array<Ends> all) {
    FOR_EACH(index, all.length) {
        const GeneralConstraint& constraint = general.list[general.first_anchored() + index];
        all[index] = {constraint.ends.partner, constraint.count};
    }
}

// How easily a part gives way at a point.
DEVICE PointMobility mobility_at(const Mobility& mobility, const PointConstraint& point,
                                 double unit) {
    Matrix axes = around(cast<double>(point.normal.vector));
    Vec3 arm = cast<double>(point.arms[1].vector);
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

// Before the warm start: takes the points to the middle of the first substep, finds the masses, and
// makes impulses of the forces. The general constraints on a seam are weighed when their copies
// come. `mobilities` are those of the last anchors, if parts are near.
KERNEL weigh_general(GeneralConstraints general, Records records, Array<Mobility> mobilities,
                     Law law) {
    FOR_EACH(index, general.list.length) {
        GeneralConstraint constraint = general.list[index];
        Displacement& moved = general.followed[index].moved;
        Real half = law.substep / 2;
        Displacement lead = {moved.shift * half,
                             {moved.turns[0] * half, moved.turns[1] * half},
                             {moved.per_radius[0], moved.per_radius[1]}};
        // A spring's force is that of the substep's start.
        if (general.has_spring(constraint.first)) lead.shift = lead.turns[0] = lead.turns[1] = {};
        moved.shift = moved.turns[0] = moved.turns[1] = {};
#pragma unroll 1
        for (u32 at = constraint.first; at < constraint.first + constraint.count; at++) {
            PointConstraint& point = general.points[at];
            point.impulse.vector = point.impulse.vector * law.substep;
            if (general.torques.length > 0)
                general.torques[at].vector = general.torques[at].vector * law.substep;
            general.curvatures[at].follow(point, lead);
            if (general.impacts.length > 0) general.impacts[at].speed = lead.opening(point) / half;
        }
        if (constraint.ends.holder >= records.before.length) continue;
        Gathered pair(general, records, index);
        take_shares(general, index, pair);
        u32 first_part = general.anchors.length - mobilities.length;
        bool on_part = pair.anchored && constraint.ends.partner >= first_part;
#pragma unroll 1
        for (u32 at = constraint.first; at < constraint.first + constraint.count; at++) {
            PointMobility own = {};
            if (on_part)
                own = mobility_at(mobilities[constraint.ends.partner - first_part],
                                  general.points[at], constraint.unit);
            if (own.sliding > 0 || !is_zero(own.response)) general.list[index].yielding = 1;
            weigh(general, pair, at, own);
        }
    }
}
