#include "train/metrics_log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/staged.h"
#include "base/text.h"

#define LINE_START "{\"step\": "
#define VALIDATION_START ", \"val_auc\": "
#define SECONDS_BETWEEN_WRITES 0.25

static void end_line(struct buffer *text, double val_auc) {
    if (!isnan(val_auc))
        buffer_printf(text, VALIDATION_START "%.15g", val_auc);
    buffer_append_string(text, "}\n");
}

static void cut_after_step(struct buffer *text, int64_t step, double val_auc) {
    const char *start = buffer_text(text), *line = start;
    for (const char *end; (end = strchr(line, '\n')) && text_starts_with(line, LINE_START); line = end + 1) {
        int64_t number = strtoll(line + strlen(LINE_START), NULL, 10);
        if (number > step)
            break;
        if (number < step)
            continue;
        const char *validation = memmem(line, (size_t)(end - line), VALIDATION_START, strlen(VALIDATION_START));
        buffer_truncate(text, (size_t)((validation ? validation : end - 1) - start));
        end_line(text, val_auc);
        return;
    }
    buffer_truncate(text, (size_t)(line - start));
}

int metrics_log_open(struct metrics_log *log, const char *directory, int64_t step, double val_auc, struct error *err) {
    struct buffer kept = {0};
    char *path = path_join(directory, "metrics.jsonl", err);
    int rc = !path ? -1 : step > 0 && path_exists(path) ? file_read(path, UINT64_MAX, &kept, err) : 0;
    cut_after_step(&kept, step, val_auc);
    if (rc == 0)
        rc = staged_publish(path, &kept, err);
    int fd = rc == 0 ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (rc == 0 && fd < 0)
        rc = error_system(err, "cannot write '%s'", path);
    if (rc == 0)
        *log = (struct metrics_log){.path = path, .fd = fd, .synced_size = (int64_t)kept.size};
    else
        free(path);
    buffer_release(&kept);
    return rc;
}

static int write_pending(struct metrics_log *log, struct error *err) {
    int rc = buffer_check(&log->pending, err) < 0
                 ? -1
                 : file_write_all(log->fd, log->path, log->pending.data, log->pending.size, err);
    buffer_truncate(&log->pending, 0);
    log->last_write = clock_seconds();
    return rc;
}

int metrics_log_add(struct metrics_log *log, int64_t step, float loss, double milliseconds, double val_auc,
                    struct error *err) {
    buffer_printf(&log->pending, LINE_START "%" PRId64 ", \"loss\": %.9g, \"step_ms\": %.4f", step, loss, milliseconds);
    end_line(&log->pending, val_auc);
    return clock_seconds() - log->last_write < SECONDS_BETWEEN_WRITES ? 0 : write_pending(log, err);
}

int metrics_log_sync(struct metrics_log *log, struct error *err) {
    if (write_pending(log, err) < 0)
        return -1;
    if (fsync(log->fd) < 0)
        return error_system(err, "cannot write '%s'", log->path);
    log->synced_size = lseek(log->fd, 0, SEEK_END);
    return 0;
}

void metrics_log_close(struct metrics_log *log, bool failed) {
    if (log->path) {
        /* If this fails, the next metrics_log_open cuts the same lines. */
        if (failed && ftruncate(log->fd, log->synced_size) == 0 && log->synced_size == 0)
            unlink(log->path);
        close(log->fd);
    }
    free(log->path);
    buffer_release(&log->pending);
    *log = (struct metrics_log){0};
}
