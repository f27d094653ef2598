/* The entry for libFuzzer. GAE_FUZZ_TARGET names the target; without it, the names are listed. If GAE_FUZZ_CORPUS names
 * a folder, the target's seeds and cases are first written there. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/staged.h"
#include "base/text.h"
#include "fuzz.h"
#include "load/draft.h"
#include "tfio/wire.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static const struct fuzz_target *chosen;

static void write_seed(const struct fuzz_target *target, const char *origin, struct bytes input, void *corpus) {
    (void)target, (void)origin;
    char *path = alloc_format(&fuzz_error, "%s/seed-%08x", (char *)corpus, crc_extend(0, input.data, input.size));
    REQUIRE(path && staged_update(path, &(struct buffer){(char *)input.data, input.size}, &fuzz_error) == 0);
    free(path);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    const char *name = getenv("GAE_FUZZ_TARGET");
    char *corpus = getenv("GAE_FUZZ_CORPUS");
    for (size_t i = 0; (chosen = fuzz_target_at(i)) && !(name && text_equal(name, chosen->name)); i++)
        if (!name)
            puts(chosen->name);
    if (!chosen)
        exit(name ? 2 : 0);
    if (corpus) {
        fuzz_visit_seeds(chosen, write_seed, corpus);
        fuzz_visit_cases(chosen, write_seed, corpus);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    *fuzz_error.message = *fuzz_error.hint = '\0';
    chosen->run((struct bytes){(const char *)data, size});
    return 0;
}

/* A few bytes may declare ten million nodes, or 2^30 cells to standardise, and each such input would take a minute.
 * fuzz.mk sends these calls here, which lowers both allowances. Beyond them, the product's own checks decide. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
int __real_draft_check_declared(size_t nodes, size_t entries, const char *path, struct error *err);
int __wrap_draft_check_declared(size_t nodes, size_t entries, const char *path, struct error *err);
int __real_draft_from_adjacency(struct draft *draft, const struct loose_matrix *matrix, int64_t first_id,
                                const char *path, struct error *err);
int __wrap_draft_from_adjacency(struct draft *draft, const struct loose_matrix *matrix, int64_t first_id,
                                const char *path, struct error *err);
int __real_scaling_apply(struct dataset *dataset, const struct preprocessing *earlier, const struct names *names,
                         struct error *err);
int __wrap_scaling_apply(struct dataset *dataset, const struct preprocessing *earlier, const struct names *names,
                         struct error *err);

enum { QUICK_NODES = 2000, QUICK_CELLS = 100000, REFUSED_CELLS = 1 << 30 };

int __wrap_scaling_apply(struct dataset *dataset, const struct preprocessing *earlier, const struct names *names,
                         struct error *err) {
    size_t cells = (size_t)dataset->features.rows * (size_t)dataset->features.columns;
    if (dataset->preprocessing.standardize && cells > QUICK_CELLS && cells <= REFUSED_CELLS)
        return error_set(err, "none", "it is too slow to fuzz");
    return __real_scaling_apply(dataset, earlier, names, err);
}

int __wrap_draft_check_declared(size_t nodes, size_t entries, const char *path, struct error *err) {
    if (__real_draft_check_declared(nodes, entries, path, err) < 0)
        return -1;
    return nodes <= QUICK_NODES ? 0 : error_set(err, "none", "'%s' is too slow to fuzz", path);
}

int __wrap_draft_from_adjacency(struct draft *draft, const struct loose_matrix *matrix, int64_t first_id,
                                const char *path, struct error *err) {
    if (__wrap_draft_check_declared((size_t)matrix->rows, matrix->cells.count, path, err) < 0)
        return -1;
    return __real_draft_from_adjacency(draft, matrix, first_id, path, err);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void mutate_bytes(struct bytes bytes, struct buffer *out) {
    size_t before = out->size, most = bytes.size + 64;
    char *room = buffer_extend(out, most);
    REQUIRE(room);
    memcpy(room, bytes.data, bytes.size);
    buffer_truncate(out, before + LLVMFuzzerMutate((uint8_t *)room, bytes.size, most));
}

struct field {
    uint64_t tag, number;
    struct bytes whole, contents;
};

static bool take_field(struct bytes *rest, struct field *field) {
    *field = (struct field){.whole = *rest};
    if (!wire_take_varint(rest, &field->tag) || field->tag < 8)
        return false;
    uint64_t type = field->tag % 8;
    bool taken = false;
    if (type == WIRE_64_BITS || type == WIRE_32_BITS)
        taken = wire_take_bytes(rest, type == WIRE_64_BITS ? 8 : 4, &field->contents);
    else if (type == WIRE_VARINT)
        taken = wire_take_varint(rest, &field->number);
    else if (type == WIRE_LENGTH)
        taken = wire_take_varint(rest, &field->number) && wire_take_bytes(rest, field->number, &field->contents);
    field->whole.size -= rest->size;
    return taken;
}

static uint64_t odd_number(uint64_t old, struct random *random) {
    uint64_t nudge = random_below(random, 3) - 1, power = (uint64_t)1 << random_below(random, 64);
    const uint64_t choices[] = {old + nudge, random_below(random, 32), power + nudge, -power};
    return choices[random_below(random, COUNT_OF(choices))];
}

static void mutate_message(struct bytes message, struct random *random, struct buffer *out);

static void mutate_field(const struct field *field, struct random *random, struct buffer *out) {
    enum { DROP, REPEAT, RENUMBER, ADD, CHOICES = 20 };
    size_t choice = random_below(random, CHOICES);
    struct bytes value = field->whole;
    wire_take_varint(&value, &(uint64_t){0});
    if (choice == REPEAT || choice == ADD)
        buffer_append(out, field->whole.data, field->whole.size);
    if (choice == DROP)
        return;
    uint64_t other_tag = (1 + random_below(random, 17)) * 8;
    uint64_t tag = field->tag;
    if (choice == ADD)
        tag = other_tag;
    else if (choice == RENUMBER)
        tag = other_tag + field->tag % 8;
    wire_put_varint(out, tag);
    if (choice == ADD || field->tag % 8 == WIRE_VARINT) {
        wire_put_varint(out, odd_number(field->number, random));
    } else if (choice == RENUMBER || field->tag % 8 != WIRE_LENGTH) {
        buffer_append(out, value.data, value.size);
    } else {
        struct buffer inner = {0};
        mutate_message(field->contents, random, &inner);
        wire_put_varint(out, inner.size);
        buffer_append(out, inner.data, inner.size);
        buffer_release(&inner);
    }
}

/* Change one field, at any depth, and correct the lengths around it. Without a schema, whatever parses is a message. */
static void mutate_message(struct bytes message, struct random *random, struct buffer *out) {
    struct field field, picked = {0};
    struct bytes rest = message;
    size_t weight = 0;
    bool parses = true;
    while (rest.size && (parses = take_field(&rest, &field)))
        if (random_below(random, weight += 16 + field.whole.size) < 16 + field.whole.size)
            picked = field;
    if (!parses || !picked.tag || random_below(random, 32) == 0) {
        mutate_bytes(message, out);
        return;
    }
    const char *after = picked.whole.data + picked.whole.size;
    buffer_append(out, message.data, (size_t)(picked.whole.data - message.data));
    mutate_field(&picked, random, out);
    buffer_append(out, after, (size_t)(message.data + message.size - after));
}

/* Mostly one part at a time, so that the others stay sound and the parser gets to it. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    struct random random = random_start(seed, "mutation");
    struct fuzz_parts parts;
    struct buffer out = {0};
    if (random_below(&random, 8) == 0)
        return LLVMFuzzerMutate(data, size, most);
    fuzz_split((struct bytes){(char *)data, size}, &parts);
    size_t by_size = random_below(&random, size + 1), number = random_below(&random, parts.count);
    for (size_t i = 0; seed % 4 && i < parts.count; i++)
        number = parts.items[i].data <= (char *)data + by_size ? i : number;
    struct bytes part = parts.items[number];
    size_t before = (size_t)(part.data - (char *)data);
    buffer_append(&out, data, before);
    if (chosen->is_protobuf)
        mutate_message(part, &random, &out);
    else
        mutate_bytes(part, &out);
    buffer_append(&out, part.data + part.size, size - before - part.size);
    if (out.size <= most)
        memcpy(data, buffer_text(&out), size = out.size);
    buffer_release(&out);
    return size;
}
