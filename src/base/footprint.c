#include "base/footprint.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* It allocates nothing, since the allocator calls it. */
static void read_text(const char *path, char *text, size_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);
    text[length < 0 ? 0 : length] = '\0';
    if (fd >= 0)
        close(fd);
}

struct footprint footprint_now(void) {
    char line[128], *rest = line;
    double page = (double)sysconf(_SC_PAGESIZE);
    struct footprint footprint;
    read_text("/proc/self/statm", line, sizeof line);
    footprint.mapped = page * strtod(rest, &rest);
    footprint.resident = page * strtod(rest, &rest);
    footprint.of_files = page * strtod(rest, &rest);
    return footprint;
}

/* getrusage would count the memory of the program that started this one. */
double footprint_peak(void) {
    static const char LABEL[] = "VmHWM:";
    char status[8192];
    read_text("/proc/self/status", status, sizeof status);
    const char *line = strstr(status, LABEL);
    return line ? 1024 * strtod(line + strlen(LABEL), NULL) : 0;
}
