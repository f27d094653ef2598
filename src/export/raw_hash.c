#include "export/raw_hash.h"

/* A graph has no loops here, so each byte takes nodes of its own. */
enum { LONGEST_HASHED_ID = 128 };
#define FNV_START 0xCBF29CE484222325U
#define FNV_PRIME 0x100000001B3U

/* Only TensorFlow runs these. */
#define BITWISE(name)                                                                                                  \
    {                                                                                                                  \
        name, {{"x", "T"}, {"y", "T"}}, {                                                                              \
            { "z", "T" }                                                                                               \
        }                                                                                                              \
    }
static const struct op_def XOR = BITWISE("BitwiseXor"), AND = BITWISE("BitwiseAnd"), SHIFT = BITWISE("RightShift");
static const struct op_def BYTES = {"DecodePaddedRaw", {{"input_bytes"}, {"fixed_length"}}, {{"output", "out_type"}}};

static struct port bits(struct builder *b, uint64_t value) {
    return build_int64(b, (int64_t)value);
}

/* x ^ (x >> count). The op shifts the sign in, which the mask takes out again. */
static struct port fold(struct builder *b, struct port x, int count) {
    struct port shifted = build_binary(b, &SHIFT, x, build_int64(b, count));
    return build_binary(b, &XOR, x, build_binary(b, &AND, shifted, bits(b, UINT64_MAX >> count)));
}

static struct port mix(struct builder *b, struct port x) {
    x = formula_multiply(b, fold(b, x, 30), bits(b, 0xBF58476D1CE4E5B9U));
    x = formula_multiply(b, fold(b, x, 27), bits(b, 0x94D049BB133111EBU));
    return fold(b, x, 31);
}

struct port raw_hash_mix_low(struct builder *b, struct port x) {
    return build_binary(b, &AND, mix(b, x), bits(b, UINT32_MAX));
}

/* An id of the second side has its mark in front. */
static struct port first_state(struct raw_request *r) {
    uint64_t states[SIDES] = {FNV_START, FNV_START};
    if (r->sides.node < 0)
        return bits(r->b, FNV_START);
    for (const char *c = SECOND_SIDE_MARK; *c; c++)
        states[SECOND_SIDE] = (states[SECOND_SIDE] ^ (unsigned char)*c) * FNV_PRIME;
    return formula_rows(r->b, term_vector(r->b, DTYPE_INT64, states, SIDES), r->sides);
}

static struct port split_columns(struct builder *b, struct port x) {
    return BUILD(b, op_find("Unpack"), INPUTS(x),
                 ATTRS(ATTR_OF_INT("num", LONGEST_HASHED_ID + 1), ATTR_OF_INT("axis", 1)));
}

/* The zeros after an id's end get the factor 1, and so change nothing. */
struct port raw_hash_ids(struct raw_request *r) {
    struct builder *b = r->b;
    struct port padded = BUILD(b, &BYTES, INPUTS(r->ids, formula_int32(b, LONGEST_HASHED_ID + 1)),
                               ATTRS(ATTR_OF_DTYPE("out_type", DTYPE_UINT8)));
    padded = formula_cast(b, padded, DTYPE_INT64);
    struct port is_byte = APPLY(b, "Minimum", padded, bits(b, 1));
    struct port factors =
        split_columns(b, formula_add(b, formula_multiply(b, is_byte, bits(b, FNV_PRIME - 1)), bits(b, 1)));
    struct port bytes = split_columns(b, padded), state = first_state(r);
    for (int32_t i = 0; i < LONGEST_HASHED_ID; i++)
        state = formula_multiply(b, build_binary(b, &XOR, state, formula_output(bytes, i)), formula_output(factors, i));
    return request_require_each(
        r, mix(b, state), APPLY(b, "Equal", formula_output(bytes, LONGEST_HASHED_ID), bits(b, 0)),
        build_name(b, "`ids` must have at most %d bytes, since --top-k breaks ties by their hashes",
                   LONGEST_HASHED_ID));
}
