#include <stddef.h>
#include <stdint.h>
#include <string.h>

long unpack_message(const uint8_t *packed, size_t size, uint8_t *out, size_t capacity)
{
    const uint8_t *end = packed + size;
    uint8_t *to = out;
    while (packed != end) {
        int copy = *packed >= 128, count = *packed++ + (copy ? -125 : 1);
        ptrdiff_t back = 0;
        for (int shift = 0; copy && shift < 16; shift += 8) {
            if (packed == end)
                return -1;
            back |= *packed++ << shift;
        }
        for (; count > 0; count--, to++) {
            if (to == out + capacity || (copy ? back < 1 || back > to - out : packed == end))
                return -1;
            *to = copy ? to[-back] : *packed++;
        }
    }
    return to - out;
}
