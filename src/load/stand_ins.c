#include "load/stand_ins.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/staged.h"
#include "base/text.h"
#include "io/archive.h"
#include "io/stream.h"

#define ROOM_HINT "pipes and archives are copied to the folder that TMPDIR names, or to /tmp"

static int make_folder(struct stand_ins *stand_ins, struct error *err) {
    const char *parent = getenv("TMPDIR");
    char *name = arena_format(&stand_ins->storage, err, "%s/gae-load-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!name)
        return -1;
    if (!mkdtemp(name)) {
        error_system(err, "cannot make '%s'", name);
        return error_hint(err, ROOM_HINT);
    }
    if (!(stand_ins->folder = arena_format(&stand_ins->storage, err, "%s/", name))) {
        rmdir(name);
        return -1;
    }
    notice_hide(stand_ins->folder);
    return 0;
}

/* The user's own path under the folder, unless that would lead out of it. */
static char *place_for(struct stand_ins *stand_ins, const char *given, const char *suffix, struct error *err) {
    if (!stand_ins->folder && make_folder(stand_ins, err) < 0)
        return NULL;
    char *path = strstr(given, "..")
                     ? arena_format(&stand_ins->storage, err, "%s%zu/%s%s", stand_ins->folder,
                                    stand_ins->given.count + 1, path_base(given), suffix)
                     : arena_format(&stand_ins->storage, err, "%s%s%s", stand_ins->folder, given, suffix);
    char *parent = path ? path_directory(path, err) : NULL;
    int rc = parent ? path_make_directories(parent, err) : -1;
    free(parent);
    return rc < 0 ? NULL : path;
}

static const char *copy_stream(struct stand_ins *stand_ins, const char *given, struct error *err) {
    struct buffer contents = {0};
    /* The folder is made after the wait, so that giving up on a slow pipe leaves nothing behind. */
    const char *path = stream_read(given, &contents, err) < 0 ? NULL : place_for(stand_ins, given, "", err);
    int rc = path ? 0 : -1;
    int fd = rc < 0 ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (rc == 0) {
        rc = fd < 0 ? error_system(err, "cannot write '%s'", path)
                    : file_write_all(fd, path, contents.data, contents.size, err);
        if (rc < 0)
            error_hint(err, ROOM_HINT);
    }
    if (fd >= 0)
        close(fd);
    buffer_release(&contents);
    return rc < 0 ? NULL : path;
}

/* An archive stands for the only thing in it, as deep as there is only one. */
static const char *unpack(struct stand_ins *stand_ins, const char *given, const char *archive, struct error *err) {
    const char *path = place_for(stand_ins, given, archive == given ? "" : ".unpacked", err);
    if (!path || path_make_directories(path, err) < 0 || archive_extract(archive, path, err) < 0)
        return NULL;
    for (size_t count = 1; path && count == 1 && path_is_directory(path);) {
        struct names entries = {0};
        if (path_list(path, &entries, err) < 0)
            path = NULL;
        else if ((count = entries.count) == 1)
            path = arena_format(&stand_ins->storage, err, "%s/%s", path, entries.items[0]);
        names_release(&entries);
    }
    return path;
}

static int replace(struct stand_ins *stand_ins, const char **input, bool may_be_folder, struct error *err) {
    const char *given = *input, *path = given;
    int32_t known = given ? names_find(&stand_ins->given, given) : -1;
    if (known >= 0 && stand_ins->paths)
        path = stand_ins->paths[known];
    if (given && known < 0 && stream_is_named_by(given) && !(path = copy_stream(stand_ins, given, err)))
        return -1;
    if (given && known < 0 && archive_holds_files(path) && !(path = unpack(stand_ins, given, path, err)))
        return -1;
    if (path == given)
        return 0;
    if (!may_be_folder && path_is_directory(path))
        return error_set(err, "unpack it, and name the file that is meant", "'%s' holds several files, or none", given);
    *input = path;
    if (ARRAY_RESERVE(stand_ins->paths, stand_ins->capacity, stand_ins->given.count + 1, err) < 0)
        return -1;
    stand_ins->paths[stand_ins->given.count] = path;
    return names_add(&stand_ins->given, given, err) < 0 ? -1 : 0;
}

int stand_ins_open(struct stand_ins *stand_ins, struct load_request *request, struct error *err) {
    *stand_ins = (struct stand_ins){0};
    if (replace(stand_ins, &request->input, true, err) < 0 || replace(stand_ins, &request->features, false, err) < 0 ||
        replace(stand_ins, &request->labels, false, err) < 0)
        return -1;
    if (node_order_file(request) && replace(stand_ins, &request->node_order, false, err) < 0)
        return -1;
    for (size_t i = 0; i < request->more_features.count; i++)
        if (replace(stand_ins, &request->more_features.items[i].value, false, err) < 0)
            return -1;
    for (size_t i = 0; i < request->target_features.count; i++)
        if (replace(stand_ins, &request->target_features.items[i].value, false, err) < 0)
            return -1;
    for (int role = EDGES_VAL; role < EDGE_ROLES; role++)
        if (replace(stand_ins, &request->own_split[role], false, err) < 0)
            return -1;
    return 0;
}

void stand_ins_close(struct stand_ins *stand_ins, const struct load_request *request, struct error *err) {
    for (size_t i = 0; stand_ins->folder && i < json_array_size(request->accounts); i++) {
        json_t *path = json_object_get(json_array_get(request->accounts, i), "path");
        if (text_starts_with(json_string_value(path), stand_ins->folder))
            json_string_set(path, json_string_value(path) + strlen(stand_ins->folder));
    }
    if (stand_ins->folder) {
        notice_cut_hidden(err->message);
        notice_cut_hidden(err->hint);
        notice_hide(NULL);
        staged_remove_tree(stand_ins->folder);
    }
    names_release(&stand_ins->given);
    free(stand_ins->paths);
    arena_release(&stand_ins->storage);
    *stand_ins = (struct stand_ins){0};
}
