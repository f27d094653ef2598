/* The memory that this process has, in bytes. */
#ifndef GAE_BASE_FOOTPRINT_H
#define GAE_BASE_FOOTPRINT_H

struct footprint {
    double mapped, resident;
    double of_files; /* the part of `resident` that files back */
};

/* All zero where /proc is missing. */
struct footprint footprint_now(void);
/* The most that has been resident since the program started. */
double footprint_peak(void);

#endif
