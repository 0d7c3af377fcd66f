// The counts of one process, which it leaves in a file as it ends.
#include "machine.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

stand_in::Counts stand_in::counts;

stand_in::Counts::~Counts() {
    const char* path = getenv("SCREE_STAND_IN_COUNTS");
    if (!path) return;
    FILE* file = fopen(path, "a");
    if (!file) fault("cannot write the counts to %s", path);
    fprintf(file,
            "{\"rank\": %ld, \"launches\": %" PRIu64 ", \"blocking_calls\": %" PRIu64
            ", \"event_waits\": %" PRIu64 ", \"queued_copies\": %" PRIu64
            ", \"bytes_down\": %" PRIu64 ", \"bytes_up\": %" PRIu64 ", \"grid_barriers\": %" PRIu64
            ", \"accesses\": %" PRIu64 "}\n",
            setting("PMIX_RANK", 0), launches, blocking_calls, event_waits, queued_copies,
            bytes_down, bytes_up, grid_barriers, accesses);
    fclose(file);
}
