#include "tfio/wire.h"

#include <isa-l/crc.h>
#include <string.h>

#include "base/memory.h"

bool wire_take_varint(struct bytes *input, uint64_t *value) {
    *value = 0;
    for (int shift = 0; shift < 64 && input->size; shift += 7) {
        unsigned char byte = (unsigned char)*input->data++;
        input->size--;
        *value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

bool wire_take_bytes(struct bytes *input, uint64_t size, struct bytes *taken) {
    if (size > input->size)
        return false;
    *taken = (struct bytes){input->data, size};
    input->data += size;
    input->size -= size;
    return true;
}

void wire_put_varint(struct buffer *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        buffer_append_char(out, (char)(value | 0x80));
    buffer_append_char(out, (char)value);
}

uint32_t wire_read_u32(const void *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

void wire_put_u32(struct buffer *out, uint32_t value) {
    buffer_append(out, &value, sizeof value);
}

int wire_compare(struct bytes a, struct bytes b) {
    int order = a.size && b.size ? memcmp(a.data, b.data, MIN(a.size, b.size)) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

uint32_t crc_extend(uint32_t crc, const void *bytes, size_t size) {
    enum { LONGEST_CALL = 1 << 30 };
    /* ISA-L takes an int length and leaves the inversions to its caller. */
    for (size_t done = 0; done < size; done += LONGEST_CALL)
        crc = ~crc32_iscsi((unsigned char *)bytes + done, (int)MIN(size - done, LONGEST_CALL), ~crc);
    return crc;
}

uint32_t crc_mask(uint32_t crc) {
    return (crc >> 15 | crc << 17) + 0xA282EAD8U;
}
