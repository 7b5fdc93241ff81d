#include <stddef.h>
#include <stdint.h>
#include <string.h>

static uint32_t number(const uint8_t *at, int bytes)
{
    uint32_t value = 0;
    while (bytes--)
        value = value << 8 | at[bytes];
    return value;
}

int64_t wav_milliseconds(const uint8_t *file, size_t size)
{
    const uint8_t *format = NULL;
    int64_t data = -1;
    if (size < 12 || memcmp(file, "RIFF", 4) || memcmp(file + 8, "WAVE", 4))
        return -1;
    for (size_t at = 12; at + 8 <= size;) {
        size_t length = number(file + at + 4, 4);
        if (length > size - at - 8)
            return -1;
        if (!memcmp(file + at, "fmt ", 4) && length >= 16)
            format = file + at + 8;
        if (!memcmp(file + at, "data", 4))
            data = length;
        at += 8 + length + length % 2;
    }
    if (!format || data < 0)
        return -1;
    int64_t channels = number(format + 2, 2), rate = number(format + 4, 4);
    int64_t bits = number(format + 14, 2), frame = channels * (bits / 8);
    if (!frame || !rate)
        return -1;
    return data / frame * 1000 / rate;
}
