/* gae-folder hold: keep a run folder locked while a command works in it, and turn a signal into a request to stop. */
#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/staged.h"
#include "cmd/cli.h"
#include "cmd/folder/commands.h"
#include "cmd/folder/job.h"
#include "cmd/folder/log_file.h"
#include "run_folder/preparation.h"
#include "run_folder/replacement.h"
#include "sys/child.h"
#include "sys/lock.h"

enum { SECONDS_FOR_LEAVING = 60, MICROSECONDS_BETWEEN_TRIES = 50000, LONGEST_CAUSE = 1 << 16 };
/* Shell scripts take the descriptors below this for their own. */
enum { LOWEST_SHARED_FD = 20 };

struct job {
    const struct folder_request *request;
    struct run_folder folder;
    struct directory_lock lock;
    bool made_folder, stopping;
    int socket;          /* our end; see JOB_FD_VARIABLE */
    FILE *log;           /* NULL unless the job is quiet */
    struct buffer cause; /* the first error that a quiet job printed, and what followed */
};

static int make_folder(struct job *job, struct error *err) {
    const char *path = job->request->path;
    if (path_is_directory(path))
        return 0;
    job->made_folder = true;
    if (path_make_directories(path, err) < 0) {
        error_wrap(err, "cannot create RUN '%s'", path);
        return error_replace_hint(err, "check the permissions, or choose another RUN");
    }
    return 0;
}

/* A holder that was told to stop is waited for. It may remove an empty folder as it leaves. */
static int take_lock(struct job *job, struct error *err) {
    const char *path = job->request->path;
    for (double deadline = clock_seconds() + SECONDS_FOR_LEAVING;; usleep(MICROSECONDS_BETWEEN_TRIES)) {
        struct lock_holder holder = {0};
        if (make_folder(job, err) < 0)
            return -1;
        int taken = lock_try(&job->lock, path, job->request->goal, &holder, err);
        if (taken < 0)
            return -1;
        if (taken && path_is_directory(path))
            return 0;
        lock_release(&job->lock);
        if (!taken && (!holder.is_leaving || clock_seconds() > deadline)) {
            error_set(err, "wait for it to end, or use another RUN", "another job is working in '%s': %s", path,
                      holder.text);
            return error_hint(err, "its logs are in '%s/logs'", path);
        }
    }
}

/* A trainer clears up its own folder. */
static void remove_temporaries(const struct run_folder *folder) {
    static const char *const FOLDERS[] = {".", "final", "restored", "scratch", "scratch/final"};
    preparation_discard(folder);
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++)
        staged_sweep(folder_path(folder, "%s", FOLDERS[i]).text);
}

/* The command inherits its end of the socket, and the lock, which so holds until the last of the job has ended. */
static int start(struct job *job, struct child *child, struct error *err) {
    int ends[2];
    char number[16];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_system(err, "cannot start the job");
    job->socket = ends[0];
    int shared = fcntl(ends[1], F_DUPFD, LOWEST_SHARED_FD);
    int lock = job->lock.path ? fcntl(job->lock.fd, F_DUPFD, LOWEST_SHARED_FD) : -1;
    snprintf(number, sizeof number, "%d", shared);
    if (shared < 0 || setenv(JOB_FD_VARIABLE, number, 1) < 0)
        return error_system(err, "cannot start the job");
    struct child_request request = {
        .argv = job->request->command, .capture_stdout = job->log != NULL, .capture_stderr = job->log != NULL};
    int rc = child_start(child, &request, err);
    close(shared);
    close(ends[1]);
    if (lock >= 0)
        close(lock);
    return rc;
}

/* The cause is kept in memory, since a full disk must not swallow the error that says so. */
static void keep_line(struct job *job, const char *line) {
    fputs(line, job->log);
    if ((job->cause.size || strstr(line, ": error: ")) && job->cause.size < LONGEST_CAUSE)
        buffer_append_string(&job->cause, line);
}

static void ask_to_stop(struct job *job) {
    if (job->stopping)
        return;
    job->stopping = true;
    lock_mark_leaving(&job->lock);
    send(job->socket, "stop\n", strlen("stop\n"), MSG_NOSIGNAL);
}

/* The number at the start of a line, among the messages of Make; 0 if there is none. */
static int find_stage_status(const char *reported) {
    for (const char *c = reported; *c; c++)
        if ((c == reported || c[-1] == '\n') && isdigit((unsigned char)*c))
            return (int)strtol(c, NULL, 10);
    return 0;
}

/* Make reports every failure as 2, so the stages report their own. If none has, only Make can say what happened. */
static int judge(const struct job *job, int status) {
    char reported[2 * PATH_MAX] = "";
    if (status == 0)
        return 0;
    recv(job->socket, reported, sizeof reported - 1, MSG_DONTWAIT);
    int stage_status = find_stage_status(reported);
    if (job->stopping && stage_status != STATUS_FAILED && stage_status != STATUS_USAGE)
        return STATUS_STOPPED;
    if (stage_status)
        return stage_status;
    fputs(reported, stderr);
    return status;
}

static void explain_quietly(const struct job *job, int status) {
    const char *goal = job->request->goal;
    struct path_text log = folder_path(&job->folder, "logs/pipeline.log"), absolute;
    if (status == STATUS_STOPPED)
        fprintf(stderr, "%s: stopped early; run the same command to go on\n", goal);
    else if (job->cause.size)
        fputs(buffer_text(&job->cause), stderr);
    else
        fprintf(stderr, "%s: error: a stage failed with status %d\n", goal, status);
    fprintf(stderr, "the log is %s\n", realpath(log.text, absolute.text) ? absolute.text : log.text);
}

static int run_command(struct job *job, struct error *err) {
    struct child child;
    if (job->request->quiet) /* if the log cannot be written, nothing is hidden */
        job->log = log_file_open(folder_path(&job->folder, "logs/pipeline.log").text,
                                 (const char *[]){job->request->goal, NULL});
    if (start(job, &child, err) < 0)
        return -1;
    for (enum child_event event; (event = child_wait(&child, -1, -1)) != CHILD_ENDED;) {
        if (event == CHILD_WROTE_LINE)
            keep_line(job, child.line);
        else
            ask_to_stop(job);
    }
    int status = judge(job, child.status);
    if (job->log && status != 0)
        explain_quietly(job, status);
    return status;
}

static int work(struct job *job, struct error *err) {
    const char *path = job->request->path;
    bool may_write = job->lock.path != NULL; /* a finished run can be shown from a read-only folder */
    if ((may_write && replacement_recover(path, err) < 0) || folder_open(&job->folder, path, err) < 0)
        return -1;
    if (may_write)
        remove_temporaries(&job->folder);
    int status = run_command(job, err);
    if (may_write)
        remove_temporaries(&job->folder);
    if (job->made_folder && !folder_has(&job->folder, SETTINGS_FILE))
        unlink(folder_path(&job->folder, DIGESTS_FILE).text);
    return status;
}

int folder_hold(const struct folder_request *request, struct error *err) {
    struct job job = {.request = request};
    notice_mute(request->quiet); /* where there are no locks, the trainer's warning is in the log */
    int status = take_lock(&job, err);
    notice_mute(false);
    if (status == 0)
        status = work(&job, err);
    lock_release(&job.lock);
    if (job.made_folder)
        rmdir(request->path); /* only if nothing came of the job */
    if (job.log)
        fclose(job.log);
    buffer_release(&job.cause);
    folder_close(&job.folder);
    return status;
}
