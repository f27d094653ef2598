/* The encodings that TensorFlow's files share: varints and masked CRC-32C. */
#ifndef GAE_TFIO_WIRE_H
#define GAE_TFIO_WIRE_H

#include <stdint.h>

#include "base/buffer.h"
#include "tensor/dtype.h"

/* The low three bits of a field's tag in a serialized message. */
enum wire_type { WIRE_VARINT = 0, WIRE_64_BITS = 1, WIRE_LENGTH = 2, WIRE_32_BITS = 5 };

/* Each takes from the front of `input`, or returns false if it is too short. */
bool wire_take_varint(struct bytes *input, uint64_t *value);
bool wire_take_bytes(struct bytes *input, uint64_t size, struct bytes *taken);
void wire_put_varint(struct buffer *out, uint64_t value);
uint32_t wire_read_u32(const void *bytes);
void wire_put_u32(struct buffer *out, uint32_t value);
/* Unsigned byte order. */
int wire_compare(struct bytes a, struct bytes b);

/* The checksum of the bytes so far (0 for none) followed by these. */
uint32_t crc_extend(uint32_t crc, const void *bytes, size_t size);
/* The form that files store. */
uint32_t crc_mask(uint32_t crc);

#define DAMAGE_HINT "the file is damaged or incomplete: copy it again, or use an earlier checkpoint"

#endif
