#include "sys/capacity.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include "base/footprint.h"
#include "base/notice.h"
#include "base/text.h"
#include "sys/cgroup.h"

enum { LEAST_LIMIT = 64 << 20 };

static double users_limit = INFINITY;

int capacity_set_limit(const char *size, struct error *err) {
    static const char UNITS[] = "KMGT";
    char *rest;
    double number = strtod(size, &rest);
    const char *unit = *rest ? strchr(UNITS, toupper((unsigned char)*rest)) : NULL;
    if (!unit || !isfinite(number) || !text_is_one_of(rest + 1, (const char *const[]){"", "B", "iB", NULL}))
        return error_set(err, "give a number and a unit, such as 500M or 4G", "'%s' is not an amount of memory", size);
    users_limit = ldexp(number, 10 * (int)(1 + unit - UNITS));
    if (users_limit < LEAST_LIMIT)
        return error_set(err, "give 64M or more", "%s of memory is less than the programs need to start", size);
    return 0;
}

/* What is mapped but not resident, as much of the libraries is, uses up address space too. */
double capacity_address_space(void) {
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) < 0 || space.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    struct footprint now = footprint_now();
    return (double)space.rlim_cur - (now.mapped - now.resident);
}

double capacity_memory_limit(void) {
    struct sysinfo machine;
    double limit = fmin(users_limit, cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup"));
    if (sysinfo(&machine) == 0)
        limit = fmin(limit, ((double)machine.totalram + (double)machine.totalswap) * machine.mem_unit);
    return limit;
}

void capacity_warn_if_exceeded(void) {
    if (isfinite(users_limit) && footprint_peak() > users_limit)
        notice_warning("this took %.0fM of memory at its peak, more than the limit of %.0fM; docs/large-graphs.md says "
                       "what must fit",
                       ldexp(footprint_peak(), -20), ldexp(users_limit, -20));
}
