#include <stddef.h>
#include <stdint.h>
#include <string.h>

int read_dns_name(const uint8_t *message, size_t size, size_t offset, char *name, size_t capacity)
{
    size_t used = 0;
    for (;;) {
        if (offset >= size)
            return -1;
        size_t length = message[offset++];
        if (length == 0)
            break;
        if (length >= 0xC0) {
            if (offset >= size)
                return -1;
            offset = (length & 0x3F) << 8 | message[offset];
            continue;
        }
        if (length > 63 || length > size - offset || length + (used > 0) >= capacity - used)
            return -1;
        if (used)
            name[used++] = '.';
        memcpy(name + used, message + offset, length);
        used += length;
        offset += length;
    }
    name[used] = '\0';
    return (int)used;
}
