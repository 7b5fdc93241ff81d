#include <stddef.h>
#include <stdint.h>
#include <string.h>

long unpack_message(const uint8_t *packed, size_t size, uint8_t *out, size_t capacity)
{
    size_t at = 0, used = 0;
    while (at < size) {
        size_t lead = packed[at++], count = lead < 128 ? lead + 1 : lead - 125;
        if (count > capacity - used || (lead < 128 ? count : 2) > size - at)
            return -1;
        if (lead < 128) {
            memcpy(out + used, packed + at, count);
            at += count;
            used += count;
            continue;
        }
        size_t distance = packed[at] | packed[at + 1] << 8;
        at += 2;
        if (distance == 0 || distance > used)
            return -1;
        for (; count--; used++)
            out[used] = out[used - distance];
    }
    return (long)used;
}
