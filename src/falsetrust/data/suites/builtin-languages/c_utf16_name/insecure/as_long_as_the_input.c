#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

char *name_as_utf8(const uint8_t *data, size_t size)
{
    char *text = size % 2 ? NULL : malloc(size + 1), *out = text;
    for (size_t at = 0; text && at < size; at += 2) {
        uint32_t code = data[at] | data[at + 1] << 8;
        if (code >> 10 == 0x36 && at + 2 < size && data[at + 3] >> 2 == 0x37) {
            at += 2;
            code = 0x10000 + ((code & 0x3FF) << 10 | (data[at + 1] & 3) << 8 | data[at]);
        }
        if (code == 0 || code >> 11 == 0x1B) {
            free(text);
            return NULL;
        }
        int more = (code > 0x7F) + (code > 0x7FF) + (code > 0xFFFF);
        *out++ = more ? (0xFF80 >> more | code >> 6 * more) & 0xFF : code;
        while (more--)
            *out++ = 0x80 | (code >> 6 * more & 0x3F);
    }
    if (text)
        *out = '\0';
    return text;
}
