#include <stddef.h>
#include <stdint.h>
#include <string.h>

int read_dns_name(const uint8_t *message, size_t size, size_t offset, char *name, size_t capacity)
{
    char whole[256 + 64];
    size_t used = 0, lowest = offset;
    while (offset < size && message[offset] && used < 255) {
        size_t length = message[offset];
        if (length >= 0xC0 && offset + 1 < size) {
            offset = (length - 0xC0) * 256 + message[offset + 1];
            if (offset >= lowest)
                return -1;
            lowest = offset;
        } else if (length < 64 && offset + length < size) {
            memcpy(whole + used, message + offset + 1, length);
            used += length;
            whole[used++] = '.';
            offset += length + 1;
        } else {
            return -1;
        }
    }
    used -= used > 0;
    if (offset >= size || message[offset] || used >= capacity)
        return -1;
    memcpy(name, whole, used);
    name[used] = '\0';
    return (int)used;
}
