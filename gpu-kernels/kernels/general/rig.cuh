// The mechanism through the substeps of a step: solver-core's mechanism/rig.rs and rows.rs, where
// the fields are described. One block runs it, always in double precision.
#pragma once
#include "../solver/contacts.cuh"

// The bounds are swept at most this often in a pass, or until they have settled to this.
constexpr u32 MOST_ROUNDS = 24;
constexpr double SETTLED = 1e-20;

// As FOR_EACH, among the threads of one block.
#define FOR_EACH_HERE(index, first, end) \
    for (u32 index = (first) + threadIdx.x; index < (end); index += blockDim.x)

HOST_STRUCT(Run);
HOST_STRUCT(RigPart);
HOST_STRUCT(Course);
HOST_STRUCT(RigRow);

struct RigTouch {
    HOST_FIELDS(RigTouch);

    DEVICE double pull() const { return gap < range ? cohesion : 0; }
};

HOST_STRUCT(Bound);

DEVICE Load times(const Load& a, double factor) { return {a.force * factor, a.torque * factor}; }

struct Rig {
    HOST_FIELDS(Rig);

    // `number` is that of the substep, here and below.
    DEVICE double speed_of(const RigRow& row, u32 number) const {
        double sum = row.rate + number * row.ramp;
        u32 weight = u32(row.weights);
        for (Run span : row.spans)
            for (u32 at = 0; at < span.count; at++)
                sum += speeds[span.first + at] * weights[weight++];
        return sum;
    }

    DEVICE void kick(const RigRow& row, double impulse) const {
        u32 weight = u32(row.weights);
        for (Run span : row.spans)
            for (u32 at = 0; at < span.count; at++)
                speeds[span.first + at] += impulse * weights[weight++];
    }

    DEVICE void set(RigRow& row, double impulse) const {
        if (impulse == row.impulse) return;
        kick(row, impulse - row.impulse);
        row.impulse = impulse;
    }

    DEVICE void arm(RigTouch& touch) const {
        bool closed = rows[touch.row].impulse + touch.pull() > 0;
        touch.rebound = closed ? touch.armed : 0;
        touch.armed =
            !closed && touch.approach > slowest_bounce ? touch.restitution * touch.approach : 0;
    }

    // The same impulses then act again, which gives the same change of the speeds.
    DEVICE void end_substep(u32 number) const {
        FOR_EACH_HERE(index, 0, touches.length) {
            RigTouch& touch = touches[index];
            double parting = speed_of(rows[touch.row], number);
            touch.gap += substep * parting, touch.approach = -parting;
            if (-touch.gap * touch.stiffness > touch.crushing) {
                double yielded = -touch.gap - touch.crushing / touch.stiffness;
                touch.gap += yielded, touch.set += yielded;
            }
            arm(touch);
        }
        FOR_EACH_HERE(index, 0, bounds.length)
        bounds[index].value += substep * speed_of(rows[u32(bounds[index].row)], number);
        __syncthreads();
        FOR_EACH_HERE(index, 0, rows.length) rows[index].before += rows[index].impulse;
        FOR_EACH_HERE(index, 0, parts.length)
        parts[index].pushed_before = join(parts[index].pushed_before, parts[index].pushed);
        FOR_EACH_HERE(index, 0, speeds.length) {
            Course& course = courses[index];
            double speed = speeds[index];
            speeds[index] = 2 * speed - course.before + course.ramp;
            course.before = speed, course.travel += speed;
        }
    }

    DEVICE void open(u32 pass, u32 number) const {
        if (pass == WARM && threadIdx.x == 0) {
            for (u32 index = 0; index < speeds.length; index++) speeds[index] = courses[index].gain;
#pragma unroll 1
            for (u32 index = 0; index < rows.length; index++)
                kick(rows[index], rows[index].impulse);
        }
        if (pass == FIRST) FOR_EACH_HERE(index, 0, touches.length) arm(touches[index]);
        if (pass == NEXT) end_substep(number - 1);
        __syncthreads();
    }

    // A part's velocity and spin, and its shift and turn before the current substep.
    DEVICE void motion(u32 index, u32 number, Load& twist, Load& travel) const {
        const RigPart& part = parts[index];
        twist = join(part.base, times(part.ramp, number));
        travel = times(join(part.base, times(part.ramp, 0.5 * (number - 1.0))), number);
#pragma unroll 1
        for (u32 nth = 0; nth < part.span.count; nth++) {
            const Load& column = columns[part.column + nth * part.stride];
            twist = join(twist, times(column, speeds[part.span.first + nth]));
            travel = join(travel, times(column, courses[part.span.first + nth].travel));
        }
        travel = times(travel, substep);
    }

