#include <stddef.h>
#include <stdint.h>
#include <string.h>

int64_t wav_milliseconds(const uint8_t *file, size_t size)
{
    uint16_t channels = 0, bits = 0;
    uint32_t rate = 0, length, data = 0, found = 0;
    if (size < 12 || memcmp(file, "RIFF", 4) || memcmp(file + 8, "WAVE", 4))
        return -1;
    for (file += 12, size -= 12; size >= 8; file += length, size -= length) {
        const uint8_t *name = file;
        memcpy(&length, file + 4, 4);
        file += 8;
        size -= 8;
        if (length > size || length > INT32_MAX)
            return -1;
        if (!memcmp(name, "data", 4)) {
            data = length;
            found = 1;
        } else if (!memcmp(name, "fmt ", 4) && length >= 16) {
            memcpy(&channels, file + 2, 2);
            memcpy(&rate, file + 4, 4);
            memcpy(&bits, file + 14, 2);
        }
        length += length % 2 && length < size;
    }
    if (!found || channels < 1 || channels > 64 || rate < 1 || rate > 768000)
        return -1;
    if (bits != 8 && bits != 16 && bits != 24 && bits != 32 && bits != 64)
        return -1;
    return (int64_t)(data / (channels * bits / 8)) * 1000 / rate;
}
