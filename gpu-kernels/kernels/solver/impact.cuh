// Restitution: solver-core's contact/impact.rs, where it is described. `T` is the precision, and
// `L` the law of the substep in it.
#pragma once
#include "../vector.cuh"

constexpr double SETTLED_IMPACT = 1e-5;

template <class T>
struct ImpactOf {
    T restitution, speed, push, owed, rebound, least;

    DEVICE bool is_open(T pushing) const { return owed != 0 || (push <= 0 && pushing > 0); }

    template <class L>
    DEVICE void settle(T now, T pushing, T mass, const L& law) {
        T elastic = restitution * restitution;
        bool hard = owed != 0 || fmax(-speed, pushing / mass) > law.slowest_bounce;
        if (is_open(pushing) && hard && elastic > 0) {
            T closing = fmin(speed, T(0)) + fmin(now, T(0)),
              parting = fmax(speed, T(0)) + fmax(now, T(0));
            if (parting > closing) {
                T balance = fma(elastic * closing, closing, -(parting * parting)) / (parting - closing);
                owed = fma(pushing / 2, balance, owed);
            }
            if (rebound > 0 || least != 0) owed *= elastic;
            owed = fmax(owed, T(-0.5) * mass * now * now);
        } else {
            owed = 0;
        }
        speed = now, push = pushing;
    }

    template <class L>
    DEVICE void plan(T mass, T points, const L& law) {
        rebound = least = 0;
        if (owed == 0) return;
        T spare = 2 * owed / mass, parting = fmax(speed, T(0)), slight = T(0.1) * law.slowest_bounce;
        if (push > 0 && parting * parting < T(0.1) * spare) {
            T closing = restitution * fmin(speed, T(0));
            T newton = 2 * owed / (restitution * push) + closing;
            T wanted = fmax(fmin(newton, sqrt(fma(closing, closing, spare) * points)), -closing);
            if (wanted > restitution * law.slowest_bounce) rebound = wanted;
        } else if (fabs(spare) * law.repaid > fma(T(SETTLED_IMPACT) * speed, speed, slight * slight)) {
            T wanted = sqrt(fmax(fma(speed, speed, spare), T(0)));
            least = law.repaid * mass / points * ((speed < 0 ? -wanted : wanted) - speed);
        }
        if (rebound == 0 && least == 0) owed = 0;
    }

    template <class L>
    DEVICE void begin(T pushing, T mass, T points, const L& law) {
        push = pushing * law.last_share;
        plan(mass, points, law);
    }
};