    DEVICE void push(const Array<Load>& changes) const {
        FOR_EACH_HERE(index, 0, parts.length)
        parts[index].pushed = join(parts[index].pushed, changes[index]);
        FOR_EACH_HERE(speed, 0, speeds.length) {
#pragma unroll 1
            for (u32 index = 0; index < parts.length; index++) {
                const RigPart& part = parts[index];
                if (speed - part.span.first >= part.span.count) continue;
                const Load& column = columns[part.column + (speed - part.span.first) * part.stride];
                speeds[speed] += dot(column.force, changes[index].force) +
                                 dot(column.torque, changes[index].torque);
            }
        }
        __syncthreads();
    }

    // Coulomb's law on one or two rows of the same mobility, whose impulse is at most `limit` long.
    DEVICE void resist(u32 first, u32 count, double limit, u32 number) const {
        auto wanted = [&](const RigRow& row) {
            return row.impulse - speed_of(row, number) / row.mobility;
        };
        double x = limit > 0 ? wanted(rows[first]) : 0,
               y = limit > 0 && count > 1 ? wanted(rows[first + 1]) : 0;
        double scale = x * x + y * y > limit * limit ? limit / sqrt(x * x + y * y) : 1;
#pragma unroll 1
        for (u32 at = 0; at < count; at++) set(rows[first + at], (at == 0 ? x : y) * scale);
    }

    DEVICE void solve(const RigTouch& touch, u32 number) const {
        RigRow& row = rows[touch.row];
        double mobility = row.mobility, push;
        // As it would be without the push.
        double parting = speed_of(row, number) - mobility * (row.impulse + touch.pull());
        if (touch.stiffness > 0) {
            double closed = touch.gap > 0 ? 0 : touch.stiffness;
            push = -closed * (touch.gap + touch.damping * parting) /
                   (1 + closed * touch.damping * mobility);
        } else if (touch.rebound > 0) {
            push = (touch.rebound - parting) / mobility;
        } else if (touch.gap > 0) {
            push = -(parting + touch.gap / substep) / mobility;
        } else {
            double out = fmax(-(touch.gap + slop) * recovery / substep, 0.0);
            push = keep * (fmin(out, fastest_push) + touch.nudge - parting) / mobility;
        }
        push = fmin(fmax(push, 0.0), touch.crushing);
        set(row, push - touch.pull());
#pragma unroll 1
        for (u32 at = 1; at < touch.count; at += at == 3 ? 1 : 2) {
            double ratio = at == 1 ? touch.friction : at == 3 ? touch.spinning : touch.rolling;
            resist(touch.row + at, at == 3 ? 1 : 2, ratio * push, number);
        }
    }

    // The touches of a tier share no speed. The bounds come last, so that a substep ends with them
    // met.
    DEVICE void sweep(u32 number) const {
#pragma unroll 1
        for (u32 tier = 0; tier + 1 < tiers.length; tier++) {
            FOR_EACH_HERE(at, tiers[tier], tiers[tier + 1]) solve(touches[order[at]], number);
            __syncthreads();
        }
#pragma unroll 1
        for (u32 round = 0; round < MOST_ROUNDS && threadIdx.x == 0; round++) {
            double change = 0, size = 0;
#pragma unroll 1
            for (u32 index = 0; index < bounds.length; index++) {
                const Bound& bound = bounds[index];
                RigRow& row = rows[u32(bound.row)];
                double off = fabs(bound.value), gain = bound.gains[bound.value <= 0];
                double bias = copysign(fmin(off * gain, sqrt(bound.braking * off)), bound.value);
                double wanted = (row.mobility * row.impulse - speed_of(row, number) - bias) /
                                (row.mobility + bound.softness);
                double impulse = fmin(fmax(wanted, bound.least), bound.most);
                change += (impulse - row.impulse) * (impulse - row.impulse) * row.mobility;
                size += impulse * impulse * row.mobility;
                set(row, impulse);
            }
            if (change <= SETTLED * size) break;
        }
        __syncthreads();
    }
};
